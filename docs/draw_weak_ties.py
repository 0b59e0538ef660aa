"""python docs/draw_weak_ties.py WEAK_TIES_DIR LONG_RUN_DIR: the figures of weak-ties.md."""

import sys
from pathlib import Path

from simulator import Results
from simulator.reports import sweep_figures as figures
from simulator.reports.style import save_figure, styled
from simulator.reports.sweep import STRUCTURE
from simulator.reports.sweep_summary import Summary

READING = ["novelty", "diversity", "diversity_receptions"]


def main(weak_ties: str, long_run: str) -> None:
    once, long = (Summary(Results.open(folder)) for folder in (weak_ties, long_run))
    with styled():
        drawn = {
            "weak-ties": figures.along_axis(once, [*READING, "ndcg"]),
            "weak-ties-accuracy": figures.against_accuracy(once, STRUCTURE + READING),
            "long-run": figures.over(long, STRUCTURE + READING, "step"),
        }
        for name, figure in drawn.items():
            save_figure(figure, Path(__file__).parent / "figures" / f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
