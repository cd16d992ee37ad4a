"""How sharply a learner sees a node. dtprob's own see exactly; an audit uses a library's view."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, TypeVar, cast

from attrs import frozen

from dtprob.exact import Exact, Loss, Rational
from dtprob.spec.conventions import MAX_EXHAUSTIVE_CATEGORIES
from dtprob.spec.criteria import Criterion
from dtprob.spec.cuts import Cut, leaf_loss
from dtprob.spec.rows import Rows
from dtprob.spec.tabulation import Tabulation, tabulate_all

T = TypeVar("T")

FORBIDDEN = "closed"
"""What bars a split that no reading of the rules allows."""


@frozen
class View:
    """The splits that a learner cannot make, and the scores that it cannot tell apart."""

    tolerance: Rational = 0
    """Gains this close, as a part of the node's impurity or best score, may be taken for equal."""
    slack: Rational = 0
    """ID3 and C4.5: so may scores and weights this close."""
    bar: Callable[[Tabulation, Cut], str | None] = lambda seen, cut: None
    """The name of the rule, if any, that keeps the learner from a cut."""
    max_categories: int = MAX_EXHAUSTIVE_CATEGORIES
    """Every partition of up to this many categories is tried."""

    @property
    def is_blurred(self) -> bool:
        """Whether some scores that differ may be taken for equal."""
        return bool(self.tolerance or self.slack)

    def margin(self, rows: Rows, criterion: Criterion) -> Loss:
        """The `tolerance` at a node, as a loss."""
        if not (self.tolerance and criterion.score):
            return self.tolerance and leaf_loss(rows, criterion, rows.counts) * self.tolerance
        losses = (cut.loss for seen in tabulate_all(rows, criterion) for cut in seen.cuts)
        best: Any = min(losses, default=0)
        return Fraction(max(-round(best, 60), 0)) * self.tolerance


EXACT = View()


def least(
    items: Iterable[T],
    loss: Callable[[T], Exact],
    margin: Loss = 0,
    bar: Callable[[T], str | None] = lambda item: None,
) -> list[T]:
    """In order, the items whose loss is at most `margin` above the least of any that is not barred.

    >>> least(["bb", "a", "c"], len)
    ['a', 'c']
    """
    kept: list[tuple[Exact, T]] = []
    lowest: Exact | None = None
    limit: Exact | None = None
    any_barred, has_margin = False, bool(margin)
    for item in items:
        own = loss(item)
        if (limit is None or own <= limit) and (barred := bar(item)) != FORBIDDEN:
            any_barred |= bool(barred)
            if not barred and (lowest is None or own < lowest):
                lowest, limit = own, own + margin if has_margin else own
                kept = kept if has_margin or any_barred else []
            kept.append((own, item))
    is_settled = limit is None or not (has_margin or any_barred)
    return [item for own, item in kept if is_settled or own is lowest or own <= cast(Exact, limit)]
