"""C4.5's search: each feature's best test by gain, then the best feature by gain ratio."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction

from attrs import evolve, frozen

from dtprob.data import Column, Dataset, Kind
from dtprob.exact import Bits, Rational, log2
from dtprob.spec.candidate import Candidate, greatest, least
from dtprob.spec.conventions import heaviest, midpoint, observed
from dtprob.spec.criteria import ENTROPY, pooled, weight
from dtprob.spec.cuts import cuts
from dtprob.spec.id3 import multiway_split, scored
from dtprob.spec.rules import C45Rules
from dtprob.spec.sample import Sample, Tabulation
from dtprob.tree import Threshold

MANY_VALUES = Fraction(3, 10)
"""A feature with this many categories per unit of weight, or more, is many-valued."""

MAX_SCALED_MINIMUM = 25
"""The minimum on each side of a threshold grows with the node, up to this weight."""


@frozen
class C45Search:
    """The rules, with what they need to know about the whole table."""

    rules: C45Rules
    n_classes: int
    unaveraged: frozenset[str]
    """The many-valued features, whose gains stay out of the average."""

    @staticmethod
    def of(data: Dataset, rules: C45Rules) -> C45Search:
        """The search on a table that has no row of weight 0."""
        total = len(data) if data.weight_column is None else sum(data.weights)
        many = frozenset(
            column.name
            for column in data.features
            if column.kind is Kind.CATEGORICAL and len(column.distinct) >= MANY_VALUES * total
        )
        skip = rules.skip_many_valued and len(many) < len(data.features)
        return C45Search(rules, len(data.target.distinct), many if skip else frozenset())

    def side_minimum(self, known: Fraction) -> Rational:
        """The weight that each side of a threshold needs, where `known` is the weight to divide."""
        scaled = known / (10 * self.n_classes)
        if not self.rules.scaled_minimum or scaled <= self.rules.min_leaf:
            return self.rules.min_leaf
        return min(scaled, Fraction(MAX_SCALED_MINIMUM))  # as in J48, even if min_leaf is above it

    def _categorical(self, sample: Sample, seen: Tabulation) -> Candidate | None:
        minimum = sample.scaled(self.rules.min_leaf)
        sizes = [weight(table) for table in seen.tables]
        if sum(size >= minimum for size in sizes) < 2:
            return None
        split = evolve(multiway_split(seen), missing=self._missing(sizes))
        return scored(sample, split, seen.tables)

    def _numeric(self, sample: Sample, seen: Tabulation) -> Candidate | None:
        known = Fraction(sample.total - weight(seen.missing), sample.scale)
        admissible = list(cuts(seen.tables, ENTROPY, sample.scaled(self.side_minimum(known))))
        if not admissible:
            return None
        i = least(admissible)[1][0]
        sides = pooled(seen.tables[:i]), pooled(seen.tables[i:])
        place = observed if self.rules.observed_thresholds else midpoint
        threshold = place(seen.column, seen.keys[i - 1], seen.keys[i])
        split = Threshold(seen.column.name, threshold, self._missing([*map(weight, sides)]))
        best = scored(sample, split, sides)
        if self.rules.cut_penalty:
            penalty = log2(len(admissible)) * Fraction(sample.scale, sample.total)
            best = evolve(best, gain=best.gain - penalty)
        return best if best.gain > 0 else None

    def _missing(self, sizes: Sequence[int]) -> int | None:
        return None if self.rules.fractional_missing else heaviest(sizes)

    def candidates(
        self, sample: Sample, columns: Iterable[Column] | None = None
    ) -> list[Candidate]:
        """Each feature's best admissible test, if it has one. Gains are net of the cut penalty."""
        found = (
            (self._categorical if column.kind is Kind.CATEGORICAL else self._numeric)(
                sample, sample.tabulate(column)
            )
            for column in (sample.data.features if columns is None else columns)
        )
        return [candidate for candidate in found if candidate is not None]

    def average_gain(self, candidates: Sequence[Candidate]) -> Bits | Fraction | None:
        """The mean gain of the candidates that are not many-valued, or None if all are."""
        gains = [c.gain for c in candidates if c.feature not in self.unaveraged]
        return sum(gains, Bits()) / len(gains) if gains else None

    def eligible(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The candidates with a positive gain that pass the average-gain filter."""
        positive = [c for c in candidates if c.gain > 0]
        if not self.rules.average_gain_filter:
            return positive
        average = self.average_gain(candidates)
        if average is None:
            return []
        return [c for c in positive if c.gain >= average - self.rules.filter_slack]

    def choose(self, sample: Sample) -> Candidate | None:
        """The first eligible test of the best score, or None if the node is to be a leaf."""
        if sample.total < sample.scaled(2 * self.rules.min_leaf):
            return None
        best = greatest(self.eligible(self.candidates(sample)), self.rules.criterion)
        return best[0] if best else None
