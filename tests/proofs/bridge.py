"""Python's answers, written as equations for Coq to check by computation."""

from fractions import Fraction

from attrs import frozen

import dtprob
from tests.proofs import coq

# The Coq model numbers categories and classes in sorted order. Python gets these in their place.
# The numbers would sort otherwise as text.
WORDS = ("ash", "beech", "cedar", "elm", "fir", "oak", "pine")
NUMBERS = (-20, -3, 2, 10, 11, 100, 1000)


@frozen
class Problem:
    """Rows of numbered values, their classes and weights, and the limits on growth."""

    points: list[list[int]]
    classes: list[int]
    weights: list[int]
    min_gain: Fraction = Fraction(0)
    max_depth: int | None = None


def _alphabet(column):
    return NUMBERS if column % 2 else WORDS


def _spelt(points):
    return [[_alphabet(column)[v] for column, v in enumerate(point)] for point in points]


def dataset(problem):
    labels = [WORDS[k] for k in problem.classes]
    return dtprob.Dataset.from_arrays(_spelt(problem.points), labels, problem.weights)


def python_tree(problem):
    return dtprob.id3(dataset(problem), min_gain=problem.min_gain, max_depth=problem.max_depth)


def _list(items):
    return "[" + "; ".join(_list(i) if isinstance(i, list) else str(i) for i in items) + "]"


def _counts(distribution):
    weights = {WORDS.index(label): weight for label, weight in distribution.counts()}
    return _list(weights.get(k, 0) for k in range(max(weights) + 1))


def _node(node):
    if isinstance(node, dtprob.Leaf):
        return f"Leaf {_counts(node.distribution)}"
    column = int(node.split.feature.removeprefix("x"))
    children = (
        f"({_alphabet(column).index(value)}, {_node(child)})"
        for (value,), child in zip(node.split.groups, node.children, strict=True)
    )
    return f"Branch {_counts(node.distribution)} {column} {_list(children)}"


def _coq_tree(problem):
    weighted = zip(problem.points, problem.classes, problem.weights, strict=True)
    rows = _list(f"({_list(x)}, {y})" for x, y, weight in weighted for _ in range(weight))
    learner = "id3" if problem.max_depth is None else f"grow {problem.max_depth}"
    return f"{learner} ({problem.min_gain.numerator} # {problem.min_gain.denominator}) {rows}"


def same_tree(problem, tree):
    """Coq's ID3 builds `tree`: the same features, branches and class counts at every node."""
    return _coq_tree(problem), f"{_node(tree.root)} : id3_tree"


def same_predictions(tree, points):
    """Coq finds, in `tree`, the cell and the label that Python does for each point."""
    found = zip(tree.predict_proba(_spelt(points)), tree.predict(_spelt(points)), strict=True)
    return (
        f"let t : id3_tree := {_node(tree.root)} in "
        f"map (fun x => (lookup value t x, classify t x)) {_list(points)}",
        _list(f"({_counts(cell)}, {WORDS.index(label)})" for cell, label in found),
    )


def python_order(a, b):
    """Lt, Eq or Gt for two gains. Each operator is asked, since any of them could be wrong."""
    (order,) = (name for name, holds in [("Lt", a < b), ("Eq", a == b), ("Gt", a > b)] if holds)
    return order


def same_order(table, other, order):
    return f"compare_gain {_list(table)} {_list(other)}", order


def _lossy(node, loss):
    """A tree with `loss(distribution)` at each node, and no questions."""
    own = loss(node.distribution)
    summary = f"({own.numerator} # {own.denominator})"
    if isinstance(node, dtprob.Leaf):
        return f"Leaf {summary}"
    children = (f"({i}, {_lossy(child, loss)})" for i, child in enumerate(node.children))
    return f"Branch {summary} tt {_list(children)}"


def same_path(tree, steps, loss):
    """Coq's weakest-link path has these alphas and trees. `loss` is a node's part of the cost."""
    pairs = (
        f"({step.alpha.numerator} # {step.alpha.denominator}, {_lossy(step.tree.root, loss)})"
        for step in steps
    )
    return f"path ({_lossy(tree.root, loss)})", f"{_list(pairs)} : list (Q * tree unit Q)"


def check(folder, equations):
    """Raise `coq.Rejected`, quoting both sides, unless Coq computes each left to its right."""
    # `<:` has the kernel compare the two sides on its virtual machine.
    lines = [f"Check (eq_refl ({right}) <: ({left}) = ({right}))." for left, right in equations]
    script = ["From Dtprob Require Import ID3 Path.", "Open Scope nat_scope.", *lines]
    coq.ask(folder, "\n".join(script))
