import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.processes import wait_until

NO_SHARED_DISK = """
import sys

def refuse(event, arguments):
    if event in ("open", "os.mkdir") and str(arguments[0]).startswith({folder!r}):
        raise PermissionError(f"{{arguments[0]}} is on the driver's disk")

sys.addaudithook(refuse)
"""


class Cluster:
    """A Dask scheduler and workers on loopback, each a process of its own.

    The workers cannot open anything under `driver_disk`.
    """

    def __init__(self, folder, stack):
        self.driver_disk = folder / "driver"
        self.driver_disk.mkdir()
        self._folder, self._stack = folder, stack
        (folder / "guard.py").write_text(NO_SHARED_DISK.format(folder=str(self.driver_disk)))
        note = folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", note)
        wait_until(lambda: note.is_file() and note.read_text().endswith("}"))
        self.address = json.loads(note.read_text())["address"]

    def add_worker(self):
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", self._folder)
        return self._dask("worker", self.address, *options, "--preload", self._folder / "guard.py")

    def start(self, *words):
        process = subprocess.Popen([sys.executable, "-m", *map(str, words)], cwd=self._folder)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def _dask(self, *words):
        loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        return self.start("dask", *words, *loopback)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)
