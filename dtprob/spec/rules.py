"""Each algorithm's rules, as frozen data. A tree carries the rules that made it."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from fractions import Fraction
from typing import Any, ClassVar, TypeAlias

from attrs import Attribute, Converter, field, frozen

from dtprob.errors import DataError, checked_name
from dtprob.exact import Bits, Exact, Number, Quotient, Rational, rational
from dtprob.spec.criteria import Criterion, checked_for


def non_negative(x: Number | Exact, what: str) -> Exact:
    """`x` as an exact number, which must not be negative."""
    exact = x if isinstance(x, (Bits, Quotient)) else Fraction(rational(x, what))
    if exact < 0:
        raise DataError(f"{what} must not be negative, but is {x}")
    return exact


def _field(default: object, convert: Callable[[Any, str], object]) -> Any:
    """A field whose value goes through `convert`, with the field's name for any message."""

    def named(value: object, attribute: Attribute[Any]) -> object:
        return convert(value, attribute.name)

    return field(default=default, converter=Converter(named, takes_field=True))


def _amount(x: Number, name: str) -> Fraction:
    return Fraction(rational(non_negative(x, name), name))


def _depth(depth: object, name: str) -> int | None:
    if depth is None:
        return None
    if isinstance(depth, bool) or not isinstance(depth, numbers.Integral) or int(depth) < 0:
        raise DataError(f"{name} must be a whole number from 0 up, or None, not {depth!r}")
    return int(depth)


def _switch(value: object, name: str) -> bool:
    if value not in (True, False):
        raise DataError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _criterion(learner: str, default: str) -> Any:
    return _field(default, lambda given, _: checked_for(learner, given))


def one_of(*choices: str) -> Any:
    """A field that takes one of these words, and by default the first."""
    return _field(choices[0], lambda word, name: checked_name(name, word, choices))


@frozen(kw_only=True)
class ID3Rules:
    """ID3: one branch for each value of the feature with the best score."""

    name: ClassVar[str] = "id3"
    criterion: str | Criterion = _criterion("id3", "entropy")
    max_depth: int | None = _field(None, _depth)
    min_gain: Exact = _field(0, non_negative)
    """A node whose best score is strictly below this is a leaf."""


@frozen(kw_only=True)
class CARTRules:
    """CART: the two-way split that lowers impurity most."""

    name: ClassVar[str] = "cart"
    criterion: str | Criterion = _criterion("cart", "gini")
    max_depth: int | None = _field(None, _depth)
    min_split: Rational = _field(0, _amount)
    """A node of less weight is a leaf."""
    min_leaf: Rational = _field(0, _amount)
    """A split must leave at least this weight on each side."""
    min_gain: Exact = _field(0, non_negative)
    """A node whose impurity would fall by strictly less than this is a leaf."""


@frozen(kw_only=True)
class C45Rules:
    """C4.5 Release 8, as Weka's J48 runs it. Every rule can be switched off on its own.

    >>> C45Rules(cut_penalty=False).confidence
    Fraction(1, 4)
    """

    name: ClassVar[str] = "c45"
    criterion: str | Criterion = _criterion("c45", "gain_ratio")
    """What picks the feature. Gain always picks a feature's threshold."""
    max_depth: int | None = _field(None, _depth)
    min_leaf: Rational = _field(2, _amount)
    """At least two branches need this much known weight."""
    scaled_minimum: bool = _field(True, _switch)
    """Each side of a threshold also needs min(25, known weight / (10 x classes))."""
    cut_penalty: bool = _field(True, _switch)
    """A threshold's gain pays log2(admissible cuts) / weight, and must stay positive."""
    observed_thresholds: bool = _field(True, _switch)
    """A threshold is the table's largest value not above the midpoint, not the midpoint."""
    average_gain_filter: bool = _field(True, _switch)
    """Only features with at least the average gain compete."""
    filter_slack: Rational = _field(Fraction(1, 1000), _amount)
    """How far below the average a gain may be."""
    skip_many_valued: bool = _field(True, _switch)
    """Features with 0.3 x total weight or more categories stay out of the average."""
    fractional_missing: bool = _field(True, _switch)
    """A missing value goes down every branch in part. If off, it follows the heaviest."""
    collapse: bool = _field(True, _switch)
    """A subtree that does not lower the training errors becomes a leaf, pruned or not."""
    collapse_slack: Rational = _field(Fraction(1, 1000), _amount)
    """A subtree must lower the errors by more than this."""
    prune: bool = _field(True, _switch)
    """Error-based pruning."""
    confidence: Rational = _field(Fraction(1, 4), _amount)
    """The tail probability of the error bound, in (0, 1/2]. Less prunes more."""
    subtree_raising: bool = _field(True, _switch)
    """Pruning may replace a node by its heaviest branch."""
    prune_slack: Rational = _field(Fraction(1, 10), _amount)
    """The simpler tree wins unless its estimated errors are higher by more than this."""

    def __attrs_post_init__(self) -> None:
        if not 0 < self.confidence <= Fraction(1, 2):
            raise DataError(f"confidence must be above 0 and at most 0.5, not {self.confidence}")


@frozen(kw_only=True)
class OptimalRules:
    """The tree of least loss + alpha x leaves within a depth."""

    name: ClassVar[str] = "optimal"
    loss: str = one_of("error", "log_loss")
    splits: str = one_of("cart", "id3")
    """Whose splits the search may use."""
    max_depth: int | None = _field(3, _depth)
    alpha: Rational = _field(0, _amount)

    @property
    def criterion(self) -> str:
        """The loss, by its name as an impurity."""
        return "error" if self.loss == "error" else "entropy"


GreedyRules: TypeAlias = ID3Rules | CARTRules | C45Rules
Algorithm: TypeAlias = GreedyRules | OptimalRules


@frozen(kw_only=True)
class Pruned:
    """A record that a tree was pruned after it was grown."""

    method: str = one_of("cost_complexity", "reduced_error")
    loss: str = one_of("impurity", "error", "log_loss")
    alpha: Exact = _field(0, non_negative)
