"""Time a batch on one worker and on two, and weigh its driver at two sizes.

    python scripts/benchmark_batch.py speed [--cases 40] [--days 30] [--repeats 3]
    python scripts/benchmark_batch.py memory [--cases 40]

`speed` times whole `cosim batch` processes, and needs two idle cores. Each ratio compares
neighbours in time, in alternating order, since machines drift. `memory` compares the peak resident
memory of the driver, its local scheduler included, at `--cases` and at ten times as many one-day
cases.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil


def run_batch(study: dict, workers: int) -> tuple[float, float]:
    """Return a batch's seconds by the clock, and its driver's peak memory in MB."""
    with TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(json.dumps(study))
        command = [sys.executable, "-m", "cosim", "batch", "study.yaml", "--workers", str(workers)]
        started, peak = time.perf_counter(), 0
        with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as driver:
            while driver.poll() is None:
                peak = max(peak, driver.memory_info().rss)
                time.sleep(0.05)
        if driver.returncode:
            sys.exit("The batch failed.")
        return time.perf_counter() - started, peak / 1e6


def sweep(cases: int) -> dict:
    return {"household": ["O1", "O2", "O3", "O4"], "seed": {"from": 1, "to": cases // 4}}


def speed(cases: int, days: int, repeats: int) -> None:
    study = {"start": "2025-07-01", "days": days, "sweep": sweep(cases)}
    ratios = []
    for repeat in range(repeats):
        order = (2, 1) if repeat % 2 else (1, 2)
        took_s = {workers: run_batch(study, workers)[0] for workers in order}
        ratios.append(took_s[2] / took_s[1])
        print(f"{took_s[1]:.1f} s on one worker, {took_s[2]:.1f} s on two: {ratios[-1]:.2f}")
    print(f"{cases} cases of {days} days: median ratio {median(ratios):.2f} (the goal is 0.62)")


def memory(cases: int) -> None:
    study = {"days": 1}
    few, many = (run_batch(study | {"sweep": sweep(n)}, 2)[1] for n in (cases, 10 * cases))
    print(f"driver's peak: {few:.0f} MB for {cases} cases, {many:.0f} MB for {10 * cases}")
    print(f"ratio {many / few:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", choices=("speed", "memory"))
    parser.add_argument("--cases", type=int, default=40, help="a multiple of 4")
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if args.part == "speed":
        speed(args.cases, args.days, args.repeats)
    else:
        memory(args.cases)


if __name__ == "__main__":
    main()
