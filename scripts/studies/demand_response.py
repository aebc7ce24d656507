"""Demand response by stratum and signal."""

import numpy as np
from common import STRATA, margin, run_study, save, two_panels

from cosim.report.page import COLORS

EVENTS = 3


def main() -> None:
    batch = run_study("demand_response")
    cases = batch.results.assign(
        shed=lambda table: table.shed_kwh / EVENTS,
        accepted=lambda table: 100 * table.signals_accepted / EVENTS,
    )
    figure, left, right = two_panels()
    for place, (signal, rows) in enumerate(cases.groupby("signals", sort=False)):
        positions = np.arange(len(STRATA)) + 0.22 * (place - 1)
        for panel, column, bounds in ((left, "accepted", (0, 100)), (right, "shed", (None, None))):
            values = rows.groupby("household")[column]
            mean, half = values.mean(), values.agg(margin)
            # Student's interval can pass the bounds of a share.
            low, high = (mean - half).clip(*bounds), (mean + half).clip(*bounds)
            style = {"fmt": "o", "capsize": 3, "color": COLORS[place], "label": signal}
            panel.errorbar(positions, mean, [mean - low, high - mean], **style)
    for panel in (left, right):
        panel.set_xticks(range(len(STRATA)), STRATA.values())
    left.set(ylabel="Events accepted (%)", ylim=(-3, 103))
    right.set(ylabel="Load shed in a three-hour event (kWh)")
    right.axhline(0, color="grey", linewidth=0.8)
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    save(figure, batch, "demand_response")

    # The four strata of one seed may share draws, so each seed counts once.
    by_seed = cases.groupby(["signals", "seed"], sort=False)[["accepted", "shed"]].mean()
    print(by_seed.groupby("signals", sort=False).agg(["mean", margin]).round(2))
    print(cases.groupby("signals")[["signals_accepted", "signals_overridden"]].sum())


if __name__ == "__main__":
    main()
