"""Meter readings from a CSV: a utility's export, Green Button's, or a spreadsheet."""

import re
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cosim.energy import meter_columns
from cosim.energy.generation import Flows, find_flows, net_kwh
from cosim.energy.local_time import local_times
from cosim.energy.meter_columns import KWH_PER_UNIT, kwh_per_reading, unit_in
from cosim.energy.meter_names import METER_COLUMNS
from cosim.energy.readings import MeterData, ReadOptions, on_grid, reading_interval
from cosim.energy.temperatures import outdoor_in_table
from cosim.errors import InputError
from cosim.files.numbers import read_numbers
from cosim.files.stamps import TIME_OF_DAY, read_dated_stamps
from cosim.files.tables import Table, words

Floats = NDArray[np.float64]

_UCI_CIRCUITS = {
    "Sub_metering_1": "circuit_kitchen_kwh",
    "Sub_metering_2": "circuit_laundry_kwh",
    "Sub_metering_3": "circuit_water_heater_and_cooling_kwh",
}
"""The sub-meters of the UCI household data set, in Wh, as its authors describe them."""
_UCI_MAINS_V = 240
_NUMBERED_HOUR = re.compile(r"^(?:he|hr|hour|hour ending)[ _]?(\d{1,2})$", re.IGNORECASE)


def read_meter_table(table: Table, file_name: str, options: ReadOptions) -> MeterData:
    """Return the readings in a table with a row for each interval, or for each day."""
    table = _electric_rows(_one_reading_a_row(table))
    notes: list[str] = []
    stamps = read_dated_stamps(table, options.date_order, options.year)
    # Loggers stamp a few seconds late.
    stamps = replace(stamps, wall=(stamps.wall + 30).astype("datetime64[m]").astype("M8[s]"))
    standard, clock = local_times(stamps, options.timezone, notes)
    if (clock == clock.normalize()).all():  # Days keep to the clock, whatever their length.
        standard = clock
    interval = reading_interval(standard, table.source)

    candidates = [
        at for at in range(len(table.names)) if at not in stamps.columns and table.holds_numbers(at)
    ]
    if {"Global_active_power", "Voltage", *_UCI_CIRCUITS} <= {*table.names} and not options.unit:
        columns, flows, from_register = _uci_columns(table, interval, notes), None, False
    else:
        columns, flows, from_register = _columns(
            table, candidates, interval, file_name, options, notes
        )
    kwh = pd.DataFrame(columns, index=standard)
    if from_register:
        kwh, clock = _differences(kwh, clock, interval, table.source)
    elif options.stamps == "end" or (options.stamps is None and stamps.mark_ends):
        notes.append("Each time was taken as the end of its interval.")
        kwh, clock = kwh.set_axis(standard - interval), clock - interval
    # Only now, since each of two registers rises but their balance may fall.
    if flows is not None and flows.columns:
        kwh = _netted(kwh, flows, options, notes, from_register=from_register)
    data = on_grid(kwh, clock, interval, table.source, notes)
    outdoor = outdoor_in_table(table, standard, pd.DatetimeIndex(data.kwh.index), options, notes)
    return replace(data, outdoor_temp_c=outdoor)


def _netted(
    kwh: pd.DataFrame, flows: Flows, options: ReadOptions, notes: list[str], *, from_register: bool
) -> pd.DataFrame:
    """Return the readings with the net draw from the grid as the meter's."""
    if not from_register:  # Portals leave these cells empty at night.
        for flow in flows.columns:
            if empty := (kwh[flow].isna() & kwh.electricity_kwh.notna()).sum():
                notes.append(f"{empty:,} empty cells in {flows.name(flow)} were taken as zero.")
        kwh = kwh.fillna(dict.fromkeys(flows.columns, 0.0))
    net = net_kwh(kwh, flows, options.consumption, notes)
    return kwh.drop(columns=list(flows.columns)).assign(electricity_kwh=net)


def _one_reading_a_row(table: Table) -> Table:
    """Unfold a table that has a row for each day and a column for each time of day."""
    headings = [_NUMBERED_HOUR.sub(r"\1:00", name) for name in table.names]
    timed = [at for at, name in enumerate(headings) if TIME_OF_DAY.fullmatch(name)]
    if len(timed) < 24:
        return table
    times = [headings[at] for at in timed]
    if re.fullmatch(r"0?0:00(:00)?|12:00 ?am", times[-1], re.IGNORECASE):
        times[-1] = "24:00"
    kept = [at for at in range(len(table.names)) if at not in timed and not table.holds_numbers(at)]
    rows = range(len(table.lines))
    columns = [tuple(table.columns[at][row] for row in rows for _ in timed) for at in kept]
    readings = tuple(table.columns[at][row] for row in rows for at in timed)
    return replace(
        table,
        names=[*(table.names[at] for at in kept), "time", "value"],
        columns=[*columns, tuple(times) * len(rows), readings],
        lines=[line for line in table.lines for _ in timed],
    )


