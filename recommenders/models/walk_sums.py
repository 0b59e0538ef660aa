"""Sums over the walks that start at a user, which is what PageRank, SALSA and Katz all are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from recommenders.compiled import Array, Rows, in_parallel, kernel, rows_of
from recommenders.scores import BlockUse, DenseScores, batches, block_size

# The users of a block walk together, as the lanes of vector instructions.
_MOST_LANES = 64


@dataclass(frozen=True, eq=False)
class WalkSums(DenseScores):
    """Σ_l worth[l] · (the product of the first l moves) + rest[u] · background[v].

    A candidate that no walk reaches, and that has no background, is unscored.
    """

    moves: Sequence[sp.csr_array]
    """Taken in turn, over and over. Lengths with a worth must differ by whole rounds."""
    worth: Sequence[float]
    rest: Array
    background: Array

    @classmethod
    def alone(cls, moves: Sequence[sp.csr_array], worth: Sequence[float]) -> "WalkSums":
        """With no background."""
        nothing = np.zeros(moves[0].shape[0])
        return cls(moves, worth, nothing, nothing)

    @cached_property
    def _arrivals(self) -> list[tuple[Rows, Array]]:
        incoming = [move.T.tocsr() for move in self.moves]
        return [(rows_of(move), move.data.astype(np.float32)) for move in incoming]

    def each_block(self, users: Array, user_count: int, use: BlockUse) -> None:
        lanes = min(_MOST_LANES, block_size(user_count) // 16 * 16)
        blocks, arrivals = batches(users, lanes), self._arrivals

        def work(part: int, parts: int) -> None:
            here, there = np.empty((2, user_count, lanes), np.float32)
            for some in blocks[part::parts]:
                here[:] = 0
                reached = np.zeros(user_count, np.bool_)
                reached[some] = True
                # Horner's rule: the longest walks set off first, and shorter ones join them.
                for step, worth in enumerate(reversed(self.worth)):
                    if step:
                        move = arrivals[(step - 1) % len(arrivals)]
                        reached = _move(*move, here, reached, there)
                        here, there = there, here
                    here[some, np.arange(len(some))] += worth
                    reached[some] = True
                block = there.reshape(lanes, user_count)[: len(some)]
                _as_rows(here, self.rest[some], self.background, block)
                use(some, block)

        in_parallel(work)


@kernel
def _move(arrivals: Rows, weights: Array, here: Array, reached: Array, there: Array) -> Array:
    """One step from `here` to `there`. Returns who is reached: the rows that may not be zero."""
    reached_next = np.empty_like(reached)
    sources = np.empty(len(reached) + 4, np.uint32)
    shares = np.empty(len(reached) + 4, np.float32)
    for target in range(len(reached)):
        count = np.uint64(0)
        for entry in range(arrivals.starts[target], arrivals.starts[target + 1]):
            sources[count], shares[count] = arrivals.items[entry], weights[entry]
            count += np.uint64(reached[arrivals.items[entry]])
        reached_next[target] = count > 0
        for spare in range(count, count + np.uint64(3)):
            sources[spare], shares[spare] = 0, 0
        for lane in range(there.shape[1]):
            there[target, lane] = 0
        # Four links a pass, added from left to right: a lane's sum is then the same whichever
        # rows the other lanes have reached.
        for first in range(0, np.int64(count), 4):
            a, b, c, d = sources[first], sources[first + 1], sources[first + 2], sources[first + 3]
            w, x, y, z = shares[first], shares[first + 1], shares[first + 2], shares[first + 3]
            for lane in range(there.shape[1]):
                total = there[target, lane] + w * here[a, lane] + x * here[b, lane]
                there[target, lane] = total + y * here[c, lane] + z * here[d, lane]
    return reached_next


@kernel
def _as_rows(sums: Array, rest: Array, background: Array, block: Array) -> None:
    for first in range(0, len(sums), 64):
        for lane in range(len(block)):
            for candidate in range(np.uint64(first), np.uint64(min(first + 64, len(sums)))):
                score = sums[candidate, lane] + rest[lane] * background[candidate]
                block[lane, candidate] = score if score > 0 else np.nan
