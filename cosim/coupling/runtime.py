"""The runtime API coupling: EnergyPlus as a library, in a process of its own.

`python -m cosim.coupling.runtime FOLDER [API_FOLDER]` runs `in.idf` there, with occupants if the
folder has a plan. The engine leaks and may crash when run twice, so a process runs it once.
"""

import gc
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

from cosim.coupling.files import PLAN
from cosim.coupling.link import EngineLink, Steps

ENGINE_ARGUMENTS = ["-w", "in.epw", "in.idf"]


def load_api(api_folder: Path | None) -> Any:
    """Return the `EnergyPlusAPI` of an install, or by default the wheel's."""
    if api_folder is not None:
        sys.path.insert(0, str(api_folder))
    from pyenergyplus.api import EnergyPlusAPI

    return EnergyPlusAPI()


def run_engine(
    api: Any, state: Any, folder: Path, open_controller: Callable[[], Steps] | None
) -> int:
    """Run the model in `folder`, which becomes the working directory, and return its status."""
    folder = folder.absolute()
    os.chdir(folder)
    if open_controller is None:
        if sys.platform != "win32":
            # With no occupants to notice that the parent has gone, let the next line end the run.
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        return int(api.runtime.run_energyplus(state, ENGINE_ARGUMENTS))
    link = EngineLink(api, folder, open_controller)

    def on_zone_step(state: Any) -> None:
        if not link.on_zone_step(state):
            api.runtime.stop_simulation(state)

    api.runtime.callback_begin_zone_timestep_before_init_heat_balance(state, on_zone_step)
    try:
        return int(api.runtime.run_energyplus(state, ENGINE_ARGUMENTS) or link.failed)
    finally:
        link.close()


def _open_controller(folder: Path) -> Steps:
    from cosim.coupling.controller import Controller
    from cosim.coupling.plan import Plan

    controller = Controller(Plan.load(folder), folder)
    # What exists by now lives to the end, and steps make next to no cycles to collect.
    gc.freeze()
    gc.set_threshold(50_000)
    return controller


def start_occupants(folder: Path, thread: Executor) -> Callable[[], Steps] | None:
    """Begin to open the folder's occupants, if it has any, while the engine loads and sizes."""
    return thread.submit(_open_controller, folder).result if (folder / PLAN).is_file() else None


def leave(status: int) -> NoReturn:
    """Exit. Tearing down Python and the engine would only keep the parent waiting."""
    sys.stdout.flush()
    os._exit(status)


def main(folder: Path, api_folder: Path | None = None) -> NoReturn:
    occupants = start_occupants(folder, ThreadPoolExecutor(1))
    api = load_api(api_folder)
    leave(run_engine(api, api.state_manager.new_state(), folder, occupants))


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
