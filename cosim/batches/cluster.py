"""Connecting to Dask: to the user's scheduler, or to workers of our own on this machine."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from types import ModuleType

import dask.config
from distributed import Client, LocalCluster

from cosim.errors import InputError

LOOPBACK = "127.0.0.1"
CONNECT_TIMEOUT_S = 15

_LOCAL_SETTINGS = {
    # Dask opens HTTP ports even with no dashboard. These leave them nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # With no dashboard to show them, these measurements would only take time from the cases.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextmanager
def connect(workers: int, scheduler: str | None) -> Iterator[Client]:
    """Yield a client of `scheduler`, or else of `workers` local processes that end with it."""
    with ExitStack() as stack:
        # The client logs a traceback for each lost connection, which we report in a line.
        chatter = logging.getLogger("distributed.client")
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        if scheduler is None:
            cluster = stack.enter_context(_local_cluster(workers))
            yield stack.enter_context(Client(cluster, set_as_default=False, direct_to_workers=True))
            return
        try:
            client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler} ({error}). Give the address that "
                "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
            ) from None
        yield stack.enter_context(client)


@contextmanager
def _local_cluster(workers: int) -> Iterator[LocalCluster]:
    with (
        dask.config.set(_LOCAL_SETTINGS),
        TemporaryDirectory(prefix="cosim-", ignore_cleanup_errors=True) as scratch,
        _without_main_script(),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
            # Whoever reaches a scheduler can run code, and other users can reach loopback.
            security=True,
            memory_limit=0,
            local_directory=scratch,
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


@contextmanager
def _without_main_script() -> Iterator[None]:
    """Keep new workers from importing the user's script, which would start the batch again."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
