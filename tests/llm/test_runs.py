"""Whole runs: real litellm and real EnergyPlus, against a server on loopback."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from cosim.errors import InputError, RunError
from cosim.llm.budget import Usage
from cosim.simulation.simulate import simulate
from cosim.study import load_study
from tests.llm.model_server import (
    RATE_LIMIT,
    SERVER_ERROR,
    TIME_OUT,
    ModelServer,
    fenced,
    in_prose,
    truncated,
)
from tests.llm.scripted import NOTHING, cooling_to, occupant

KEY = "sk-test-0123456789abcdef"
RESULTS = ("timeseries.csv", "meters.csv", "decisions.jsonl", "activities.csv", "llm.jsonl")
ALONE = {"stratum": "O2", "members": [{}], "habit": "manual", "trips": []}
WARMER = cooling_to(27.5, reason="Scripted.", importance=10)


def usual(answer):
    return answer


FAULTS = [
    usual,  # the key check
    *(fenced, in_prose),
    *(NOTHING | {"action": "toggle_device", "target": "jacuzzi", "value": "on"}, usual),
    *(cooling_to(float("nan")), usual),
    *(cooling_to(72), usual),
    *(truncated, usual),
    *(RATE_LIMIT, SERVER_ERROR, TIME_OUT, usual),
    *(cooling_to(72), truncated),  # the repair fails too
]


def study_for(server, out, llm=None, **keys):
    base = {"brain": "llm", "model": server.model, "api_base": server.api_base, "household": ALONE}
    return load_study(base | keys, out=out, llm={"backoff_s": 0.01, **(llm or {})})


@pytest.fixture(scope="module", params=[("api", 7), ("plugin", 2)], ids=["api", "plugin"])
def troubled(request, tmp_path_factory):
    """A run that met every fault, and the requests that its server got."""
    coupling, days = request.param
    with ModelServer(occupant(WARMER), key=KEY) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", KEY)
        server.script(*FAULTS)
        llm = {"on_failure": "fallback", "timeout_s": 5}
        out = tmp_path_factory.mktemp(coupling) / "run"
        return simulate(study_for(server, out, llm, coupling=coupling, days=days)), server.requests


def test_every_fault_is_survived_inside_the_engine(troubled):
    run, requests = troubled
    assert run.summary["llm_calls"] == len(requests) > len(FAULTS)
    assert run.summary["llm_calls"] / run.study.days <= 18
    assert run.summary["llm_fallbacks"] == 1
    decisions = run.decisions
    assert list(decisions.fallback[:9]) == [False] * 7 + [True, False]
    assert set(decisions.value[~decisions.fallback]) == {27.5}
    assert sum(len(request["messages"]) == 4 for request in requests) == 5
    assert run.timeseries.cooling_setpoint_c.iloc[-1] == 27.5
    assert run.timeseries.zone_temp_c[-96:].max() == pytest.approx(27.5, abs=0.3)
    assert run.manifest["versions"]["model_served"] == [run.study.model.removeprefix("openai/")]


def test_no_file_holds_the_key(troubled):
    files = [path for path in troubled[0].folder.rglob("*") if path.is_file()]
    assert not [path for path in files if KEY.encode() in path.read_bytes()]


def test_the_run_folder_alone_replays_to_identical_files(troubled, tmp_path, monkeypatch):
    run, _ = troubled  # its server has closed
    moved = shutil.copytree(run.folder, tmp_path / "moved")
    monkeypatch.setenv("COSIM_RECORDINGS", str(tmp_path / "another machine"))
    llm = run.study.llm.model_dump() | {"replay": moved}
    again = simulate(load_study(run.study, llm=llm, coupling="api", out=tmp_path / "again"))
    assert again.summary == run.summary | {"llm_calls": 0}
    for name in RESULTS:
        assert (again.folder / name).read_bytes() == (run.folder / name).read_bytes(), name


def test_a_wrong_key_fails_before_anything_is_written(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.key = "another"
    with pytest.raises(InputError, match="refused the key"):
        simulate(study_for(server, tmp_path / "run", {"on_failure": "fallback"}))
    assert not (tmp_path / "run").exists()


def test_the_same_command_goes_on_after_a_budget_stop_and_pays_nothing_twice(server, tmp_path):
    keys = {"temperature": 31, "days": 2, "overwrite": True}
    study = study_for(server, tmp_path / "run", {"max_calls": 10}, **keys)
    with pytest.raises(RunError, match=r"llm\.max_calls"):
        simulate(study)
    assert len(server.requests) == Usage.read(tmp_path / "run").calls == 10
    stops = 0
    while not (tmp_path / "run" / "summary.json").exists() and stops < 4:
        stops += 1
        with suppress(RunError):
            simulate(study)
    asked = [json.dumps(request["messages"]) for request in server.requests]
    assert len(set(asked)) == len(asked)
    assert len((tmp_path / "run" / "llm.jsonl").read_text().splitlines()) == len(asked) - 1
    assert simulate(study).summary["llm_calls"] == 0


def test_a_run_stopped_inside_the_engine_records_each_call_once(server, tmp_path):
    with pytest.raises(RunError, match=r"llm\.max_calls"):
        simulate(study_for(server, tmp_path / "run", {"max_calls": 4, "reuse": False}, days=2))
    assert len(server.requests) == Usage.read(tmp_path / "run").calls == 4


def test_the_run_without_the_event_shares_the_answers_and_fallbacks_before_it(server, tmp_path):
    server.script(usual, "Hmm.", "Well.")
    llm = {"reuse": False, "on_failure": "fallback"}
    keys = {"temperature": 31, "days": 2, "signals": [{"kind": "A", "start": "2025-07-15T17:00"}]}
    run = simulate(study_for(server, tmp_path / "run", llm, **keys))
    assert run.summary["llm_calls"] == Usage.read(run.folder).calls == len(server.requests)
    assert run.no_event.summary["llm_calls"] < len(server.requests) / 4
    assert run.no_event.decisions.fallback.iloc[0]
    assert "accepted" in set(run.decisions.value)
    again = simulate(study_for(server, tmp_path / "again", llm | {"replay": run.folder}, **keys))
    assert again.no_event.decisions.equals(run.no_event.decisions)


def test_a_replay_does_not_import_litellm(server, tmp_path):
    run = simulate(study_for(server, tmp_path / "run", temperature=31, days=1))
    study = study_for(server, tmp_path / "again", {"replay": run.folder}, temperature=31, days=1)
    program = (
        "import json, sys; from cosim.simulation.simulate import simulate, Study; "
        "simulate(Study.model_validate_json(sys.argv[1])); sys.exit('litellm' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, study.model_dump_json()], check=True)


def test_a_replay_cannot_overwrite_its_own_recording(server, tmp_path):
    run = simulate(study_for(server, tmp_path / "run", temperature=31, days=1))
    with pytest.raises(InputError, match="would destroy"):
        simulate(load_study(run.study, llm={"replay": run.folder}, overwrite=True))
    assert (run.folder / "llm.jsonl").exists()
