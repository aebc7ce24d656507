"""Which column of a table is the meter, and in what unit."""

import re
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from cosim.energy.readings import NotMeterData
from cosim.errors import InputError
from cosim.files.tables import Table, words

KWH_PER_UNIT = {"kwh": 1.0, "wh": 1e-3, "mwh": 1e3, "j": 1 / 3.6e6, "mj": 1 / 3.6}
KW_PER_UNIT = {"kw": 1.0, "w": 1e-3, "mw": 1e3}

IMPORT = r"\b(import(s|ed)?|delivered|purchased|from (the )?grid)\b"
EXPORT = r"\b(export(s|ed)?|received|returned|feed ?in|(in)?to (the )?grid)\b"
_MADE = r"solar|pv|generat(ion|ed)|produc(tion|ed)|yield"
_BESIDE_MADE = r"total|gross|energy|power|electricity|system|inverter|onsite|ac|\d+|[km]?wh?"
PRODUCTION = rf"^(?=.*\b({_MADE})\b)(({_MADE}|{_BESIDE_MADE})\b ?)+$"
"""The whole name must fit, since "solar radiation" and "production line" are something else."""
USE = r"\b(consum\w+|usage|used?|load|home|house)\b"
STORAGE = r"batter|powerwall|\bdischarg"

_SPELLED_OUT = {"kilowatt": "kw", "watt": "w", "megawatt": "mw"}
_TEMPERATURE = r"temp|drybulb|dry bulb|\b(oat|degf|degc|[cf])\b"
_NOT_ELECTRICITY = (
    rf"{_TEMPERATURE}|cost|price|charge\b|\b(usd|eur|gbp|rate|id|number|no|account|duration|year"
    r"|month|day|hour|minute|index|unnamed|k?va(r|h|rh)?|reactive|therms?|ccf|m3|gas|gallons?"
    r"|factor|quality|flag|amps?)\b|volt|humid|co2"
)
_PREFERRED = (
    r"^electricity (kwh|facility)",
    r"^net\b|\bnet (kwh|usage|consumption)",
    r"\b(total|mains?|whole|facility|building|site|aggregate|grid)\b",
    r"\b(usage|consumption|consumed|import|imported|delivered)\b",
    r"\b[km]?wh\b",
    r"\b([km]?w|e?load|demand|energy|power|electricity|value|reading|quantity)\b",
)
_SELF_CONSUMED = r"\bself ?(consum|use)|\bdirect(ly)?\b"
_NOT_A_FLOW = r"cost|price|credit|revenue|\b(rate|usd|eur|gbp|k?va(r|h|rh)?|reactive|gas|limit)\b"
_NOT_THE_WHOLE = (
    r"^(?!net\b).*\b(solar|pv|generat\w+|produc\w+|battery|ev|hvac|cooling|heating|water)\b"
)
_FOREIGN_UNIT = r"\b((k|m|mm)?btuh?|gj|kj|gwh|therms?|hp)\b"
_MOST_WH_AN_HOUR = 100
"""An assumption: no building averages under 100 W, so smaller hourly readings are not in Wh."""


def meter_column(table: Table, candidates: list[int]) -> int:
    """Return the column that holds the whole facility's electricity."""
    unfit = {*table.matching(_NOT_ELECTRICITY), *table.matching(EXPORT)}
    fit = [at for at in candidates if at not in unfit or _is_plain_energy(table.names[at])]
    if not fit and set(candidates) & set(table.matching(_TEMPERATURE)):
        raise NotMeterData(f"{table.source} holds temperatures, not meter readings.")
    if candidates and all(_is_flags(table.columns[at]) for at in candidates) and len(fit) > 1:
        raise NotMeterData(f"{table.source} holds flags of 0 and 1, not meter readings.")
    if flow_columns(table, f"{EXPORT}|{PRODUCTION}", candidates):
        fit = _nearest_the_grid(table, fit)
    for pattern in _PREFERRED:
        found = [at for at in table.matching(pattern) if at in fit]
        found = [at for at in found if unit_in(table.names[at]) in KWH_PER_UNIT] or found
        if found:
            # "Total solar" reads like a total, yet is no reason to pass over the other columns.
            fit = fit if set(found) <= set(table.matching(_NOT_THE_WHOLE)) else found
            break
    if len(fit) == 1:
        return fit[0]
    if not candidates:
        raise InputError(
            f"{table.source} has no column of numbers beside its times. "
            f"Its columns: {', '.join(table.names[:30])}."
        )
    names = ", ".join(f'"{table.names[at]}"' for at in (fit or candidates)[:30])
    raise InputError(
        f"{table.source} does not show which column is the building's electricity. "
        f"Choose one with --column: {names}."
    )


