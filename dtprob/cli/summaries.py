"""What the commands say about a table and a tree."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, Context
from fractions import Fraction

import numpy as np

from dtprob.data import Column, Dataset, Kind
from dtprob.data.dates import TEXT_OF
from dtprob.data.scanned import Scanned, outline
from dtprob.exact import Bits, Exact, Quotient, Rational, rational_text
from dtprob.formats.text import counted
from dtprob.model import Tree
from dtprob.model.ends import ends
from dtprob.spec.learner import Approximation
from dtprob.spec.rules import C45Rules, CARTRules, options_in_use
from dtprob.tree import Branch, Leaf
from dtprob.tree.cells import brief
from dtprob.tree.features import quoted

MAX_NAMES = 30
MIN_ID_ROWS = 8
"""In fewer rows, a column without repeats is no sign of anything."""

_APPROXIMATIONS = {
    Approximation.ROUNDED_SHARES: "shares of missing values were rounded, keeping 128 bits",
    Approximation.CANDIDATE_SUBSETS: "a feature had too many categories to try every partition",
    Approximation.UNFINISHED_SEARCH: "the search reached its budget, so a cheaper tree may exist",
    Approximation.INEXACT_CRITERION: "the criterion gave floats, each read as its shortest decimal",
}


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMES:,} more" * (len(names) > MAX_NAMES)
    return ", ".join(map(quoted, names[:MAX_NAMES])) + more


def looks_like_id(column: Column) -> bool:
    """Whether each row has its own value, and those are text or a near-unbroken run of integers."""
    keys = column.distinct
    if len(keys) < max(MIN_ID_ROWS, len(column)) or column.kind in TEXT_OF:
        return False
    if column.kind is Kind.CATEGORICAL:
        return True
    whole = (
        bool((keys == np.floor(keys)).all())
        if column.levels is None
        else all(column.number(key).denominator == 1 for key in keys.tolist())
    )
    return whole and column.number(keys[-1]) - column.number(keys[0]) < 2 * len(keys)


def table_notes(table: Dataset | Scanned, classes: bool) -> Iterator[str]:
    """What was taken as the target, the task and each column's kind."""
    data = outline(table)
    is_listed = data is table or data.has_classes or not classes
    n_classes = len(data.target.distinct if is_listed else table.distribution())
    task = f"classification, {counted(n_classes, 'class', 'classes')}" if classes else "regression"
    yield f"{counted(len(table), 'row')}; target {quoted(data.target.name)} ({task})"
    if data.n_unlabelled:
        yield f"left out {counted(data.n_unlabelled, 'row')} with no target"
    for kind in Kind:
        if names := [column.name for column in data.features if column.kind is kind]:
            yield f"{kind}: {_listed(names)}"
    if names := [column.name for column in data.features if column.has_missing]:
        yield f"with missing values: {_listed(names)}"
    for name in (quoted(column.name) for column in data.features if looks_like_id(column)):
        yield (
            f"{name} looks like an ID: every row has its own value, so its gain says nothing "
            f"about new rows; --ignore {name} leaves it out"
        )


def tree_notes(tree: Tree) -> Iterator[str]:
    """How the tree was made, and its size."""
    pruned = "".join(f", pruned at alpha {_alpha_text(step.alpha)}" for step in tree.pruning)
    size = f"{counted(tree.n_leaves, 'leaf', 'leaves')}, depth {tree.depth:,}"
    options = options_in_use(tree.algorithm)
    used = f" with {', '.join(options)}" * bool(options)
    yield f"{tree.algorithm.name} by {tree.criterion}{used}{pruned}: {size}"
    if options.keys() & {"class_weight", "priors"}:
        yield "each class's rows are reweighted, so the tree shows weights and not counts"
    has_numbers = any(f.kind is not Kind.CATEGORICAL for f in tree.features)
    if tree.algorithm.name == "id3" and has_numbers and "thresholds" not in options:
        yield "id3 takes each distinct number or date as a category; --thresholds cuts them in two"
    yield from _small_leaves(tree)
    yield from (_APPROXIMATIONS[key] for key in sorted(tree.approximations))


def _small_leaves(tree: Tree) -> Iterator[str]:
    """Where `min_leaf`, which C4.5 has even if nobody asked for it, leaves classes together."""
    rules = tree.algorithm
    if not (isinstance(rules, C45Rules | CARTRules) and rules.min_leaf > 1 and tree.is_classifier):
        return
    leaves = (node.distribution for node in tree.nodes() if isinstance(node, Leaf))
    if n := sum(len(d) > 1 and d.total < 2 * rules.min_leaf for d in leaves):
        yield (
            f"{counted(n, 'leaf has', 'leaves have')} mixed classes but too few rows to split, as "
            f"min_leaf is {brief(rules.min_leaf)}; --min-leaf 1 allows smaller branches"
        )


def unseen_notes(tree: Tree, rows: Dataset | list[Column]) -> Iterator[str]:
    """How many rows stop at a test that has no branch for their category."""
    if not any(tree.tested.values()):
        return
    tests = {i: n.split.feature for i, n in enumerate(tree.nodes()) if isinstance(n, Branch)}
    if stops := [found for places in ends(tree, rows) if (found := tests.keys() & places)]:
        names = _listed(sorted({tests[i] for found in stops for i in found}))
        yield (
            f"{counted(len(stops), 'row')} had a category that the tree never saw at a test on "
            f"{names}; such a row is predicted from all the training rows at that test"
        )


def rounded_up(alpha: Exact) -> Fraction:
    """Alpha to six digits. Given to --alpha, one that was rounded down would prune less.

    >>> rounded_up(Fraction(1, 3))
    Fraction(166667, 500000)
    """
    near = Fraction(f"{alpha:.30g}") if isinstance(alpha, (Bits, Quotient)) else alpha
    return Fraction(Context(6, ROUND_CEILING).divide(near.numerator, near.denominator))


def _alpha_text(alpha: Exact) -> str:
    is_long = isinstance(alpha, (Bits, Quotient)) or (text := brief(alpha)).startswith("~")
    return f"~{decimal_text(rounded_up(alpha))}" if is_long else text


def decimal_text(x: Rational, digits: int = 17) -> str:
    """A decimal that any program can read: exact if there is one, else to `digits` digits.

    >>> decimal_text(Fraction(1, 8)), decimal_text(Fraction(2, 3), 4)
    ('0.125', '0.6667')
    """
    exact = rational_text(x)
    if "/" not in exact:
        return exact
    whole_digits = len(rational_text(abs(int(x))))
    return f"{Context(prec=max(digits, whole_digits + 1)).divide(x.numerator, x.denominator):g}"
