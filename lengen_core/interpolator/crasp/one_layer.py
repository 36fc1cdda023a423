"""C-RASP¹ as an encoding system, with the precision T = max(|a|, |b|, |d|) as complexity.

A program sees only the length n and the number of ones m, and accepts above a line. So a sample
comes down to two points for each length: the highest rejected and the lowest accepted.
"""

import math
from collections.abc import Iterator

import numpy as np

from lengen_core.crasp import OneLayer
from lengen_core.crasp.classes.one_layer import MAX_SEARCH, Integers, hardest_pair, separating_lines
from lengen_core.deadlines import TIMEOUT, deadline_after, expired, paced
from lengen_core.errors import InputError
from lengen_core.interpolator.crasp.samples import Paths
from lengen_core.interpolator.system import EncodingSystem, Interpolation, LengthComplexity
from lengen_core.languages.alphabets import Comparison
from lengen_core.languages.formats.text import quote
from lengen_core.languages.sample import Sample

MAX_ENUMERATED = 64
"""The largest precision whose functions are all listed."""


class OneLayerSystem(EncodingSystem[OneLayer]):
    """The programs 1[a·ps(x)_n − b·n − d > 0] with a > 0."""

    min_length = 1

    def programs(self, complexity: int) -> Iterator[OneLayer]:
        """The programs of exactly this precision, small parameters first."""
        nothing = np.zeros((0, 2), np.int64)
        yield from separating_lines(nothing, nothing, complexity)

    def distinguish(self, first: OneLayer, second: OneLayer) -> Comparison:
        """Decided, by comparing thresholds up to length 2T."""
        return Comparison.decided(first.shortest_witness(second))

    def interpolate(
        self, sample: Sample, timeout: float | None = TIMEOUT
    ) -> Interpolation[OneLayer]:
        """A line of least precision between the rejected and the accepted words."""
        paths = Paths.of(sample)
        rejected, accepted = [], []
        for n, nodes in paced(enumerate(paths.levels, 1)):
            no = np.where(paths.labels[nodes] == 0, paths.ones[nodes], -1)
            yes = np.where(paths.labels[nodes] == 1, paths.ones[nodes], n + 1)
            if no.max() >= yes.min():
                good, bad = (paths.word(nodes.start + int(i)) for i in (yes.argmin(), no.argmax()))
                raise InputError(
                    f"no C-RASP¹ program accepts {quote(good)} and rejects {quote(bad)}, "
                    "which has the same length and at least as many ones"
                )
            rejected += [(n, no.max())] if no.max() >= 0 else []
            accepted += [(n, yes.min())] if yes.min() <= n else []
        below, above = (np.array(side, np.int64).reshape(-1, 2) for side in (rejected, accepted))
        return self._between(below, above, deadline_after(timeout))

    def interpolate_complete(
        self, target: OneLayer, length: int, timeout: float | None = TIMEOUT
    ) -> Interpolation[OneLayer]:
        """What `interpolate` returns on D_N(target), without listing its 2^(N+1) words."""
        return self._between(*target.frontier(length), deadline_after(timeout))

    def _between(
        self, below: Integers, above: Integers, deadline: float
    ) -> Interpolation[OneLayer]:
        for precision in range(1, MAX_SEARCH + 1):
            if lines := separating_lines(below, above, precision):
                best = lines[0]
                for rival in lines[1:]:
                    if (query := best.shortest_witness(rival)) is not None:
                        return Interpolation(best, precision, True, precision, False, rival, query)
                return Interpolation(best, precision, True, precision, unique=True)
            if expired(deadline):
                break
        return Interpolation(None, None, False, precision + 1)

    def length_complexity(
        self, complexity: int, timeout: float | None = TIMEOUT
    ) -> LengthComplexity[OneLayer]:
        """N(T), by sorting all programs by their thresholds at one length after another.

        This does not assume the theorem N(T) = 2T, so it checks it. Past `MAX_ENUMERATED` or the
        timeout, the length is the theorem's and only the number of functions is a lower bound.
        """
        if complexity < 1:
            raise InputError(f"the complexity must be at least 1, not {complexity}")
        deadline, pair = deadline_after(timeout), hardest_pair(complexity)
        t = min(complexity, MAX_ENUMERATED)
        lines = np.mgrid[1 : t + 1, -t : t + 1, -t : t + 1].reshape(3, -1)
        a, b, d = lines[:, np.gcd(lines[0], lines[1]) == 1]
        # A line that leaves the triangle has done so by n = T + 1. The others all differ somewhere.
        stays = ((b > 0) | ((b == 0) & (d >= 0))) & ((b < a) | ((b == a) & (d < 0)))
        classes, functions, n, last = np.zeros(len(a), np.int64), 1, 0, 0
        while t == complexity and (n <= t or stays.any()) and not expired(deadline):
            n += 1
            before = len(np.unique(classes))
            keys = classes * (n + 2) + np.clip((b * n + d) // a, -1, n) + 1
            _, classes, sizes = np.unique(keys, return_inverse=True, return_counts=True)
            functions, last = functions + len(sizes) - before, n if len(sizes) > before else last
            shared = sizes[classes] > 1
            a, b, d, stays, classes = (column[shared] for column in (a, b, d, stays, classes))
        witness = pair[0].shortest_witness(pair[1])
        if n <= t or stays.any():
            slopes = sum(math.gcd(p, q) == 1 for q in range(2, t + 1) for p in range(1, q))
            known = max(functions, slopes * (2 * complexity + 1))
            return LengthComplexity(2 * complexity, known, False, pair, witness)
        return LengthComplexity(last, functions, True, pair, witness)
