import json

import pandas as pd
import pytest

from cosim.cli import main
from cosim.validation.tier2 import wilson_interval
from tests.llm.model_server import ModelServer
from tests.llm.scripted import ACCEPT, NOTHING, occupant


@pytest.mark.parametrize(
    ("successes", "trials", "interval"),
    [(5, 10, (0.2366, 0.7634)), (0, 10, (0, 0.2775)), (81, 263, (0.2553, 0.3662)), (0, 0, (0, 1))],
)
def test_wilson_interval(successes, trials, interval):
    assert wilson_interval(successes, trials) == pytest.approx(interval, abs=1e-4)


def test_the_stochastic_brain(tmp_path, capsys):
    assert main(["validate", "--tier", "2", "--people", "12", "--out", str(tmp_path)]) == 0
    actions = pd.read_csv(tmp_path / "actions.csv", index_col="stratum")
    assert list(actions.sum(axis=1)) == pytest.approx([1] * 4, abs=1e-3)
    acceptance = pd.read_csv(tmp_path / "acceptance.csv")
    assert len(acceptance) == 12
    assert acceptance.acceptance.between(acceptance.ci_low, acceptance.ci_high).all()
    accepted = acceptance.groupby("signal").accepted.sum()
    assert accepted.A > accepted.C
    assert "Peak set points" in (tmp_path / "report.html").read_text()
    assert "accepts A" in capsys.readouterr().out


def test_the_llm_brain_meets_each_signal_in_the_same_state(tmp_path):
    def answer(request):
        direct = "Grid event" in request["messages"][-1]["content"]
        reply = ACCEPT | {"response": "accepted" if direct else "rejected", "reason": "=1+1"}
        return occupant(NOTHING, reply)(request)

    with ModelServer(answer) as server:
        model = ["--model", server.model, "--api-base", server.api_base]
        assert (
            main(["validate", "--tier", "2", "--people", "1", "--out", str(tmp_path), *model]) == 0
        )
    replies = pd.read_csv(tmp_path / "replies.csv").query("answer != 'asleep'")
    assert set(zip(replies.signal, replies.answer, strict=True)) == {
        ("A", "accepted"),
        ("B", "rejected"),
        ("C", "rejected"),
    }
    assert set(replies.reason) == {"'=1+1"}
    prompts = [request["messages"][-1]["content"] for request in server.requests]
    before_message = [
        prompt.split("The message:")[0] for prompt in prompts if "The message:" in prompt
    ]
    assert before_message[0] == before_message[1] == before_message[2]
    assert json.loads((tmp_path / "tier2.json").read_text())["llm_calls"] == len(prompts)


@pytest.mark.parametrize("key", ["tariff: absent.json", "holidays: ZZ", "diaries: absent.zip"])
def test_a_wrong_study_leaves_an_earlier_validation_whole(tmp_path, key):
    out, study = tmp_path / "out", tmp_path / "study.yaml"
    words = ["validate", "--tier", "2", "--people", "1", "--out", str(out), "--overwrite"]
    assert main(words) == 0
    before = {path: path.read_bytes() for path in out.iterdir()}
    study.write_text(key)
    assert main([*words, "--study", str(study)]) == 2
    assert {path: path.read_bytes() for path in out.iterdir()} == before
