"""Compare the team's estimates for two thermostat programs with reruns of the same people.

    python scripts/evaluate_opportunities.py ../shared/data/tariffs/res_tou_demand_aps_r2.json

Odd seeds have that tariff, and even ones the default. Seeds under 200 were used in development.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cosim.simulation.simulate import simulate
from cosim.study import load_study
from cosim.team.detectors.opportunities import _precool, _set_back_at_night
from cosim.team.pricing import total_cost_usd
from cosim.team.sources import Options, run_facility
from cosim.team.telemetry import Past

PROGRAMS = {"precooling": _precool, "night_setback": _set_back_at_night}
CLIMATES = ("phoenix", "miami", "fresno")
SEEDS = range(200, 212)


def savings_usd(seed, tariff, folder):
    """Return each program's estimated and simulated saving, even if too small to be filed."""
    study = load_study(
        {"start": "2025-07-01", "days": 21, "seed": seed},
        weather=CLIMATES[seed % 3],
        household=f"O{seed // 2 % 4 + 1}",
        tariff=tariff if seed % 2 else None,
    )
    run = simulate(load_study(study, out=folder / "as_lived"))
    facility = run_facility(run, Options())
    past = Past(facility.telemetry, facility.terms, facility.end, closing=True)
    steps, pairs = range(past.steps), []
    for name, program in PROGRAMS.items():
        trial = program(past, steps)
        rerun = simulate(load_study(study, measures=list(trial.measures), out=folder / name))
        saved_kwh = (run.meters.electricity_kwh - rerun.meters.electricity_kwh).to_numpy()
        pairs.append([total_cost_usd(past, steps, kwh) for kwh in (trial.saved_kwh, saved_kwh)])
    return pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tariff", type=Path, help="a URDB rate with a demand charge")
    tariff = parser.parse_args().tariff
    with TemporaryDirectory() as scratch:
        found = np.array([savings_usd(seed, tariff, Path(scratch, str(seed))) for seed in SEEDS])

    print("| | Mean estimate | Mean rerun | Mean error | Largest error |\n|---|--:|--:|--:|--:|")
    for name, (estimated, simulated) in zip(PROGRAMS, found.transpose(1, 2, 0), strict=True):
        error = np.abs(estimated - simulated)
        figures = (estimated.mean(), simulated.mean(), error.mean(), error.max())
        print(f"| `{name}` | {' | '.join(f'${usd:.2f}' for usd in figures)} |")


if __name__ == "__main__":
    main()
