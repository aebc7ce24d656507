"""The days outside normal operation, from the CSV that `--calendar` names."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cosim.energy.readings import ReadOptions
from cosim.files.numbers import read_numbers
from cosim.files.stamps import read_dated_stamps, read_stamps
from cosim.files.tables import DATE, LIMIT_MB, Table, parse_table
from cosim.files.text import read_text

Days = NDArray[np.datetime64]

_YES = {"yes", "y", "true", "x", "✓"}
_NO = {"no", "n", "false"}
_NOT_A_FLAG = r"^(id|no|nr|number|index|row|unnamed 0|year|month|week|weekday|day( of \w+)?)$"
_LAST_DAY = r"\b(end|ends|to|until|through|last)\b"
_LONGEST_SPAN = np.timedelta64(3660, "D")
"""Ten years. Anything longer is a slip in a date."""


def read_unusual_days(path: Path, reading: ReadOptions) -> Days:
    """Return the dates or spans of a CSV: those with a flag set, or all if it has no flags."""
    text, source = read_text(path, "calendar", limit_mb=LIMIT_MB), f"The calendar {path}"
    table = parse_table(text, source)
    stamps = read_dated_stamps(table, reading.date_order, reading.year)
    _check_footer(parse_table(text, source, totals=False), len(table.lines), stamps.columns[-1])
    first = stamps.wall.astype("datetime64[D]")
    ends = [at for at in table.matching(_LAST_DAY) if _is_end(table, at, stamps.columns[-1])]
    last = _last_days(table, ends[0], first, reading) if ends else first

    others = sorted(set(range(len(table.names))) - {*stamps.columns, *table.matching(_NOT_A_FLAG)})
    flags = [flag for at in others if (flag := _flag(table, at, reading)) is not None]
    marked = np.any(flags, axis=0) if flags else np.ones(len(first), dtype=bool)
    spans = set(zip(first[marked], last[marked] + 1, strict=True))
    return np.unique(np.concatenate([first[:0], *(np.arange(*span) for span in spans)]))


def _check_footer(whole: Table, rows: int, column: int) -> None:
    """Refuse a last date such as "July 4th", which would be dropped as if it were a total."""
    for row, cell in enumerate(whole.columns[column][rows:], start=rows):
        if re.fullmatch(r"[^\W\d]+\.? \d{1,2}(st|nd|rd|th)?", cell):
            raise whole.error(row, column, "is not a date. Write it as YYYY-MM-DD.")


def _is_end(table: Table, column: int, start_column: int) -> bool:
    return column != start_column and any(map(DATE.match, table.columns[column]))


def _last_days(table: Table, column: int, first: Days, reading: ReadOptions) -> Days:
    """Return the last day of each row's span. A row with no end is one day long."""
    rows = [row for row, cell in enumerate(table.columns[column]) if cell]
    given = table.keep(rows)
    alone = replace(given, names=[given.names[column]], columns=[given.columns[column]])
    last = first.copy()
    last[rows] = read_stamps(alone, reading.date_order, reading.year).wall
    if (wrong := (last < first) | (last - first > _LONGEST_SPAN)).any():
        raise table.error(int(wrong.argmax()), column, "is before its start, or years after it.")
    return last


def _flag(table: Table, column: int, reading: ReadOptions) -> NDArray[np.bool_] | None:
    """Return the rows that a column marks, or `None` if it holds names or numbers the rows."""
    cells = [cell.lower() for cell in table.columns[column]]
    if set(cells) & (_YES | _NO):
        for row, cell in enumerate(cells):
            if cell not in {*_YES, *_NO, "", "-", "0", "1"}:
                raise table.error(row, column, "is neither yes nor no, unlike other rows.")
        return np.isin(cells, [*_YES, "1"])
    if not table.holds_numbers(column):
        return None
    values = np.nan_to_num(read_numbers(table, column, reading.decimal_mark))
    return None if len(values) > 2 and (np.diff(values) == 1).all() else values != 0
