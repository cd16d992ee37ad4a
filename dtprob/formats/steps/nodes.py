"""What the accounts of all learners share: a node's rows, its impurity, and a split's working."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from fractions import Fraction

from attrs import frozen

from dtprob.exact import Bits
from dtprob.formats.steps.document import Paragraph
from dtprob.formats.steps.figures import MAX_LISTED, equation, fraction, listed, share, summary
from dtprob.model import Tree
from dtprob.probability import Distribution, information
from dtprob.spec.criteria import Counts, Loss
from dtprob.spec.sample import Sample
from dtprob.tree import Branch, Categories, Condition, Node, Split
from dtprob.tree.cells import branch_conditions, brief, conjunction, narrowed
from dtprob.tree.features import quoted

IMPURITIES: dict[str, tuple[str, Callable[[Distribution], Loss]]] = {
    "entropy": ("H", information.entropy),
    "gain_ratio": ("H", information.entropy),
    "gini": ("Gini", information.gini),
    "error": ("error", information.error),
    "squared_error": ("MSE", information.squared_error),
    "absolute_error": ("MAE", information.absolute_error),
}
"""For each criterion, the symbol and measure of its impurity."""


@frozen
class Place:
    """The conditions that lead to a node, one for each feature."""

    conditions: dict[str, Condition]
    depth: int = 0

    def __str__(self) -> str:
        return conjunction(self.conditions.values()) or "the root"

    def below(self, tree: Tree, split: Split) -> list[Place]:
        """The places of a split's branches."""
        tests = branch_conditions(split, tree.feature(split.feature))
        return [Place(narrowed(self.conditions, test), self.depth + 1) for test in tests]


def visits(
    tree: Tree, root: Node, sample: Sample, stop_at: Container[int] = ()
) -> Iterator[tuple[Node, Place, Sample]]:
    """Each node with its place and its rows, but none below a node whose id is in `stop_at`."""
    stack = [(root, Place({}), sample)]
    while stack:
        node, place, rows = visit = stack.pop()
        yield visit
        if isinstance(node, Branch) and id(node) not in stop_at:
            below = node.children, place.below(tree, node.split), rows.partition(node.split)
            stack += reversed(list(zip(*below, strict=True)))


def split_name(tree: Tree, split: Split) -> str:
    """A split by its first branch or, if it has a branch for each value, by its feature."""
    multiway = tree.algorithm.name in ("id3", "c45") or split.n_branches > 2
    if multiway and isinstance(split, Categories):
        return quoted(split.feature)
    return str(branch_conditions(split, tree.feature(split.feature))[0])


def prediction(tree: Tree, d: Distribution) -> str:
    """What a leaf predicts, with any tie among classes."""
    if not tree.is_classifier:
        return f"It predicts the {tree.statistic}, {brief(getattr(d, tree.statistic))}."
    most = max(d.weights)
    tied = [quoted(y) for y, w in d.counts() if w == most]
    tie = f", the first in sorted order of the tied classes {listed(tied)}" * (len(tied) > 1)
    return f"It predicts {quoted(d.mode)}{tie}."


def impurity(tree: Tree, d: Distribution, name: str = "D") -> str:
    """The equation for the impurity of some rows."""
    symbol, measure = IMPURITIES[tree.criterion]
    shares = [share(w, d.total) for w in d.weights] if 1 < len(d) <= MAX_LISTED else []
    working = ""
    if shares and symbol == "H":
        working = "-" + " - ".join(f"{p}*log2({p})" for p in shares)
    elif shares and symbol == "Gini":
        working = "1 - " + " - ".join(f"({p})^2" for p in shares)
    return equation(f"{symbol}({name})", measure(d), working)


def opening(tree: Tree, d: Distribution) -> Paragraph:
    """A node's counts and, unless it is pure, its impurity."""
    counts = summary(d, tree.statistic)
    text = f"D has n = {brief(d.total)} ({counts})." if tree.is_classifier else f"D has {counts}."
    return Paragraph(text, [impurity(tree, d)] if len(d) > 1 else [])


@frozen
class Division:
    """A split at a node. ID3 and C4.5 score known values only, and `shared` weighs the rest."""

    tree: Tree
    split: Split
    branches: Sequence[Distribution]
    shared: Fraction

    @staticmethod
    def of(tree: Tree, sample: Sample, split: Split) -> Division:
        """Count the rows of each branch."""
        tables: list[Counts] = [{} for _ in range(split.n_branches)]
        shared = 0
        known_only = tree.algorithm.name in ("id3", "c45")
        keys = sample.data.column(split.feature).keys[sample.rows].tolist()
        rows = zip(keys, sample.routes(split), sample.targets, sample.weights, strict=True)
        for key, route, y, w in rows:
            if known_only and key != key:
                shared += w
            else:
                tables[route][y] = tables[route].get(y, 0) + w
        branches = [sample.distribution(table) for table in tables]
        return Division(tree, split, branches, Fraction(shared, sample.scale))

    @property
    def known(self) -> Distribution:
        """The rows that have a branch of their own."""
        return Distribution.pooled(self.branches)

    @property
    def impurity(self) -> Loss:
        """The branches' impurities, averaged by weight."""
        measure, total = IMPURITIES[self.tree.criterion][1], sum(d.total for d in self.branches)
        parts: list[Loss] = [measure(d) * Fraction(d.total, total) for d in self.branches]
        return Bits.sum(parts) if isinstance(parts[0], Bits) else sum(parts)

    def counts(self) -> str:
        """Each branch's test and counts."""
        tests = branch_conditions(self.split, self.tree.feature(self.split.feature))
        parts = [
            f"{test} ({summary(d, self.tree.statistic)})"
            for test, d in zip(tests, self.branches, strict=True)
        ]
        missing = f"; missing (n = {brief(self.shared)})" * bool(self.shared)
        return f"A: {listed(parts, '; ')}{missing}."

    def working(self, rows: str = "D") -> str:
        """The equation for the impurity after the split."""
        symbol, measure = IMPURITIES[self.tree.criterion]
        total = sum(d.total for d in self.branches)

        def term(d: Distribution) -> str:
            if symbol == "H":
                return (
                    f"H({', '.join(share(w, d.total) for w in d.weights)})" if len(d) > 1 else "0"
                )
            return fraction(measure(d))

        few = self.branches if len(self.branches) <= MAX_LISTED else []
        working = " + ".join(f"{share(d.total, total)}*{term(d)}" for d in few)
        return equation(f"{symbol}({rows}|A)", self.impurity, working)


def choice(tree: Tree, best: Sequence[Split], score: str) -> str:
    """The sentence that names the chosen split, and any that tie with it."""
    first, *others = (split_name(tree, split) for split in best)
    if not others:
        return f"Split on {first}, which has the highest {score}."
    return (
        f"Split on {first}. It ties exactly for the highest {score} with {listed(others, '; ')}, "
        "and the first in order is taken."
    )


def remark(split: Split, best: Sequence[Split], chosen: bool) -> str:
    """A table's word on one split, given the best ones and whether the node takes the first."""
    if split not in best:
        return ""
    return "tied" if split != best[0] else "chosen" if chosen else "best"
