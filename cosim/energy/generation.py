"""The net draw from the grid, from a table that also has columns of exports or production.

A utility's "consumption" is what was bought, and exports come off it. A solar portal's is all that
the building used, and production comes off it. Names and readings tell the two apart.
"""

import re
from dataclasses import dataclass

import pandas as pd

from cosim.energy.meter_columns import (
    EXPORT,
    IMPORT,
    KWH_PER_UNIT,
    PRODUCTION,
    STORAGE,
    USE,
    flow_columns,
    unit_in,
)
from cosim.energy.readings import Consumption
from cosim.errors import InputError
from cosim.files.tables import Table, words

EXPORTED, PRODUCED = "exported_kwh", "produced_kwh"

_NET = r"\bnet\b"
_AT_THE_GRID = rf"{IMPORT}|\b(grid|mains?)\b"

# Assumptions.
_METER_ERROR = 0.02
"""How far two meters may disagree, as a share of the largest reading of production."""
_TELLING_SHARE = 0.25
"""The share of exporting intervals in which nothing is bought, at the least, in a file that tells.
Passing clouds put both flows into the others."""
_STRAY_SHARE = 0.02


@dataclass(frozen=True, slots=True)
class Flows:
    """The columns beside a meter's that bear on what the grid supplied."""

    table: Table
    meter: int
    columns: dict[str, int]
    """Those of `EXPORTED` and `PRODUCED` that the table has."""
    has_battery: bool

    def name(self, flow: str | None = None) -> str:
        """Return the quoted heading of a flow, or of the meter."""
        return f'"{self.table.names[self.meter if flow is None else self.columns[flow]]}"'


def find_flows(
    table: Table, meter: int, others: list[int], stated: Consumption | None, notes: list[str]
) -> Flows:
    """Return the columns among `others` that may have to come off the meter's."""
    name = words(table.names[meter])
    if stated is None and re.search(_NET, name):
        return Flows(table, meter, {}, has_battery=False)
    found = {EXPORTED: flow_columns(table, EXPORT, others)}
    produced = flow_columns(table, PRODUCTION, others)
    bought = stated == "imported" or (stated is None and re.search(_AT_THE_GRID, name))
    if not bought and (stated or found[EXPORTED] or re.search(USE, name)):
        found[PRODUCED] = produced
    elif produced and not found[EXPORTED]:
        notes.append("There is production but no column of exports, so nothing was subtracted.")
    if stated == "gross" and not produced:
        raise InputError(f"{table.source} has no column of production for --consumption gross.")
    columns = {flow: _only(table, each) for flow, each in found.items() if each}
    batteries = [at for at in table.matching(STORAGE) if at in others]
    in_use = any(re.search("[1-9]", cell) for at in batteries for cell in set(table.columns[at]))
    return Flows(table, meter, columns, in_use)


def _only(table: Table, found: list[int]) -> int:
    """Return the one column of a flow: energy before power, and a total before its parts."""
    found = [at for at in found if unit_in(table.names[at]) in KWH_PER_UNIT] or found
    found = [at for at in found if at in table.matching(r"\btotal\b")] or found
    if len(found) > 1:
        names = " and ".join(f'"{table.names[at]}"' for at in found[:30])
        raise InputError(
            f"{table.source} has {names}, and does not show which to subtract. "
            "Sum them into one column, or read one column as it is with --column."
        )
    return found[0]


def net_kwh(
    kwh: pd.DataFrame, flows: Flows, stated: Consumption | None, notes: list[str]
) -> "pd.Series[float]":
    """Return the meter's readings less whatever comes off them."""
    meter = kwh.electricity_kwh
    sent = {flow: kwh[flow].abs() for flow in flows.columns}
    if stated is None and _is_signed(meter, sent):
        notes.append(f"{flows.name()} falls below zero, so it was taken as the net draw.")
        return meter
    if (stated or _meaning(meter, sent, flows)) == "imported":
        notes.append(f"{flows.name()} was taken as bought, and {flows.name(EXPORTED)} subtracted.")
        return meter - sent[EXPORTED]
    if flows.has_battery:
        raise InputError(
            f"{flows.table.source} shows a battery, so {flows.name()} less {flows.name(PRODUCED)} "
            "is not what the grid supplied. Download it with columns of import and export, or "
            f"add --consumption imported if {flows.name()} is what was bought."
        )
    notes.append(f"{flows.name(PRODUCED)} was subtracted from {flows.name()} to give the net draw.")
    return meter - sent[PRODUCED]


def _is_signed(meter: "pd.Series[float]", sent: "dict[str, pd.Series[float]]") -> bool:
    """Return whether a meter's own negative readings already hold the exports."""
    negative_kwh = -meter.clip(upper=0).sum()
    if EXPORTED in sent:
        return bool(negative_kwh > sent[EXPORTED].sum() / 2)
    return bool(negative_kwh > _METER_ERROR * sent[PRODUCED].sum())


def _meaning(
    meter: "pd.Series[float]", sent: "dict[str, pd.Series[float]]", flows: Flows
) -> Consumption:
    """Tell gross from bought by the intervals of export, in which little or nothing is bought."""
    if PRODUCED not in sent:
        return "imported"
    if EXPORTED not in sent:
        # Utilities head their exports "generation", and subtracting that is just as right.
        return "gross"
    kept = sent[PRODUCED] - sent[EXPORTED]
    if kept.abs().sum() <= _METER_ERROR * meter.sum() / 2:
        return "imported"  # All that is made is exported, so the two meanings agree.
    error_kwh = _METER_ERROR * sent[PRODUCED].max()
    telling = (sent[EXPORTED] > error_kwh) & (kept > 2 * error_kwh)
    if (meter[telling] <= error_kwh).mean() >= _TELLING_SHARE:
        return "imported"
    # Keeping more than is used takes a battery, and then use less production is not the net draw.
    stored = (kept > meter + error_kwh)[sent[PRODUCED] > error_kwh]
    balanced = (meter - kept)[telling].abs() <= error_kwh
    if balanced.mean() >= _TELLING_SHARE and stored.mean() <= _STRAY_SHARE:
        return "gross"
    raise InputError(
        f"{flows.table.source} does not show what {flows.name()} means. Add --consumption gross if "
        f"it is all that the building used and there is no battery ({flows.name(PRODUCED)} is "
        f"subtracted), or --consumption imported if it is what was bought ({flows.name(EXPORTED)} "
        "is subtracted)."
    )
