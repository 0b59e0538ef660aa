"""Sums over the walks that start at a user, which is what PageRank, SALSA and Katz all are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numba
import numpy as np
import scipy.sparse as sp
from llvmlite import ir
from numba.extending import intrinsic

from recommenders.kernels.compiled import Array, Rows, in_parallel, kernel, rows_of
from recommenders.kernels.matrices import resized
from recommenders.scores import BlockUse, DenseScores, batches

# The users of a block walk together, as the lanes of vector instructions.
_LANES = 32


@dataclass(frozen=True, eq=False)
class WalkSums(DenseScores):
    """Σ_l worth[l] · (the product of the first l moves) + rest[u] · background[v].

    A candidate that no walk reaches, and that has no background, is unscored.
    """

    moves: Sequence[sp.csr_array]
    """Taken in turn, over and over. Lengths with a worth must differ by whole rounds.

    They are square, and may be larger than the network, for walks that pass through its terms.
    """
    worth: Sequence[float]
    rest: Array
    background: Array

    @classmethod
    def alone(cls, moves: Sequence[sp.csr_array], worth: Sequence[float]) -> "WalkSums":
        """With no background."""
        nothing = np.zeros(moves[0].shape[0])
        size = max(max(move.shape) for move in moves)
        return cls([resized(move, size) for move in moves], worth, nothing, nothing)

    @cached_property
    def _arrivals(self) -> tuple[Rows, Array]:
        """The moves' transposes, one under another."""
        incoming = sp.vstack([move.T.tocsr() for move in self.moves], format="csr")
        return rows_of(incoming), incoming.data.astype(np.float32)

    def each_block(self, users: Array, user_count: int, use: BlockUse) -> None:
        blocks = self.blocks()
        in_parallel(lambda part, parts: blocks(users, use, part, parts))

    def blocks(self) -> Callable[[Array, BlockUse, int, int], None]:
        """`each_block` for one thread: a function of the users, `use`, the part and the parts."""
        first, worth = self.moves[0], np.array(self.worth, np.float32)
        departures = rows_of(first), first.data.astype(np.float32)
        walks = (departures, self._arrivals, worth, self.rest, self.background)

        def work(users: Array, use: BlockUse, part: int, parts: int) -> None:
            for some in batches(users, _LANES)[part::parts]:
                use(some, _block(*walks, some))

        return work


@cast(Any, intrinsic)
def _add_lanes(typing: Any, total: Any, weight: Any, lanes: Any) -> Any:
    """total += weight · lanes, on float32 rows of `_LANES`. A plain loop takes twice as long."""

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        vector, index = ir.VectorType(ir.FloatType(), _LANES), ir.IntType(32)
        into, source = (
            code.bitcast(
                context.make_array(signature.args[place])(context, code, arguments[place]).data,
                vector.as_pointer(),
            )
            for place in (0, 2)
        )
        first = code.insert_element(vector(None), arguments[1], index(0))
        weights = code.shuffle_vector(first, first, ir.VectorType(index, _LANES)(None))
        product = code.fmul(weights, code.load(source, align=4, typ=vector))
        code.store(code.fadd(code.load(into, align=4, typ=vector), product), into, align=4)

    return numba.void(total, weight, lanes), generate


@kernel
def _block(
    departures: tuple[Rows, Array],
    incoming: tuple[Rows, Array],
    worth: Array,
    rest: Array,
    background: Array,
    users: Array,
) -> Array:
    """By Horner's rule: the longest walks set off first, and shorter ones join them on the way."""
    (first_move, first_weights), (arrivals, weights) = departures, incoming
    user_count, size = len(background), len(first_move.starts) - 1
    here = np.zeros((size, _LANES), np.float32)
    there = np.empty_like(here)
    # The first move starts from so few users that it is made from their side.
    for lane, user in enumerate(users):
        for entry in range(first_move.starts[user], first_move.starts[user + 1]):
            here[first_move.items[entry], lane] = first_weights[entry] * worth[-1]
        here[user, lane] += worth[-2]
    for step in range(2, len(worth)):
        starts = arrivals.starts[(step - 1) * size % (len(arrivals.starts) - 1) :]
        there[:] = 0
        for target in range(np.uint64(size)):
            for entry in range(starts[target], starts[target + np.uint64(1)]):
                _add_lanes(there[target], weights[entry], here[arrivals.items[entry]])
        here, there = there, here
        for lane, user in enumerate(users):
            here[user, lane] += worth[-1 - step]

    block = there.ravel()[: len(users) * user_count].reshape(len(users), user_count)
    for first in range(0, user_count, 64):
        for lane, user in enumerate(users):
            for candidate in range(np.uint64(first), np.uint64(min(first + 64, user_count))):
                score = here[candidate, lane] + rest[user] * background[candidate]
                block[lane, candidate] = score if score > 0 else np.nan
    return block
