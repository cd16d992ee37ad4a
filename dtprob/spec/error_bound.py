"""C4.5's pessimistic estimate of a leaf's errors, compared by certified intervals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

from dtprob.exact import Rational, intervals
from dtprob.exact.intervals import ball
from dtprob.probability import Distribution

if TYPE_CHECKING:
    from flint import arb

Tally: TypeAlias = tuple[Rational, Rational]
"""A leaf's weight n, and the weight e of its training errors."""

_HALF = Fraction(1, 2)


def tally(distribution: Distribution) -> Tally:
    """The weight and errors of a leaf with this distribution."""
    return distribution.total, distribution.total - max(distribution.weights, default=0)


def estimated_errors(n: Rational, e: Rational, confidence: Fraction) -> arb:
    """An interval around n times the upper confidence limit of the error rate.

    With no error, the limit p solves (1 - p)^n = confidence. From one error up it is Wilson's
    score limit with a continuity correction, and never above 1. In between it is linear in e.

    >>> round(float(estimated_errors(6, 0, Fraction(1, 4))) / 6, 3)
    0.206
    """
    if e < 1:
        flawless = ball(n) * (1 - ball(confidence) ** (1 / ball(n)))
        return flawless + ball(e) * (_from_one_error(n, 1, confidence) - flawless)
    return _from_one_error(n, e, confidence)


def _from_one_error(n: Rational, e: Rational, confidence: Fraction) -> arb:
    if e + _HALF >= n:
        return ball(max(n, e))
    z = ball(2 * confidence).erfcinv() * ball(2).sqrt()
    size, corrected = ball(n), ball(e + _HALF)
    spread = z * (ball((e + _HALF) * (n - e - _HALF) / n) + z * z / 4).sqrt()
    return size * (corrected + z * z / 2 + spread) / (size + z * z)


_roughly = lru_cache(maxsize=1 << 16)(estimated_errors)


def _rational_errors(n: Rational, e: Rational, confidence: Fraction) -> Rational | None:
    """The estimate in the cases where it is rational. Intervals could not show those to tie."""
    if e >= 1:
        return max(n, e) if e + _HALF >= n else e + _HALF if confidence == _HALF else None
    root = _rational_power(confidence, 1 / Fraction(n))
    at_one = _rational_errors(n, 1, confidence) if e else 0
    return None if root is None or at_one is None else n * (1 - root) * (1 - e) + e * at_one


def _rational_power(base: Fraction, exponent: Fraction) -> Fraction | None:
    from flint import fmpz

    degree = exponent.denominator
    if degree > base.denominator.bit_length() or exponent > 1 << 12:
        return None
    root = Fraction(*(int(fmpz(part).root(degree)) for part in base.as_integer_ratio()))
    return root**exponent.numerator if root**degree == base else None


def no_worse(
    simpler: Iterable[Tally], other: Iterable[Tally], confidence: Fraction, slack: Rational
) -> bool:
    """Whether the leaves `simpler` have at most `slack` more estimated errors than `other`."""
    difference = Counter(simpler)
    difference.subtract(other)
    terms = {leaf: times for leaf, times in difference.items() if times}
    rough = sum(
        (_roughly(*leaf, confidence) * times for leaf, times in terms.items()), -ball(slack)
    )
    if rough < 0 or rough > 0:
        return bool(rough < 0)
    exact = {leaf: _rational_errors(*leaf, confidence) for leaf in terms}
    known = sum((x * terms[leaf] for leaf, x in exact.items() if x is not None), -slack)
    rest = [leaf for leaf in terms if exact[leaf] is None]
    if not rest:
        return known <= 0

    def enclose() -> arb:
        return sum(
            (estimated_errors(*leaf, confidence) * terms[leaf] for leaf in rest), ball(known)
        )

    return intervals.sign(enclose, limit=1 << 12) < 0
