"""A finite probability distribution with exact weights."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import accumulate
from typing import Any, Self, cast

from attrs import frozen

from dtprob.errors import DataError
from dtprob.exact import Number, Rational, rational, rational_text
from dtprob.probability.values import Value, as_value, sort_key


@frozen(eq=False, repr=False, init=False)
class Distribution(Mapping[Value, Fraction]):
    """A mapping from outcomes to probabilities, made from counts or any other weights.

    It lists the outcomes of positive weight, in sorted order; any other has probability 0. A plain
    sequence of weights has the outcomes 0, 1, 2, ... Two distributions are equal when their
    probabilities are, whatever their totals.

    >>> d = Distribution({"yes": 2, "no": 1})
    >>> d["yes"], d["maybe"], d.mode, d.total
    (Fraction(2, 3), Fraction(0, 1), 'yes', 3)
    """

    outcomes: tuple[Value, ...]
    weights: tuple[Rational, ...]
    total: Rational

    def __init__(self, weights: Mapping[Any, Number] | Iterable[Number]) -> None:
        if not isinstance(weights, Iterable):
            raise DataError(f"expected a weight for each outcome, not the single value {weights!r}")
        pairs = weights.items() if hasattr(weights, "items") else enumerate(weights)
        exact = [(as_value(key), rational(w, f"the weight of {key!r}")) for key, w in pairs]
        for outcome, weight in exact:
            if weight < 0:
                raise DataError(f"the weight of {outcome!r} is negative")
        if not any(weight for _, weight in exact):
            raise DataError("a distribution needs a positive weight")
        self._fill(*_merged(exact))

    def _fill(self, outcomes: tuple[Value, ...], weights: tuple[Rational, ...]) -> Self:
        object.__setattr__(self, "outcomes", outcomes)
        object.__setattr__(self, "weights", weights)
        object.__setattr__(self, "total", sum(weights))
        return self

    @staticmethod
    def unchecked(outcomes: tuple[Value, ...], weights: tuple[Rational, ...]) -> Distribution:
        """From distinct outcomes in sorted order and their positive weights, taken on trust."""
        return object.__new__(Distribution)._fill(outcomes, weights)

    @staticmethod
    def pooled(parts: Iterable[Distribution]) -> Distribution:
        """The distribution whose weights are the sums of those of `parts`."""
        return Distribution.unchecked(*_merged(pair for part in parts for pair in part.counts()))

    def scaled(self, factor: Rational) -> Distribution:
        """The same probabilities, with every weight multiplied by a positive `factor`."""
        return Distribution.unchecked(self.outcomes, tuple(w * factor for w in self.weights))

    def counts(self) -> Iterator[tuple[Value, Rational]]:
        """Each outcome with its weight."""
        return zip(self.outcomes, self.weights, strict=True)

    def __getitem__(self, outcome: object) -> Fraction:
        value = as_value(outcome)
        at = bisect_left(self.outcomes, sort_key(value), key=sort_key)
        found = self.outcomes[at : at + 1] == (value,)
        return Fraction(self.weights[at] if found else 0, self.total)

    def __contains__(self, outcome: object) -> bool:
        return self[outcome] > 0

    def values(self) -> list[Fraction]:  # type: ignore[override]
        """The probabilities."""
        return [Fraction(weight, self.total) for weight in self.weights]

    def __iter__(self) -> Iterator[Value]:
        return iter(self.outcomes)

    def __len__(self) -> int:
        return len(self.outcomes)

    def __hash__(self) -> int:
        return hash(tuple(self.items()))

    def __repr__(self) -> str:
        def text(w: Rational) -> str:
            return rational_text(w) if w.denominator == 1 else repr(rational_text(w))

        return f"Distribution({{{', '.join(f'{y!r}: {text(w)}' for y, w in self.counts())}}})"

    @property
    def mode(self) -> Value:
        """The likeliest outcome; among equals, the first in sorted order."""
        return self.outcomes[self.weights.index(max(self.weights))]

    @property
    def numbers(self) -> tuple[Rational, ...]:
        """The outcomes, which must all be numbers."""
        if isinstance(self.outcomes[-1], str):
            raise DataError(f"the outcome {self.outcomes[-1]!r} is not a number")
        return cast(tuple[Rational, ...], self.outcomes)

    @property
    def mean(self) -> Fraction:
        """The weighted mean of numeric outcomes."""
        weighted = sum(y * w for y, w in zip(self.numbers, self.weights, strict=True))
        return Fraction(weighted, self.total)

    @property
    def median(self) -> Fraction:
        """The weighted median; halfway between two outcomes when the weight divides evenly."""
        below = [2 * weight for weight in accumulate(self.weights)]
        low = bisect_left(below, self.total)
        high = low + (below[low] == self.total)
        return Fraction(self.numbers[low] + self.numbers[high], 2)


def _merged(
    pairs: Iterable[tuple[Value, Rational]],
) -> tuple[tuple[Value, ...], tuple[Rational, ...]]:
    totals: dict[Value, Rational] = {}
    for outcome, weight in pairs:
        if weight:
            totals[outcome] = totals.get(outcome, 0) + weight
    outcomes = tuple(sorted(totals, key=sort_key))
    return outcomes, tuple(totals[outcome] for outcome in outcomes)
