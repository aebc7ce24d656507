"""The files through which a run, its engine and its occupants find one another.

The engine's embedded Python imports this module, so it uses the standard library alone.
"""

import json
from pathlib import Path
from typing import Any

from cosim.errors import RunError
from cosim.files.folders import check_format

PLAN_VERSION = 1

PLAN = "cosim.json"
OUTCOME = "cosim.done.json"
"""Written after the last step, and only then."""
FAILURE = "cosim.err"
"""Why the occupants stopped the engine."""
TIMESERIES = "timeseries.csv"
ACTIVITIES = "activities.csv"
DECISIONS = "decisions.jsonl"

PROGRESS_VARIABLE = "COSIM_REPORT_PROGRESS"
"""Set by a parent that reads the lines below from the engine's standard output."""
STEPS_LINE = "cosim steps: "
NOTE_LINE = "cosim: "
ENDED_LINE = "cosim ended: "


def read_plan(folder: Path) -> dict[str, Any]:
    """Return the plan in a prepared folder, as JSON values."""
    path = folder / PLAN
    try:
        plan: dict[str, Any] = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise RunError(f"Cannot read {path} ({error}). Run `cosim prepare` again.") from None
    check_format(plan.get("format_version"), PLAN_VERSION, path)
    return plan
