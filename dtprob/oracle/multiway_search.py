"""Which splits of a node ID3's and C4.5's rules allow."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache, cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import frozen

from dtprob.data import Kind
from dtprob.exact import Bits, Quotient, Rational, log2
from dtprob.oracle.impurity import LOSS, merged, running
from dtprob.oracle.profiles import Profile
from dtprob.oracle.rulings import Cut
from dtprob.oracle.table import Rows

if TYPE_CHECKING:
    from dtprob.oracle.multiway import MultiwayJudge

_entropy = LOSS["entropy"]


class Offer(NamedTuple):
    """A split, the known weight of each branch, and the loss that it saves."""

    cut: Cut
    sizes: tuple[int, ...]
    saved: Bits


class Leeway(NamedTuple):
    """How far apart two scores may be and still count as equal."""

    relative: Rational = 0
    """As a part of the node's impurity."""
    absolute: Rational = 0


EXACT = Leeway()


@frozen
class Field:
    """The splits that may be taken, and the one that sets the bar."""

    legal: list[Offer]
    best: Offer | None
    """None if the node may be a leaf."""
    leaders: dict[int, list[Offer]]
    """Each feature's admissible splits of best gain, net of any penalty."""


@frozen(eq=False, slots=False)
class Survey:
    """Every split of one node."""

    judge: MultiwayJudge
    rows: Rows

    @cached_property
    def offers(self) -> list[list[Offer]]:
        """For each feature, its multiway split or its thresholds from the lowest up."""
        return [self._offers(j) for j in range(len(self.rows.table.columns))]

    def _offers(self, feature: int) -> list[Offer]:
        table, (groups, _) = self.rows.table, self.rows.by_value(feature)
        if len(groups) < 2:
            return []
        tables, sizes = [g.counts for g in groups], tuple(g.weight for g in groups)
        known = _entropy(merged(tables))
        if table.columns[feature].kind is Kind.CATEGORICAL:
            cut = Cut(None, feature, groups=tuple((group.key,) for group in groups))
            return [Offer(cut, sizes, known - Bits.sum(map(_entropy, tables)))]
        lows, highs = list(accumulate(sizes)), list(running("entropy", tables[:0:-1]))
        offers = []
        for i, low in enumerate(running("entropy", tables[:-1])):
            below, above = groups[i].key, groups[i + 1].key
            cut = Cut(None, feature, below, above, barred_by=table.hidden_by(feature, below, above))
            offers.append(Offer(cut, (lows[i], lows[-1] - lows[i]), known - (low + highs[~i])))
        return offers

    def score(self, offer: Offer, leeway: Leeway = EXACT) -> Any:
        """The gain or the gain ratio, plus the leeway."""
        saved, total = offer.saved, self.rows.total
        if leeway.relative:
            saved += _entropy(self.rows.counts) * leeway.relative
        if self.judge.criterion == "entropy":
            return saved / total + leeway.absolute
        # Rows with no value count as one more branch.
        spread = _entropy(dict(enumerate([*offer.sizes, total - sum(offer.sizes)])))
        return Quotient(saved + spread * leeway.absolute, spread)

    def admissible(self, feature: int, rules: Profile, leeway: Leeway) -> list[Offer]:
        """A feature's splits that are large enough, and that the library can see."""
        offers, scale = self.offers[feature], self.rows.scale
        least = self.judge.options.min_leaf
        if offers and offers[0].cut.groups is None and rules.scaled_minimum:
            tenth = Fraction(sum(offers[0].sizes), scale * 10 * self.judge.n_classes)
            least = least if tenth <= least else min(tenth, Fraction(25))
        least = (least * (1 - leeway.relative) - leeway.absolute) * scale
        in_force = {"precision": rules.precision != "exact", "merge_within": rules.merge_within}
        lifted = [None, *(rule for rule, applies in in_force.items() if not applies)]
        return [
            offer
            for offer in offers
            if offer.cut.barred_by in lifted and sum(size >= least for size in offer.sizes) >= 2
        ]

    def _leaders(self, feature: int, rules: Profile, leeway: Leeway, gap: Bits) -> list[Offer]:
        offers = self.admissible(feature, rules, leeway)
        if not offers or offers[0].cut.groups is not None:
            return offers
        top = max(offer.saved for offer in offers)
        bar = top - gap if any(leeway) else top
        penalty = log2(len(offers)) * self.rows.scale if rules.cut_penalty else Bits()
        if not rules.zero_gain_splits and top - penalty <= leeway.absolute * self.rows.total:
            return []
        return [
            offer._replace(saved=offer.saved - penalty)
            for offer in offers
            if offer.saved is bar or offer.saved >= bar
        ]

    @cached_property
    def field(self) -> Callable[[Profile, Leeway], Field]:
        """What some rules allow. With leeway, a close call may go either way."""
        return cache(self._field)

    def _field(self, rules: Profile, leeway: Leeway) -> Field:
        total, min_gain = self.rows.total, self.judge.options.min_gain
        gap = _entropy(self.rows.counts) * leeway.relative + leeway.absolute * total
        found = (self._leaders(j, rules, leeway, gap) for j in range(len(self.offers)))
        leaders = {j: offers for j, offers in enumerate(found) if offers}
        maybe = surely = list(leaders.values())
        if not rules.zero_gain_splits:
            surely = [offers for offers in maybe if offers[0].saved > gap]
            if rules.slack or not leeway.relative:  # else a gain of 0 may have been rounded up
                maybe = [offers for offers in maybe if offers[0].saved > 0]
        if rules.average_gain_filter:
            skipped = self.judge.many_valued if rules.skip_many_valued else frozenset()
            gains = [offers[0].saved for j, offers in leaders.items() if j not in skipped]
            if not gains:
                return Field([], None, leaders)
            bar = Bits.sum(gains) / len(gains) - rules.filter_slack * total
            maybe = [offers for offers in maybe if offers[0].saved >= bar - gap]
            surely = [offers for offers in surely if offers[0].saved >= bar + gap]
        # A feature competes with whichever of its tied thresholds the library took: the worst.
        best = max((min(offers, key=self.score) for offers in surely), key=self.score, default=None)
        needed = min_gain if best is None else max(self.score(best), min_gain)
        if best is not None and min_gain:
            less = Leeway(-leeway.relative, -leeway.absolute)
            best = best if self.score(best, less) >= min_gain else None
        legal = [o for offers in maybe for o in offers if self.score(o, leeway) >= needed]
        return Field(legal, best, leaders)
