"""Learning the order of a pool from examples: a linear model, and boosted trees on top of it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from recommenders.kernels.compiled import Array, thread_count

if TYPE_CHECKING:
    import lightgbm

_RIDGE = 200
_ROWS_TO_EXPLAIN = 2000


class Examples(NamedTuple):
    """Pools, one after another, that each hold a link. `table` is as `describe` makes it."""

    table: Array
    is_link: Array
    pool_sizes: Array


def mean_of_features(table: Array, feature_count: int) -> Array:
    return table[:, :feature_count].mean(axis=1, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Ranker:
    """The mean of the features, plus a linear model, plus trees.

    The linear model takes the features' roots and the logarithms of the candidate's traits. So a
    candidate's activity multiplies its chance, which trees learn only from many more examples.
    """

    feature_count: int
    floors: Array
    """What is added to each trait before its logarithm is taken."""
    weights: Array
    trees: "lightgbm.Booster | None" = None
    sample: Array | None = None
    """Some of the rows that it learned from."""

    @classmethod
    def learned(
        cls, examples: Examples, feature_count: int, trees: int, boosting: dict[str, Any]
    ) -> "Ranker":
        import lightgbm

        table, is_link, pool_sizes = examples
        trait_count = (table.shape[1] - feature_count) // 2
        floors = np.maximum(table[:, -trait_count:].mean(axis=0, dtype=np.float64) / 10, 1e-9)
        linear = cls(feature_count, floors.astype(np.float32), np.empty(0))
        start = mean_of_features(table, feature_count)
        linear = replace(linear, weights=_softmax_weights(linear._inputs(table), start, examples))
        settings = {
            "objective": "lambdarank",
            "lambdarank_truncation_level": 20,
            # Hidden links are only like future ones, so the trees are held to what should carry
            # over: few and large leaves, and a higher score never counts against a candidate.
            "monotone_constraints": [1] * feature_count + [0] * 2 * trait_count,
            "min_data_in_leaf": 200,
            "min_sum_hessian_in_leaf": 50,
            "lambda_l2": 100,
            "feature_fraction": 0.3,
            "max_bin": 63,
            "feature_pre_filter": False,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": thread_count(),
            "verbosity": -1,
        }
        data = lightgbm.Dataset(table, is_link, group=pool_sizes, init_score=linear.scores(table))
        sample = table[:: -(-len(table) // _ROWS_TO_EXPLAIN)].copy()
        return replace(
            linear, trees=lightgbm.train(settings | boosting, data, trees), sample=sample
        )

    def scores(self, table: Array) -> Array:
        scores = mean_of_features(table, self.feature_count)
        # Not by BLAS, which rounds a row by its place among the others.
        scores += np.einsum("ij,j->i", self._inputs(table), self.weights.astype(np.float32))
        if self.trees is not None and len(table):
            scores += self.trees.predict(table, num_threads=thread_count())
        return scores

    def influences(self) -> Array:
        """For each column, the standard deviation of what was learned to add for it."""
        assert self.trees is not None and self.sample is not None
        added = np.array(self.trees.predict(self.sample, pred_contrib=True))[:, :-1]
        linear = self._inputs(self.sample) * self.weights
        added[:, : self.feature_count] += linear[:, : self.feature_count]
        added[:, -len(self.floors) :] += linear[:, self.feature_count :]
        return added.std(axis=0)

    def _inputs(self, table: Array) -> Array:
        traits = table[:, -len(self.floors) :]
        return np.hstack([np.sqrt(table[:, : self.feature_count]), np.log(traits + self.floors)])


def _softmax_weights(inputs: Array, start: Array, examples: Examples) -> Array:
    """Those under which a softmax over each pool is likeliest to pick its links."""
    from scipy.optimize import minimize

    sizes = examples.pool_sizes
    firsts, spread = sizes.cumsum() - sizes, inputs.std(axis=0, dtype=np.float64)
    spread[spread < 1e-6] = np.inf
    inputs = (inputs - inputs.mean(axis=0)) / spread.astype(np.float32)
    # A pool counts by the root of its number of links, as nDCG counts each user once.
    roots = np.repeat(np.sqrt(np.add.reduceat(examples.is_link.astype(float), firsts)), sizes)
    wanted = examples.is_link / roots

    def loss(weights: Array) -> tuple[float, Array]:
        scores = inputs @ weights.astype(np.float32) + start
        scores -= np.repeat(np.maximum.reduceat(scores, firsts), sizes)
        scores -= np.repeat(np.log(np.add.reduceat(np.exp(scores), firsts)), sizes)
        errors = (np.exp(scores) * roots - wanted).astype(np.float32)
        return _RIDGE * weights @ weights / 2 - wanted @ scores, _RIDGE * weights + errors @ inputs

    with threadpool_limits(1, "blas"):
        best = minimize(
            loss, np.zeros(len(spread)), jac=True, method="L-BFGS-B", options={"maxiter": 40}
        )
    return best.x / spread
