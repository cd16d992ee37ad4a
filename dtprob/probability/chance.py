"""The gain that a split has by chance: its mean over all shuffles of the target."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import comb

from dtprob.errors import DataError, LimitError
from dtprob.exact import Bits, Rational, log2
from dtprob.probability.distribution import Distribution
from dtprob.probability.information import CountTable, information_gain

MAX_SHUFFLED_ROWS = 20_000
"""The exact mean over n rows has up to n terms, of n bits each."""


def whole(counts: Sequence[Rational], user: str) -> list[int]:
    """The counts as integers, for a measure that has no meaning on parts of rows."""
    if any(count.denominator != 1 for count in counts):
        raise DataError(f"{user} needs whole counts; weights or shared missing values gave parts")
    return [count.numerator for count in counts]


@lru_cache(maxsize=64)
def _mean_k_log_k(n: int, marked: int, size: int) -> Bits:
    """The mean of k log2 k, where k of the `marked` rows are among `size` drawn from n.

    This is the hypergeometric law: k has C(marked, k) C(n - marked, size - k) of the draws.
    """
    least, terms = max(0, size + marked - n), []
    draws = comb(marked, least) * comb(n - marked, size - least)
    for k in range(least, min(marked, size) + 1):
        terms.append((k, k * draws))
        draws = draws * ((marked - k) * (size - k)) // ((k + 1) * (n - marked - size + k + 1))
    return Bits.of(terms) / comb(n, size)


def expected_gain(classes: Distribution, sizes: Sequence[Rational]) -> Bits:
    """The mean gain of branches of these sizes. Rows that are in no branch gain nothing.

    >>> expected_gain(Distribution([2, 2]), [2, 2])  # 2 of the 6 shuffles gain one bit
    Bits(1/3)
    """
    counts, drawn = (whole(x, "the expected gain") for x in (classes.weights, sizes))
    if (n := sum(counts)) > MAX_SHUFFLED_ROWS:
        raise LimitError(f"the expected gain takes at most {MAX_SHUFFLED_ROWS:,} rows, not {n:,}")

    def loss(size: int) -> Bits:
        """The mean of size x entropy, over all draws of so many rows."""
        means = (_mean_k_log_k(n, count, size) * k for count, k in Counter(counts).items())
        return log2(size) * size - Bits.sum(means) if size else Bits()

    after = Bits.sum(loss(size) * k for size, k in Counter(drawn).items())
    return (loss(sum(drawn)) - after) * Fraction(1, n)


def adjusted_gain(table: CountTable) -> Bits:
    """The gain, less what branches of the same sizes gain by chance."""
    by_chance = expected_gain(Distribution.pooled(table), [row.total for row in table])
    return information_gain(table) - by_chance