def _electric_rows(table: Table) -> Table:
    """Drop the rows of gas or water from an export of several services."""
    for at in table.matching(r"^(type|service|commodity|fuel)\b"):
        rows = [row for row, cell in enumerate(table.columns[at]) if "electric" in cell.lower()]
        if 0 < len(rows) < len(table.lines):
            return table.keep(rows)
        if all(re.search(r"\b(gas|water)\b", words(cell)) for cell in set(table.columns[at])):
            raise table.error(0, at, "is not electricity, and nor is any other row.")
    return table


def _columns(
    table: Table,
    candidates: list[int],
    interval: timedelta,
    file_name: str,
    options: ReadOptions,
    notes: list[str],
) -> tuple[dict[str, Floats], Flows, bool]:
    """Return the meter, its sub-meters and its flows in kWh, and if they are running totals."""
    circuits = {table.named(name) for name in options.circuits}
    if options.column is not None:
        meter = table.named(options.column)
    else:
        meter = meter_columns.meter_column(table, [at for at in candidates if at not in circuits])
        if len(candidates) > 1 and table.names[meter] != "electricity_kwh":
            notes.append(f'The meter is the column "{table.names[meter]}".')
    values = read_numbers(table, meter, options.decimal_mark)
    if np.isnan(values).all():
        raise InputError(f'{table.source} has no readings in "{table.names[meter]}".')
    unit = (
        options.unit.lower()
        if options.unit
        else meter_columns.stated_unit(table, meter, file_name, notes)
        or meter_columns.evident_unit(table, meter, values, interval, notes)
    )

    def kwh(column: int) -> Floats:
        own_unit = unit_in(table.names[column]) or unit
        return read_numbers(table, column, options.decimal_mark) * kwh_per_reading(
            own_unit, interval
        )

    columns = {"electricity_kwh": values * kwh_per_reading(unit, interval)}
    as_it_is = options.column is not None and options.consumption is None
    others = [] if as_it_is else [at for at in candidates if at not in {meter, *circuits}]
    flows = find_flows(table, meter, others, options.consumption, notes)
    columns |= {flow: kwh(at) for flow, at in flows.columns.items()}
    for at in candidates:
        name = table.names[at].lower()
        ours = name in METER_COLUMNS.values() or re.fullmatch(r"circuit_\w+_kwh", name)
        if at != meter and ours and options.column is None:
            columns[name] = kwh(at)
        elif at in circuits:
            label = [word for word in words(name).split() if unit_in(word) is None]
            columns["_".join(["circuit", *label, "kwh"])] = kwh(at)
    return columns, flows, _is_register(table, meter, values, unit, options.cumulative)


def _is_register(table: Table, meter: int, values: Floats, unit: str, stated: bool | None) -> bool:
    if stated and unit not in KWH_PER_UNIT:
        raise InputError("--cumulative is for readings of energy, such as kWh, not of power.")
    rises = np.diff(values[~np.isnan(values)])
    one_way = (rises >= 0).all() or (rises <= 0).all()
    if stated is None and unit in KWH_PER_UNIT and one_way and np.count_nonzero(rises) >= 24:
        raise InputError(
            f'{table.source}: "{table.names[meter]}" only ever moves one way, like the register of '
            "a meter. Add --cumulative if it is a running total, or else --no-cumulative."
        )
    return bool(stated)


def _differences(
    totals: pd.DataFrame, clock: pd.DatetimeIndex, interval: timedelta, source: str
) -> tuple[pd.DataFrame, pd.DatetimeIndex]:
    """Return what each running total rose by. Across a gap or a reset, that is unknown."""
    registers = on_grid(totals, clock, interval, source, [])
    rises = registers.kwh.diff().shift(-1)
    return rises.where(rises >= 0).iloc[:-1], registers.clock[:-1]


def _uci_columns(table: Table, interval: timedelta, notes: list[str]) -> dict[str, Floats]:
    """Read the layout of the UCI household data set, whose header gives no units.

    Its rows are minutes. Copies with longer rows hold their sums or their means, and the voltage
    tells which.
    """
    minutes = interval / timedelta(minutes=1)
    summed = np.nanmedian(read_numbers(table, table.named("Voltage"))) > 2 * _UCI_MAINS_V
    scale = 1.0 if summed else minutes
    notes.append(
        "The columns are those of the UCI household data set: kW and sub-meters in Wh for each "
        f"minute, here {'summed' if summed else 'averaged'} over {minutes:g} minutes."
    )
    power = read_numbers(table, table.named("Global_active_power"))
    return {"electricity_kwh": power * scale / 60} | {
        circuit: read_numbers(table, table.named(name)) * scale / 1000
        for name, circuit in _UCI_CIRCUITS.items()
    }
