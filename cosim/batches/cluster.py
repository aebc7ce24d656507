"""Connecting to Dask: to the user's scheduler, or to workers of our own on this machine."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from tempfile import TemporaryDirectory
from types import ModuleType

import dask.config
from distributed import Client, LocalCluster

from cosim.errors import InputError

LOOPBACK = "127.0.0.1"
CONNECT_TIMEOUT_S = 15

_NO_MESSAGE_LOG = {"distributed.admin.low-level-log-length": 0}
"""Dask would keep its last thousand messages for debugging, and each of ours holds a model."""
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
        stack.enter_context(dask.config.set(_NO_MESSAGE_LOG))
        # The client logs a traceback for each lost connection, which we report in a line.
        chatter = logging.getLogger("distributed.client")
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        if scheduler is None:
            with _interrupts_held():
                cluster = stack.enter_context(_local_cluster(workers))
                client = Client(cluster, set_as_default=False, direct_to_workers=True)
                stack.enter_context(client)
            yield client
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
        try:
            yield cluster
        except BaseException:
            _end_workers(cluster)
            raise


def _end_workers(cluster: LocalCluster) -> None:
    """End the workers now. Closing them would wait for cases that nobody will collect."""
    for nanny in cluster.workers.values():
        nanny.close_gracefully()  # Or it would start another.
        if pid := nanny.pid:
            with suppress(OSError):
                os.kill(pid, signal.SIGTERM)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put off Ctrl-C until the block ends, and keep it for good from the processes that it starts.

    A terminal sends Ctrl-C to the workers too, and each would print a traceback. So would a cluster
    that is stopped while it starts.
    """
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # Left until later, this would unblock the signal.
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda arrived, _: held.append(arrived))
        for number in (signal.SIGINT, signal.SIGTERM)
        if callable(signal.getsignal(number))
    }
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


@contextmanager
def _without_main_script() -> Iterator[None]:
    """Keep new workers from importing the user's script, which would start the batch again."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
