"""python docs/draw_weak_ties.py CONOVER NLP LONG_RUN: the figures of weak-ties.md, from sweeps."""

import sys
from pathlib import Path

from simulator import Results
from simulator.reports import sweep_figures as figures
from simulator.reports.style import save_figure, styled
from simulator.reports.sweep import READERS
from simulator.reports.sweep_summary import Summary


def main(*folders: str) -> None:
    conover, nlp, long = (Summary(Results.open(folder)) for folder in folders)
    with styled():
        drawn = {
            "weak-ties": figures.along_axis(conover, [*READERS, "ndcg"]),
            "weak-ties-nlp2021": figures.along_axis(nlp, [*READERS, "ndcg"]),
            "long-run": figures.over(
                long, [*READERS, "in_degree_gini", "novelty", "diversity"], "step"
            ),
        }
        for name, figure in drawn.items():
            save_figure(figure, Path(__file__).parent / "figures" / f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
