"""python -m benchmarks [PATTERN ...] [--large]: time the jobs whose `area: name, data` matches."""

import argparse
import os
import pkgutil
import re
import tempfile

from benchmarks import jobs
from benchmarks.job import DATA, STORE, Job
from benchmarks.measuring import apart, jobs_of, make_input, measure
from benchmarks.yardstick import yardstick_seconds
from recommenders.kernels.compiled import thread_count

COLUMNS = ["job", "seconds", "yardsticks", "target", "× RELISON", "against", "peak MiB"]


def cells(area: str, index: int, job: Job, yardstick: float) -> list[str]:
    seconds, peak = apart(measure, area, index, False)
    ratio = seconds / yardstick
    missed = job.target is not None and ratio > job.target
    rival = job.rival and f"{apart(measure, area, index, True)[0] / seconds:,.2f}× {job.rival[0]}"
    return [
        job.title,
        f"{seconds:.3g}",
        f"{ratio:.3g}",
        f"{job.target:g}{' MISSED' * missed}" if job.target else "",
        f"{job.relison / ratio:,.0f}" if job.relison else "",
        rival or "",
        f"{peak:,.0f}",
    ]


def run(patterns: list[str], large: bool) -> None:
    yardstick = apart(yardstick_seconds)
    print(f"Yardstick: {yardstick:.3f} s. Threads: {thread_count()}.")
    made: set[str] = set()
    for area in (module.name for module in pkgutil.iter_modules(jobs.__path__)):
        chosen = [
            (index, job)
            for index, job in enumerate(jobs_of(area))
            if (large or not job.large)
            and any(re.search(pattern, f"{area}: {job.title}") for pattern in patterns)
        ]
        if chosen:
            print(f"\n### {area}\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
        for index, job in chosen:
            if job.data and job.data not in made:
                apart(make_input, job.data)
                made.add(job.data)
            print(f"| {' | '.join(cells(area, index, job, yardstick))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=[""], help="regular expressions")
    parser.add_argument("--large", action="store_true", help="also from 100,000 users on")
    asked = parser.parse_args()
    if not DATA.is_dir():
        parser.error(f"no data sets in {DATA}. Set WEAKTIES_BENCHMARK_DATA to their folder.")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault(STORE, scratch)
        run(asked.patterns, asked.large)


if __name__ == "__main__":
    main()
