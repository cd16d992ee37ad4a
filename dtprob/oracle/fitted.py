"""What a library claims: a fitted tree in neutral terms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from attrs import field, frozen

from dtprob.data import Dataset
from dtprob.exact import Rational
from dtprob.oracle.profiles import Profile
from dtprob.oracle.verdicts import FaultKind
from dtprob.probability import Value

Amount: TypeAlias = float | Rational
Label: TypeAlias = float | Value

SHARE = "share"
"""A missing value goes down every branch in part."""

STAY = "stay"
"""A missing value goes no further."""

OPPOSITE = {"<=": ">", "<": ">=", ">": "<=", ">=": "<"}


@frozen
class Question:
    """A node's test. `feature` is a column's name or position.

    With a `threshold`, rows for which `x operator threshold` holds take branch 0. With `groups`,
    branch i takes the categories in `groups[i]`. With neither, any value takes branch 0. A row
    that this leaves open tries each of the `surrogates`, and then goes where `missing` says:
    down one branch, down all ("share"), or no further ("stay").
    """

    feature: str | int
    threshold: Amount | None = None
    operator: str = "<="
    groups: tuple[tuple[Label, ...], ...] | None = None
    missing: int | str | None = None
    surrogates: tuple[Question, ...] = ()

    @property
    def n_branches(self) -> int:
        """How many branches it has."""
        return 2 if self.groups is None else len(self.groups)

    @property
    def swapped(self) -> Question:
        """The bare two-way test, with its branches in the other order."""
        if self.groups is not None:
            return Question(self.feature, groups=self.groups[::-1])
        return Question(self.feature, self.threshold, OPPOSITE[self.operator])


@frozen
class Claim:
    """One node, with whatever the library records about it. What is None is not checked."""

    question: Question | None = None
    children: tuple[int, ...] = ()
    prediction: Label | None = None
    rows: int | None = None
    weight: Amount | None = None
    counts: Mapping[Label, Amount] | None = None
    probabilities: Mapping[Label, Amount] | None = None
    impurity: Amount | None = None
    figures: Mapping[str, Sequence[Amount]] = field(factory=dict, hash=False)
    """The library's other numbers, by its names for them."""


@frozen
class Discrepancy:
    """A fault that an adapter saw in the library's model, and that the nodes do not show."""

    node: int
    kind: FaultKind
    found: str
    expected: str
    row: int | None = None
    """A training row that shows it."""
    harmless: bool = False


@frozen(kw_only=True, repr=False)
class Fitted:
    """A tree from any library. Node 0 is the root.

    >>> Fitted(nodes=(Claim(prediction="a"),))
    <Fitted tree of 1 nodes>
    """

    nodes: Sequence[Claim]
    """What the library records at each node."""
    profile: Profile | None = None
    """The library's rules; by default, the textbook's CART."""
    library: str | None = None
    """The library and version that made the tree."""
    options: Mapping[str, Any] = field(factory=dict)
    """The fields of `Options` that differ from the profile's defaults."""
    features: tuple[str, ...] | int | None = None
    """The names of the features, or just their number. By default, all of the table's."""
    categorical: Mapping[str, Sequence[Label]] | None = None
    """The features taken as categories, with any declared values. By default, as in the table."""
    ordered: Mapping[str, Sequence[Label]] = field(factory=dict)
    """Those of them that were split in an order, each with its levels from the lowest."""
    units: Mapping[str, Amount] = field(factory=dict)
    """For each feature of dates, the seconds in the library's unit."""
    columns: Mapping[str, Sequence[Label | None]] = field(factory=dict)
    """The cells of each feature that the library worked out itself, such as log(x)."""
    target: Sequence[Label | None] | None = None
    """Likewise."""
    classes: tuple[Label, ...] | None = None
    """The classes that the library knew of, in its order."""
    weights: Sequence[Amount] | None = None
    """Each row's weight, if the library changed it, as class weights and bootstraps do."""
    derived: bool = False
    """Whether dtprob worked out `weights` and `features` from the model's settings."""
    candidates: Mapping[str | int, Sequence[Amount]] = field(factory=dict)
    """For each feature that the library binned, the only thresholds that it may use."""
    drops_blank_rows: bool = False
    """Whether the library left out the rows in which every feature is missing."""
    drops_incomplete_rows: bool = False
    """Whether it left out those in which any is."""
    left_out: Sequence[int] = ()
    """Any other rows that it left out."""
    unlabelled: Sequence[Mapping[str, Amount]] = ()
    """The numeric features of each row that had no target. J48 lets such rows count."""
    predictions: Sequence[Label | None] | None = None
    """What the library's own predict gives for each training row."""
    leaves: Sequence[int] | None = None
    """The node at which the library's own lookup puts each training row."""
    discrepancies: tuple[Discrepancy, ...] = ()
    """Those of a whole forest are at the root of its first tree."""
    grown: tuple[Claim, ...] | None = None
    """The tree before pruning. It is not trusted: it only tells which legal tie was taken."""
    unsupported: str | None = None
    """Why the choice of splits cannot be judged, if it cannot."""
    doubts: Mapping[FaultKind, str] = field(factory=dict)
    """For some kinds of fault in growth, why they cannot be told from a right choice."""
    outputs: tuple[tuple[Dataset, Fitted], ...] = ()
    """With several targets: for each, its table, and this tree with that target's values."""
    trusted: tuple[str, ...] = ()
    """What the model holds or does that nothing checks."""

    def __repr__(self) -> str:
        source = f" from {self.library}" if self.library else ""
        return f"<Fitted tree of {len(self.nodes)} nodes{source}>"


def preorder(nodes: Sequence[Claim], root: int = 0) -> list[int]:
    """The numbers of a node and all below it, each before its children."""
    order, stack = [], [root]
    while stack:
        order.append(i := stack.pop())
        stack += nodes[i].children[::-1]
    return order
