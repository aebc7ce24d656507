import ctypes
import pickle

import pytest

from cosim.building.engine import EXECUTABLE, find_engine, severe_lines
from cosim.errors import InputError


def fake_install(folder, version, *, api):
    (folder / "pyenergyplus").mkdir(parents=True)
    (folder / "Energy+.idd").write_text(f"!IDD_Version {version}\n")
    (folder / EXECUTABLE).touch()
    if api:
        (folder / "pyenergyplus" / "api.py").touch()
    return folder


def test_the_wheels_engine_has_the_version_its_library_reports():
    from pyenergyplus.api import api_path

    ask = ctypes.CDLL(api_path()).energyPlusVersion
    ask.restype = ctypes.c_char_p
    engine = pickle.loads(pickle.dumps(find_engine()))

    assert f"Version {engine.version}-" in ask().decode()
    assert engine.api_folder is None
    assert engine.expand_objects.is_file()


def test_an_install_is_named_by_folder_executable_or_link(tmp_path):
    folder = fake_install(tmp_path / "EnergyPlus 23-1", "23.1.0", api=True)
    (tmp_path / "link").symlink_to(folder / EXECUTABLE)

    for named in (folder, folder / EXECUTABLE, tmp_path / "link"):
        engine = find_engine(named)
        assert (engine.version, engine.api_folder) == ("23.1.0", folder)
        assert engine.idd == folder / "Energy+.idd"


def test_the_wheels_api_serves_only_an_install_of_its_version(tmp_path):
    same = fake_install(tmp_path / "same", find_engine().version, api=False)
    assert find_engine(same).api_folder is None
    with pytest.raises(InputError, match="has no pyenergyplus folder"):
        find_engine(fake_install(tmp_path / "old", "9.1.0", api=False))


def test_what_is_no_install_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        find_engine(tmp_path / "nowhere")
    with pytest.raises(InputError, match="Name the folder that holds energyplus"):
        find_engine(tmp_path)


def test_severe_lines_keep_their_detail_and_drop_warnings_and_repeats(tmp_path):
    (tmp_path / "err").write_bytes(
        b"   ** Warning ** Harmless\n   **   ~~~   ** really\n"
        b"   ** Severe  ** No zone\n   **   ~~~   ** named Caf\xe9\n"
        b"   ** Severe  ** No zone\n   **   ~~~   ** named Caf\xe9\n"
        b"   **  Fatal  ** Stopping\n   ************* Summary\n"
    )
    assert severe_lines(tmp_path / "err") == [
        "Severe: No zone",
        "  named Caf\ufffd",
        "Fatal: Stopping",
    ]
    assert severe_lines(tmp_path / "absent") == []


def test_a_flood_of_errors_keeps_its_first_and_last(tmp_path):
    (tmp_path / "err").write_text("".join(f"   ** Severe  ** {n}\n" for n in range(500)))
    lines = severe_lines(tmp_path / "err")

    assert (lines[0], lines[-1], len(lines)) == ("Severe: 0", "Severe: 499", 21)
    assert "480 more lines" in lines[10]