def _nearest_the_grid(table: Table, fit: list[int]) -> list[int]:
    """Where a building generates, prefer what it bought to what it used, and that to the rest."""
    net = [at for at in table.matching("|".join(_PREFERRED[:2])) if at in fit]
    parts = table.matching(f"{PRODUCTION}|{STORAGE}|{_SELF_CONSUMED}")
    rest = [at for at in fit if at not in parts]
    names_a_use = not set(rest).isdisjoint(table.matching(USE))
    return net or flow_columns(table, IMPORT, fit) or (rest if names_a_use else fit)


def flow_columns(table: Table, pattern: str, candidates: list[int]) -> list[int]:
    """Return the columns of electricity that a pattern names, less a battery's and any of money."""
    other = table.matching(rf"{STORAGE}|{_NOT_A_FLOW}")
    return [
        at
        for at in table.matching(pattern)
        if at in candidates and at not in other and not re.search("[%$€£]", table.names[at])
    ]


def _is_plain_energy(name: str) -> bool:
    """A name such as "kWh per hour" or "Day kWh" is energy, whatever else it mentions."""
    other = rf"cost|price|rate|gas|usd|eur|gbp|{EXPORT}"
    return unit_in(name) is not None and not re.search(other, words(name))


def _is_flags(cells: tuple[str, ...]) -> bool:
    return set(cells) <= {"", "0", "1", "0.0", "1.0"}


def unit_in(text: str) -> str | None:
    """Return the one unit of energy or power that a name mentions."""
    text = words(re.sub(r"(?<=[a-z])(?=[kK]W)", " ", text))
    for name, symbol in _SPELLED_OUT.items():
        text = re.sub(rf"\b{name}s?\b", symbol, re.sub(rf"\b{name} ?hours?\b", f"{symbol}h", text))
    units = set(text.split()) & {*KWH_PER_UNIT, *KW_PER_UNIT}
    return units.pop() if len(units) == 1 else None


def stated_unit(table: Table, column: int, file_name: str, notes: list[str]) -> str | None:
    """Return the unit given by a column's name, else a column of units, the preamble or the file's
    name."""
    if unit := unit_in(table.names[column]):
        return unit
    if column in table.matching(_FOREIGN_UNIT):
        raise InputError(
            f'{table.source} gives "{table.names[column]}" in a unit that is not read. '
            "Convert it to kWh, or choose another column with --column."
        )
    for at in table.matching(r"\b(units?|uom)\b"):
        units = {unit_in(cell) for cell in set(table.columns[at]) if cell}
        if len(units) > 1 or None in units:
            found = ", ".join(sorted(set(table.columns[at]) - {""})[:5])
            raise InputError(
                f'{table.source} gives its units as {found} in "{table.names[at]}". '
                "Keep only rows of electricity, all in one unit."
            )
        if units:
            return units.pop()
    for place, text in (("title", " ".join(table.preamble)), ("name", file_name)):
        unit = unit_in(text)
        if unit is not None and len(unit) > 1:
            notes.append(f"The readings were taken as {spelled(unit)}, from the file's {place}.")
            return unit
    return None


def evident_unit(
    table: Table, column: int, values: NDArray[np.float64], interval: timedelta, notes: list[str]
) -> str:
    """Return the unit of readings that state none, if only one result is possible."""
    name = table.names[column]
    if interval == timedelta(hours=1) and np.nanmean(np.abs(values)) < _MOST_WH_AN_HOUR:
        notes.append(
            f'"{name}" states no unit. It was taken as kWh: for hourly readings kW gives the same, '
            "and they are too small to be Wh. Use --unit if that is wrong."
        )
        return "kwh"
    raise InputError(
        f'{table.source} does not give the unit of "{name}", whose readings are {interval} apart '
        f"and average {np.nanmean(values):.4g}. Add --unit kWh, --unit kW, --unit Wh or --unit W."
    )


def kwh_per_reading(unit: str, interval: timedelta) -> float:
    """Return the energy of one unit read over one interval."""
    if unit in KWH_PER_UNIT:
        return KWH_PER_UNIT[unit]
    return KW_PER_UNIT[unit] * (interval / timedelta(hours=1))


def spelled(unit: str) -> str:
    """Return a unit in its proper letter case."""
    return unit.upper().replace("K", "k").replace("H", "h")
