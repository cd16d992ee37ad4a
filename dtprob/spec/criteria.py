"""What makes one split better than another. To add a built-in criterion, add it to `CRITERIA`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from attrs import evolve, frozen

from dtprob.errors import DataError, unknown
from dtprob.exact import Exact
from dtprob.probability import Distribution, information
from dtprob.probability.information import CountTable, Impurity
from dtprob.spec import shortcuts
from dtprob.spec.user_function import UserFunction


@frozen(repr=False)
class Criterion:
    """How to score a split, and what a leaf predicts.

    >>> import dtprob
    >>> cubic = Criterion.from_impurity("cubic", lambda p: 1 - sum(q**3 for q in p.values()))
    >>> dtprob.best_splits(dtprob.Dataset.from_arrays([[1], [2]], ["a", "b"]), cubic)[0].gain
    Fraction(3, 4)
    """

    name: str
    impurity: Impurity
    statistic: str = "mode"
    """What a leaf predicts: the "mode" of classes, or the "mean" or "median" of numbers."""
    score: Callable[[CountTable], Exact] | None = None
    """If set, this scores a split, and `impurity` serves only for pruning."""
    is_ratio: bool = False
    """Whether features compete by gain over split information."""
    learners: tuple[str, ...] = ("cart", "id3")
    shortcut: shortcuts.Shortcut | None = None
    """A quicker way to the same numbers. Without one, each split is scored afresh."""

    def gain(self, branches: CountTable) -> Exact:
        """What a split into these branches is worth. Greater is better."""
        if self.score:
            return self.score(branches)
        return information.information_gain(branches, self.impurity)

    @property
    def is_numeric(self) -> bool:
        """Whether the target is numbers, not classes."""
        return self.statistic != "mode"

    @property
    def is_usable(self) -> bool:
        """False for a user's criterion in a saved model, which does not hold its function."""
        return not any(
            isinstance(f, UserFunction) and not f.function for f in (self.impurity, self.score)
        )

    @staticmethod
    def from_impurity(
        name: str, impurity: Callable[[Distribution], Any], statistic: str = "mode"
    ) -> Criterion:
        """The criterion whose gain is the fall in `impurity`, which is never negative.

        It may return a number or `Bits`. A float means its shortest decimal, and the tree then has
        "inexact_criterion" in its `approximations`.
        """
        return _users(name, UserFunction(name, impurity), statistic)

    @staticmethod
    def from_score(
        name: str, score: Callable[[CountTable], Any], statistic: str = "mode"
    ) -> Criterion:
        """The criterion whose gain is `score(branches)`, given a `Distribution` for each branch.

        The order of the branches must not matter. A branch's weight is its `total`. Pruning takes
        the error of a node's prediction for its impurity.
        """
        errors = {c.statistic: c.impurity for c in (ERROR, SQUARED_ERROR, ABSOLUTE_ERROR)}
        scorer = UserFunction(name, score, is_impurity=False)
        return _users(name, errors.get(statistic, information.error), statistic, scorer)

    def reporting_floats(self, on_float: Callable[[], object]) -> Criterion:
        """The same criterion, which calls `on_float` whenever a user's function gives a float."""

        def watched(f: Any) -> Any:
            return evolve(f, on_float=on_float) if isinstance(f, UserFunction) else f

        return evolve(self, impurity=watched(self.impurity), score=watched(self.score))

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Criterion {self.name!r}>"


def _users(
    name: str, impurity: Impurity, statistic: str, score: UserFunction | None = None
) -> Criterion:
    if not (isinstance(name, str) and name and name.isprintable()):
        raise DataError(f"a criterion needs a name of printable text, not {name!r}")
    if statistic not in ("mode", "mean", "median"):
        raise unknown("statistic", statistic, ("mode", "mean", "median"))
    learners = ("cart", "id3") if statistic == "mode" else ("cart",)
    return Criterion(name, impurity, statistic, score, learners=learners)


GINI = Criterion("gini", information.gini, learners=("cart",), shortcut=shortcuts.GINI)
ENTROPY = Criterion(
    "entropy", information.entropy, learners=("cart", "id3", "c45"), shortcut=shortcuts.ENTROPY
)
GAIN_RATIO = Criterion(
    "gain_ratio",
    information.entropy,
    is_ratio=True,
    learners=("id3", "c45"),
    shortcut=shortcuts.ENTROPY,
)
SQUARED_ERROR = Criterion(
    "squared_error",
    information.squared_error,
    "mean",
    learners=("cart",),
    shortcut=shortcuts.SQUARED_ERROR,
)
ABSOLUTE_ERROR = Criterion(
    "absolute_error",
    information.absolute_error,
    "median",
    learners=("cart",),
    shortcut=shortcuts.ABSOLUTE_ERROR,
)
ERROR = Criterion("error", information.error, learners=(), shortcut=shortcuts.ERROR)

CRITERIA = {c.name: c for c in (GINI, ENTROPY, GAIN_RATIO, SQUARED_ERROR, ABSOLUTE_ERROR, ERROR)}


def as_criterion(given: str | Criterion) -> Criterion:
    """The criterion itself, or the built-in one of this name."""
    if isinstance(given, Criterion):
        return given
    if not isinstance(given, str) or given not in CRITERIA:
        raise unknown("criterion", given, CRITERIA)
    return CRITERIA[given]


def names_for(*learners: str) -> list[str]:
    """The built-in criteria that any of these learners takes."""
    return [name for name, c in CRITERIA.items() if set(learners) & set(c.learners)]


def checked_for(learner: str, given: str | Criterion) -> str | Criterion:
    """`given`, if the learner takes it. A built-in criterion goes by its name."""
    if isinstance(given, Criterion) and CRITERIA.get(given.name) == given:
        given = given.name
    if not isinstance(given, Criterion):
        if given not in names_for(learner):
            raise unknown("criterion", given, names_for(learner))
    elif learner not in given.learners:
        raise DataError(f"{learner} cannot grow a tree by the criterion {given.name!r}")
    return given
