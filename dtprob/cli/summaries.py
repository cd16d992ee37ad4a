"""What the commands say about a table, a tree and a cross-validation."""

from collections.abc import Iterator, Sequence
from decimal import Context
from fractions import Fraction

import numpy as np

from dtprob.cli.output import aligned
from dtprob.data import Column, Dataset, Kind
from dtprob.data.dates import TEXT_OF
from dtprob.exact import Bits, Quotient, Rational, rational_text
from dtprob.formats.text import counted
from dtprob.learn.validation import Validation
from dtprob.model import Tree
from dtprob.probability import sort_key
from dtprob.spec.learner import Approximation
from dtprob.tree.cells import brief
from dtprob.tree.features import quoted

MAX_NAMES = 30
MAX_MATRIX_CLASSES = 50
MIN_ID_ROWS = 8
"""In fewer rows, a column without repeats is no sign of anything."""

_APPROXIMATIONS = {
    Approximation.ROUNDED_SHARES: "shares of missing values were rounded, keeping 128 bits",
    Approximation.CANDIDATE_SUBSETS: "a feature had too many categories to try every partition",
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


def table_notes(data: Dataset, classes: bool) -> Iterator[str]:
    """What was taken as the target, the task and each column's kind."""
    n_classes = counted(len(data.target.distinct), "class", "classes")
    task = f"classification, {n_classes}" if classes else "regression"
    yield f"{counted(len(data), 'row')}; target {quoted(data.target.name)} ({task})"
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
    yield f"{tree.algorithm.name} by {tree.criterion}{pruned}: {size}"
    if tree.algorithm.name == "id3" and any(f.kind is not Kind.CATEGORICAL for f in tree.features):
        yield "id3 takes each distinct number or date as a category; c45 and cart use thresholds"
    yield from (_APPROXIMATIONS[key] for key in sorted(tree.approximations))


def _alpha_text(alpha: Rational | Bits | Quotient) -> str:
    return f"~{alpha:.6g}" if isinstance(alpha, (Bits, Quotient)) else brief(alpha)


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


def validation_text(result: Validation, k: int) -> str:
    """Accuracy and a confusion matrix, or the error of a numeric target."""
    title = f"{k}-fold cross-validation:"
    if result.statistic != "mode":
        kind = "squared" if result.statistic == "mean" else "absolute"
        return f"{title} mean {kind} error {brief(result.error)}"
    total = sum(result.confusion.values(), Fraction(0))
    right = f"{brief(result.accuracy * total)} of {brief(total)}"
    summary = f"{title} accuracy {float(result.accuracy):.4f} ({right})"
    classes = sorted({label for pair in result.confusion for label in pair}, key=sort_key)
    if len(classes) > MAX_MATRIX_CLASSES:
        return f"{summary}\nno confusion matrix is shown for over {MAX_MATRIX_CLASSES} classes"
    rows = [["actual \\ predicted", *map(quoted, classes)]] + [
        [quoted(actual), *(brief(result.confusion.get((actual, guess), 0)) for guess in classes)]
        for actual in classes
    ]
    return f"{summary}\n{aligned(rows)}"
