"""How a column of `metrics.csv` names its measure."""

SEED = "seed"
"""The one column besides `step` that is no measure."""


def measure_of(column: str) -> tuple[str, str]:
    """`group_novelty[left]` is the measure `group_novelty` for the part `left`."""
    name, _, part = column.partition("[")
    return name, part.removesuffix("]")
