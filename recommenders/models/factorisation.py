"""Matrix factorisation: a short vector for each user, and one for each candidate."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from recommenders.base import Grid, link_grid
from recommenders.components.duration import Times, cache_misses
from recommenders.components.errors import InputError
from recommenders.components.memory import require_memory
from recommenders.graph import Graph, Orientation, with_values
from recommenders.kernels.compiled import Array, Rows
from recommenders.models.least_squares import alternate
from recommenders.models.pools import PooledScores, Sampler
from recommenders.models.walks import Money
from recommenders.models.weighing import ReadsWeights
from recommenders.randomness import stream
from recommenders.scores import Scores
from recommenders.vectors import VectorScores

# Beyond it, squared residuals overflow float32.
_MOST_CONFIDENCE = 1e12


@dataclass(frozen=True, eq=False)
class ShortlistScores(PooledScores):
    factors: VectorScores

    def of_pairs(self, wanted: Rows) -> Array:
        return self.factors.of_pairs(wanted)

    def carried_over(self, earlier: Array) -> Scores | None:
        return self.factors.carried_over(earlier)


class IMF(ReadsWeights):
    """Implicit matrix factorisation (Hu, Koren and Volinsky 2008).

    The score is x_u · y_v. The factors minimise Σ c (p − x_u · y_v)² + λ (‖X‖² + ‖Y‖²) over all
    pairs, where a link has p = 1 and c = 1 + α · weight, and any other pair p = 0 and c = 1.
    """

    name = "imf"
    grid: ClassVar[Grid] = {"alpha": (3, 10, 40), "regularisation": (15, 50, 150, 450)}
    factors: int = Field(300, ge=1, le=2000)
    """The length of each vector."""
    alpha: float = Field(40, ge=0, le=1e6)
    """α: the extra confidence in a link, for each unit of weight."""
    regularisation: float = Field(150, ge=1e-6, le=1e9)
    """λ: how hard factors are pulled towards 0."""
    iterations: int = Field(15, ge=1, le=1000)
    """Rounds of alternating least squares."""
    warm_iterations: int = Field(3, ge=0, le=1000)
    """Rounds at each later step of a simulation, from the last step's factors. 0 starts afresh."""
    log_weights: bool = False
    """Use lg(1 + weight), which keeps a few heavy links from drowning the rest."""
    reverse: float = Field(0, ge=0, le=1)
    """Also count each link backwards, at this share of its weight."""
    self_links: bool = False
    """Count each user as following itself, which binds its two vectors together."""
    shortlist: int = Field(0, ge=0, le=2000)
    """For large networks: score only this many candidates, drawn by a sampled `money`. 0 is all."""

    def grids(self, graph: Graph) -> list[Grid]:
        # `log_weights` would overrule a stated `weighted`.
        may_weigh = link_grid(graph) and "weighted" not in self.model_fields_set
        links = {
            "log_weights": (False, True) if may_weigh else (),
            "reverse": (0, 0.5) if graph.directed else (),
            "self_links": (False, True),
        }
        links = {key: values for key, values in links.items() if values}
        return self.with_time_grid(graph, [self.grid, links])

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        users, factors = graph.user_count, self.factors
        rounds = (is_refit and self.warm_iterations) or self.iterations
        links = graph.follows.nnz * (2 if self.reverse and graph.directed else 1)
        a_round = links * (1.5e-7 + 1.7e-9 * factors) + users * factors**2 * 1.5e-10
        times = {"Give imf fewer factors or iterations": rounds * a_round}
        if self.shortlist:
            pair = (1e-7 + 3e-10 * factors) * cache_misses(users)
            return times | {"Give imf a shorter shortlist": share * users * self.shortlist * pair}
        seconds = share * users**2 * (7e-10 + 2.8e-11 * factors)
        return times | {"Give imf a shortlist, such as shortlist=200": seconds}

    def reads_weights(self) -> bool:
        return super().reads_weights() or self.log_weights

    def liked(self, graph: Graph) -> sp.csr_array:
        """The weights that are factorised."""
        links = self.neighbours_in(graph, "out")
        if self.log_weights:
            links = with_values(links, np.log2(1 + links.data))
        if self.reverse and graph.directed:
            links = links + self.reverse * links.T
        if self.self_links and graph.link_count:
            links = links + sp.diags_array(graph.linked.astype(float))
        return links

    def fit(self, graph: Graph, seed: int) -> Scores:
        candidates = self._noise(graph, seed)
        return self._improve(graph, seed, np.zeros_like(candidates), candidates, self.iterations)

    def refit(self, graph: Graph, seed: int, previous: Scores) -> Scores:
        last = previous.factors if isinstance(previous, ShortlistScores) else previous
        if not self.warm_iterations or not isinstance(last, VectorScores):
            return self.fit(graph, seed)
        # A factor that has shrunk to 0 would stay there, however the network grew.
        candidates = self._noise(graph, seed)
        candidates += last.candidates
        return self._improve(graph, seed, last.users.copy(), candidates, self.warm_iterations)

    def _noise(self, graph: Graph, seed: int) -> Array:
        # Two sets of float32 factors, and the last step's.
        require_memory({"Lower recommender.factors": graph.user_count * self.factors * 16})
        generator = np.random.default_rng(stream(seed, "factors"))
        noise = generator.random((graph.user_count, self.factors), np.float32)
        noise -= 0.5
        noise *= 0.02
        return noise

    def _improve(
        self, graph: Graph, seed: int, users: Array, candidates: Array, iterations: int
    ) -> Scores:
        liked = self.liked(graph) * self.alpha
        if liked.data.max(initial=0) > _MOST_CONFIDENCE:
            raise InputError(
                "imf: alpha times a link's weight is over 10¹². Scale the weights down, or set "
                "log_weights=true."
            )
        alternate(liked, users, candidates, self.regularisation, iterations)
        scores = VectorScores(users, candidates, scored_users=np.diff(liked.indptr) > 0)
        if not self.shortlist:
            return scores
        orientation: Orientation = "both" if self.reverse else "out"
        proposer = Money(orientation=orientation, tolerance=0.1, budget=10 * self.shortlist)
        return ShortlistScores(Sampler([proposer.fit(graph, seed)], self.shortlist), scores)
