"""Simulated growth beside the real one, with intervals."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from recommenders.evaluation.significance import student_margin
from simulator.calibration.growth import MEASURES
from simulator.reports.style import COLOURS

MODELS = ("calibrated", "uniform")
SHARED_PACE = ("links", "linked_users")
"""Both models are given the same pace, so neither can win on these."""


def compare(real: pd.DataFrame, runs: dict[str, list[pd.DataFrame]]) -> pd.DataFrame:
    """A row for each step and measure, from each run's table of steps × measures.

    A model's interval is where one more run should fall, as the real future is a single run.
    `nearer` names a model if Student's interval for the mean gap between the two models'
    distances from the real value leaves out 0.
    """
    truth = real.to_numpy(float).ravel()
    values = {name: np.array([run.to_numpy(float).ravel() for run in runs[name]]) for name in runs}
    count = len(values[MODELS[0]])
    rows = pd.MultiIndex.from_product([real.index, real.columns], names=["step", "measure"])
    table = rows.to_frame(index=False).assign(real=truth)
    is_count = table["measure"].isin(SHARED_PACE)
    lowest, highest = np.where(table["measure"] == "modularity", -np.inf, 0), np.inf
    for name in MODELS:
        mean = values[name].mean(axis=0)
        # One more run varies too, which widens the mean's interval.
        margin = student_margin(values[name].std(axis=0, ddof=1), count) * np.sqrt(count + 1)
        table[name] = mean
        table[f"{name}_low"] = np.maximum(mean - margin, lowest)
        table[f"{name}_high"] = np.minimum(mean + margin, np.where(is_count, highest, 1))
    gains = abs(values["uniform"] - truth) - abs(values["calibrated"] - truth)
    gain, margin = gains.mean(axis=0), student_margin(gains.std(axis=0, ddof=1), count)
    nearer = np.select([gain > margin, gain < -margin], MODELS, "neither")
    judged = ~is_count & ~np.isnan(gain) & (table["step"] > 0)
    return table.assign(nearer=pd.Series(nearer).where(judged))


def plot(comparison: pd.DataFrame, title: str) -> Figure:
    """Call inside `styled`."""
    figure = Figure((11, 5.4), layout="constrained")
    for axes, (measure, heading) in zip(figure.subplots(2, 4).flat, MEASURES.items(), strict=True):
        rows = comparison[comparison["measure"] == measure]
        axes.plot(rows["step"], rows["real"], color="black", label="real", zorder=3)
        for name, colour, line in zip(MODELS, COLOURS, ("-", "--"), strict=False):
            axes.plot(rows["step"], rows[name], line, color=colour, label=name)
            band = rows[f"{name}_low"], rows[f"{name}_high"]
            axes.fill_between(rows["step"], *band, color=colour, alpha=0.2, linewidth=0)
        axes.set(title=heading, xlabel="step")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.suptitle(f"{title}: the real future and simulated growth, with 95% intervals for a run")
    return figure
