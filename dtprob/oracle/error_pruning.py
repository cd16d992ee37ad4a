"""C4.5's collapsing and error-based pruning, carried out on a tree that the audit grew."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from attrs import evolve, frozen

from dtprob.exact import Rational
from dtprob.exact.intervals import ball
from dtprob.oracle.fitted import Question
from dtprob.oracle.impurity import LOSS
from dtprob.oracle.judge import Judge
from dtprob.oracle.replay import divide
from dtprob.oracle.rulings import OPTIMAL, FaultKind, Ruling, fault
from dtprob.oracle.table import Rows
from dtprob.probability import sort_key
from dtprob.recursion import Recursive

PRECISION = 256
"""Estimates of errors that agree to about this many bits count as equal."""


@frozen(eq=False, repr=False)
class Grown:
    """A node of the audit's own tree, with the ruling that its split or stop had when it grew."""

    rows: Rows
    ruling: Ruling
    question: Question | None = None
    children: Sequence[Grown] = ()

    def leaves(self) -> Iterator[Rows]:
        """The rows of each leaf that has any."""
        stack = [self]
        while stack:
            stack += (node := stack.pop()).children
            if not node.children and len(node.rows):
                yield node.rows


def errors(rows: Rows) -> Fraction:
    """The weight that a leaf of these rows gets wrong."""
    return Fraction(LOSS["error"](rows.counts), rows.scale) if len(rows) else Fraction(0)


def collapsed(judge: Judge, node: Grown) -> Recursive[tuple[Grown, Fraction]]:
    """The tree without the subtrees that lower no errors, and its errors as it was grown."""
    children, grown = [], Fraction(0)
    for child in node.children:
        kept, wrong = yield collapsed(judge, child)
        children.append(kept)
        grown += wrong
    if not children:
        return node, errors(node.rows)
    if errors(node.rows) - grown > judge.profile.collapse_slack:
        return evolve(node, children=children), grown
    if judge.profile.reference or judge.options.confidence:
        return Grown(node.rows, OPTIMAL), grown
    found, expected = "a leaf", "a subtree, though it lowers no errors"
    return Grown(node.rows, fault(FaultKind.EARLY_STOP, found, expected, None, "collapse")), grown


@lru_cache(maxsize=1 << 14)
def pessimistic(n: Fraction, wrong: Fraction, confidence: Rational) -> Any:
    """An interval around C4.5's estimate of the errors of a leaf, at the working precision.

    With no error it is n (1 - confidence^(1/n)). From one error up it is n times the larger root
    p of (p - f)^2 = z^2 p (1 - p) / n, where f = (wrong + 1/2) / n. In between it is linear.
    """
    if wrong == 0:
        return ball(n) * -(ball(confidence).log() / ball(n)).expm1()
    if wrong < 1:
        ends = (pessimistic(n, Fraction(e), confidence) for e in (0, 1))
        return sum(end * ball(part) for end, part in zip(ends, (1 - wrong, wrong), strict=True))
    if (rate := (wrong + Fraction(1, 2)) / n) >= 1:
        return ball(max(n, wrong))
    k = 2 * ball(1 - 2 * confidence).erfinv() ** 2 / ball(n)
    root = (k * (k + 4 * ball(rate * (1 - rate)))).sqrt()
    return ball(n) * (2 * ball(rate) + k + root) / (2 + 2 * k)


def pruned(judge: Judge, node: Grown) -> Recursive[Grown]:
    """From the leaves up, the best of a leaf, the heaviest branch raised, and the subtree."""
    if not node.children:
        return node
    children = []
    for child in node.children:
        children.append((yield pruned(judge, child)))
    leaf, subtree = Grown(node.rows, OPTIMAL), evolve(node, children=children)
    if not judge.options.subtree_raising:
        return leaf if _no_worse(judge, leaf, subtree) else subtree
    most = max(child.rows.weight for child in children) - judge.profile.slack
    raised = yield _refilled([c for c in children if c.rows.weight >= most][-1], node.rows)
    if _no_worse(judge, leaf, subtree) and _no_worse(judge, leaf, raised):
        return leaf
    return (yield pruned(judge, raised)) if _no_worse(judge, raised, subtree) else subtree


def _no_worse(judge: Judge, simpler: Grown, other: Grown) -> bool:
    import flint

    confidence, profile = judge.options.confidence, judge.profile
    with flint.ctx.workprec(PRECISION):
        one, two = (
            sum(pessimistic(rows.weight, errors(rows), confidence) for rows in tree.leaves())
            for tree in (simpler, other)
        )
        return not one - two > ball(profile.prune_slack + profile.slack)


def _refilled(node: Grown, rows: Rows) -> Recursive[Grown]:
    """The same tests on more rows. A category that is new to a test gets a leaf."""
    question, below = node.question, list[Grown | None](node.children)
    if question is None:
        return Grown(rows, node.ruling if len(node.rows) else OPTIMAL)
    if question.groups is not None:
        feature = rows.table.position(question.feature)
        column, find = rows.table.columns[feature], rows.table.category_of(feature)
        named = {find(label) for group in question.groups for label in group}
        values = map(column.value, column.take(rows.index).distinct.tolist())
        if new := [(value,) for value in values if find(value) not in named]:
            groups, below = [*question.groups, *new], below + [None] * len(new)
            order = sorted(range(len(groups)), key=lambda i: sort_key(groups[i][0]))  # type: ignore[arg-type]
            missing = question.missing
            missing = order.index(missing) if isinstance(missing, int) else missing
            question = evolve(question, groups=tuple(groups[i] for i in order), missing=missing)
            below = [below[i] for i in order]
    children = []
    for child, part in zip(below, divide(rows, question), strict=True):
        children.append(Grown(part, OPTIMAL) if child is None else (yield _refilled(child, part)))
    return Grown(rows, node.ruling, question, children)
