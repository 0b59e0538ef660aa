"""python -m benchmarks [WORD ...] [--large]: time the jobs whose area or name holds a word."""

import argparse
import pkgutil

from benchmarks import jobs
from benchmarks.job import DATA, Job
from benchmarks.measuring import apart, jobs_of, measure
from benchmarks.yardstick import yardstick_seconds
from recommenders.compiled import thread_count

COLUMNS = ["job", "seconds", "yardsticks", "target", "× RELISON", "against", "peak MiB"]


def cells(area: str, index: int, job: Job, yardstick: float) -> list[str]:
    seconds, peak = apart(measure, area, index, False)
    ratio = seconds / yardstick
    missed = job.target is not None and ratio > job.target
    rival = job.rival and f"{apart(measure, area, index, True)[0] / seconds:,.2f}× {job.rival[0]}"
    return [
        job.name,
        f"{seconds:.3g}",
        f"{ratio:.3g}",
        f"{job.target:g}{' MISSED' * missed}" if job.target else "",
        f"{job.relison / ratio:,.0f}" if job.relison else "",
        rival or "",
        f"{peak:,.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--large", action="store_true", help="also the jobs that take minutes")
    asked = parser.parse_args()
    if not DATA.is_dir():
        parser.error(f"no data sets in {DATA}. Set WEAKTIES_BENCHMARK_DATA to their folder.")
    yardstick = apart(yardstick_seconds)
    print(f"Yardstick: {yardstick:.3f} s. Threads: {thread_count()}.")
    for area in (module.name for module in pkgutil.iter_modules(jobs.__path__)):
        chosen = [
            (index, job)
            for index, job in enumerate(jobs_of(area))
            if (asked.large or not job.large)
            and any(word in f"{area}: {job.name}" for word in asked.words or [""])
        ]
        if chosen:
            print(f"\n### {area}\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
        for index, job in chosen:
            print(f"| {' | '.join(cells(area, index, job, yardstick))} |", flush=True)


if __name__ == "__main__":
    main()
