"""Finding the day on which a daily signature shifted, by how much, and whether it came back.

A signature is a regression: `observed = drivers · β + size × exposure`, the last term from the day
of the shift on. The day is the one that fits best.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cosim.team.detectors.confidence import chance_above, persistence, succession
from cosim.team.evidence import Evidence, Plot, Sighting
from cosim.team.telemetry import Array, Episode, Mask, Past

# Assumptions.
SEARCH_DAYS = 56
SIZING_DAYS = 60
"""A shift's size is measured on its first days, while the sound period is still a fair guide."""
LEAST_SOUND_DAYS = 7
LEAST_DAYS = 3
LEAST_CONFIDENCE = 0.6
"""Anything less is not worth a session."""
SPELL_DAYS = 10
SEASON_DAYS = 21
USUAL_QUANTILE = 0.85
REPRICED_MONTHS = 2


@dataclass(frozen=True, slots=True)
class Daily:
    """A row for each day, or for each of its equal parts."""

    days: NDArray[np.int64]
    observed: Array
    drivers: Array
    """A column for each thing that explains `observed`. With none, zero is expected."""
    exposure: Array
    """What a shift of size 1 adds."""

    def __getitem__(self, rows: Mask | slice) -> "Daily":
        return Daily(self.days[rows], self.observed[rows], self.drivers[rows], self.exposure[rows])

    @property
    def day_starts(self) -> NDArray[np.int64]:
        """The first row of each day."""
        return np.flatnonzero(np.diff(self.days, prepend=-1))


