"""Ctrl-C, which a terminal sends to the workers as well as to the command."""

import os
import signal
import subprocess
import sys

import psutil
import pytest


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("moment", ["starting", "simulating"])
def test_ctrl_c_ends_every_process_and_says_how_to_resume(tmp_path, moment, wait_until):
    (tmp_path / "study.yaml").write_text("days: 900\nsweep: {seed: [1, 2]}")
    command = [sys.executable, "-m", "cosim", "batch", "study.yaml", "--workers=1", "--overwrite"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run that was started in the background ignores the signal, and so would this.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as driver:
        family = psutil.Process(driver.pid)
        if moment == "starting":
            wait_until(lambda: len(family.children()) > 1 or driver.poll() is not None)
        else:
            wait_until(lambda: any(tmp_path.rglob("eplusout.err")) or driver.poll() is not None)
        started = family.children(recursive=True)
        os.killpg(driver.pid, signal.SIGINT)
        said = driver.communicate()[1]
    assert said.splitlines() == [
        "0 of 2 cases are finished and kept. To resume, run the batch again without --overwrite.",
        "cosim: interrupted.",
    ]
    assert driver.returncode == 130
    wait_until(lambda: not any(map(is_alive, started)), seconds=30)