def daily(
    days: range, observed: Array, drivers: list[Array], usable: Mask, exposure: Array | None = None
) -> Daily:
    """Return the usable days on which everything is known. Drivers get an intercept."""
    ones = np.ones(len(observed))
    columns = np.column_stack([ones, *drivers]) if drivers else np.empty((len(observed), 0))
    day_of = np.repeat(np.array(days, int), len(observed) // max(len(days), 1))
    rows = Daily(day_of, observed, columns, ones if exposure is None else exposure)
    return rows[usable & np.isfinite(observed + columns.sum(axis=1) + rows.exposure)]


@dataclass(frozen=True, slots=True)
class Signature:
    """How to measure one signature, and what counts as a shift in it."""

    measure: Callable[[range], Daily]
    material: Callable[[Daily], float]
    """The least size that matters, given the sound days."""
    unit: str
    either_way: bool = False
    beyond_the_usual: bool = False
    """Whether a shift must also clear the high days of the sound period. A return from holiday
    does not."""
    has_spells: bool = False
    """Whether wind, open windows or a busy week can mimic a shift for days. Then a shift must
    outlast such a spell, show on most of its days, and show sooner than a season would."""


@dataclass(frozen=True, slots=True)
class Shift(Sighting):
    sound: range
    size: float
    plot: Plot

    def evidence(self, kind: str, load: str, claim: str, excess_kwh: Array | None) -> Evidence:
        named = self._named(kind, load, claim)
        return replace(named, sound_from=self.sound.start, excess_kwh=excess_kwh, plot=self.plot)


@dataclass(frozen=True, slots=True)
class _Fit:
    weights: Array
    size: float
    confidence: float

    def residuals(self, rows: Daily) -> Array:
        """Return what the drivers leave unexplained, shift included."""
        return np.asarray(rows.observed - rows.drivers @ self.weights)


def follow_shift(past: Past, signature: Signature, episode: Episode | None) -> Shift | None:
    """Return a new shift that still holds, or what has become of the one in an open episode."""
    if episode is not None and episode.ongoing:
        return _track(past, signature, episode)
    first = max(past.days - SEARCH_DAYS, -(-episode.end // past.per_day) if episode else 0, 0)
    if past.days - first < LEAST_DAYS:
        return None
    rows = signature.measure(range(first, past.days))
    onset = _best_onset(rows, signature.either_way)
    if onset is None:
        return None
    fit = _fit(rows, onset, signature)
    if fit.confidence < LEAST_CONFIDENCE or _return_day(rows[rows.days >= onset], fit) is not None:
        return None
    if signature.has_spells and not _outlasts_a_spell(rows, onset, fit):
        return None
    return _shift(past, signature, rows, fit, range(first, onset), _last_seen(past, rows), True)


def _outlasts_a_spell(rows: Daily, onset: int, fit: _Fit) -> bool:
    after = rows[rows.days >= onset]
    starts, sound_days = after.day_starts, len(rows[rows.days < onset].day_starts)
    if sound_days < SEASON_DAYS or not SPELL_DAYS <= len(starts) <= SEASON_DAYS:
        return False
    shown = np.add.reduceat(fit.residuals(after) * after.exposure, starts)
    whole = np.add.reduceat(fit.size * after.exposure**2, starts)
    return bool((shown > whole / 2).mean() >= 2 / 3)


def _track(past: Past, signature: Signature, episode: Episode) -> Shift | None:
    first, onset = episode.sound_from // past.per_day, episode.start // past.per_day
    rows = signature.measure(range(first, min(onset + SIZING_DAYS, past.days)))
    seen_until = episode.end // past.per_day
    recent = signature.measure(range(max(onset, past.days - SIZING_DAYS), past.days))
    if not len(recent.days):
        return None
    returned = _return_day(recent, _fit(rows[rows.days < seen_until], onset, signature))
    stop = _last_seen(past, recent) if returned is None else returned * past.per_day
    while_it_held = rows[rows.days * past.per_day < stop]
    if past.days <= onset + SIZING_DAYS and rows.drivers.shape[1]:
        # More days may show that it began later than it first seemed.
        onset = max(onset, _best_onset(while_it_held, signature.either_way) or onset)
    fit = _fit(while_it_held, onset, signature)
    shown = rows if past.days <= onset + SIZING_DAYS else recent
    return _shift(past, signature, shown, fit, range(first, onset), stop, returned is None)


def _best_onset(rows: Daily, either_way: bool) -> int | None:
    count, drivers = rows.drivers.shape
    starts = rows.day_starts[LEAST_SOUND_DAYS if drivers else 0 : 1 - LEAST_DAYS]
    starts = starts[starts >= 2 * drivers]
    if not len(starts):
        return None
    # With the drivers projected out of both sides, every candidate day is a one-term regression.
    both = np.column_stack(
        [rows.observed, rows.exposure[:, None] * (np.arange(count)[:, None] >= starts)]
    )
    both -= rows.drivers @ np.linalg.lstsq(rows.drivers, both, rcond=None)[0]
    observed, steps = both[:, 0], both[:, 1:]
    scores = observed @ steps / np.sqrt((steps**2).sum(axis=0) + 1e-12)
    best = int(np.argmax(np.abs(scores) if either_way else scores))
    return int(rows.days[starts[best]])


def _fit(rows: Daily, onset: int, signature: Signature) -> _Fit:
    after = rows.days >= onset
    design = np.column_stack([rows.drivers, rows.exposure * after])
    inverse = np.linalg.pinv(design, rcond=1e-8)
    weights = inverse @ rows.observed
    residuals = rows.observed - design @ weights
    spread = np.sqrt(residuals @ residuals / max(len(residuals) - len(weights), 1))
    error = float(spread * np.linalg.norm(inverse[-1])) * persistence(residuals)
    size = float(weights[-1])
    least = signature.material(rows[~after])
    if signature.beyond_the_usual and not after.all():
        least += float(np.sort(residuals[~after])[int(USUAL_QUANTILE * (~after).sum())])
    chance = chance_above(abs(size) if signature.either_way else size, error, least)
    return _Fit(weights[:-1], size, chance * succession(len(rows[after].day_starts)))


def _return_day(rows: Daily, fit: _Fit) -> int | None:
    """Return the day from which no shift fits far better than the shift does, if there is one."""
    residuals, shift = fit.residuals(rows), fit.size * rows.exposure
    # From each day to the last: the share of the shift that is left, and how much that counts.
    weight = np.cumsum((shift**2)[::-1])[::-1] + 1e-12
    left = np.cumsum((residuals * shift)[::-1])[::-1] / weight
    starts = rows.day_starts[LEAST_DAYS - 1 : 1 - LEAST_DAYS]
    if not len(starts):
        return None
    best = starts[np.argmax(((1 - 2 * left) * weight)[starts])]
    if left[best] > 1 / 4 or weight[best] < LEAST_DAYS * weight[0] / len(rows.day_starts) / 2:
        return None
    return int(rows.days[best])


def _last_seen(past: Past, rows: Daily) -> int:
    stop = int(rows.days[-1]) + 1
    return past.steps if stop > past.days - LEAST_DAYS else stop * past.per_day


def _shift(
    past: Past, signature: Signature, rows: Daily, fit: _Fit, sound: range, stop: int, ongoing: bool
) -> Shift:
    start = max(sound.stop * past.per_day, past.first)
    starts = rows.day_starts
    dates = [f"{past.time(day * past.per_day):%Y-%m-%d}" for day in rows.days[starts].tolist()]
    observed, expected = (
        (np.add.reduceat(values, starts) / np.diff(starts, append=len(values))).tolist()
        for values in (rows.observed, rows.drivers @ fit.weights)
    )
    return Shift(
        range(start, stop),
        range(max(start, past.month_start(stop, REPRICED_MONTHS)), stop),
        fit.confidence,
        ongoing,
        past.steps_of(sound),
        fit.size,
        Plot(dates, observed, expected, signature.unit),
    )


def day_means(values: Array, counted: Mask | None = None) -> Array:
    """Return the mean of each row's known readings, or NaN if it has none."""
    known = np.isfinite(values) if counted is None else np.isfinite(values) & counted
    counts = known.sum(axis=1)
    return np.where(counts, np.where(known, values, 0).sum(axis=1) / counts.clip(min=1), np.nan)


def day_quantiles(values: Array, share: float) -> Array:
    """Return a quantile of each row's known readings, or NaN if it has none."""
    ranks = (np.isfinite(values).sum(axis=1) * share).astype(int)
    return np.asarray(np.sort(values, axis=1)[np.arange(len(values)), ranks])
