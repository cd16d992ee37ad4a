import csv
import random
import tracemalloc
from collections import Counter
from fractions import Fraction as F
from itertools import pairwise

import pytest
from attrs import evolve
from hypothesis import assume, given
from hypothesis import strategies as st

import dtprob
from dtprob import Branch, Distribution, Leaf, Threshold, prune, pruning_path
from dtprob.testing import strategies
from tests import reference
from tests.reference import same, subtrees, tree_cost
from tests.support import real_table, shared, table

CRITERIA = ["gini", "entropy", "squared_error", "absolute_error", "id3"]


@st.composite
def grown(draw):
    criterion = draw(st.sampled_from(CRITERIA))
    task = "regression" if criterion.endswith("error") else "classification"
    data = draw(strategies.datasets(task, min_rows=6, max_rows=10, missing=True, weights=True))
    tree = dtprob.id3(data, max_depth=2) if criterion == "id3" else dtprob.cart(data, criterion)
    loss = draw(st.sampled_from(["impurity", "error"]))
    return tree, loss, "error" if loss == "error" and tree.is_classifier else tree.criterion


def smallest_of_least_cost(root, cost):
    costs = [(cost(subtree), subtree) for subtree in subtrees(root)]
    least = min(c for c, _ in costs)
    return min((t for c, t in costs if same(c, least)), key=lambda t: len(reference.leaves(t)))


@given(grown(), st.fractions(0, 1, max_denominator=100))
def test_prune_equals_brute_force(case, alpha):
    tree, loss, criterion = case
    for at in [alpha, *(step.alpha for step in pruning_path(tree, loss))]:
        best = smallest_of_least_cost(tree.root, lambda t, at=at: tree_cost(t, at, criterion))
        assert prune(tree, at, loss).root == best
        assert same(dtprob.cost(prune(tree, at, loss), at, loss), tree_cost(best, at, criterion))


@given(grown())
def test_the_path_is_nested_and_each_alpha_is_a_breakpoint(case):
    tree, loss, criterion = case
    path = pruning_path(tree, loss)
    assert (path[0].alpha, path[-1].n_leaves) == (0, 1)
    for step in path:
        assert step.tree == prune(tree, step.alpha, loss)
        assert step.n_leaves == step.tree.n_leaves
        assert same(step.loss, tree_cost(step.tree.root, 0, criterion))
    for before, after in pairwise(path):
        assert before.alpha < after.alpha
        assert after.tree.root in list(subtrees(before.tree.root))[:-1]
        assert same(*(tree_cost(s.tree.root, after.alpha, criterion) for s in (before, after)))
        assert prune(tree, after.alpha - (after.alpha - before.alpha) / 10**30, loss) == before.tree


def weighted_tree(n):
    rng = random.Random(0)
    y, weights = ([rng.random() for _ in range(n)] for _ in range(2))
    return dtprob.cart(table(y, weights, x=range(n)), "squared_error", engine="plain")


def test_the_losses_of_a_path_may_be_read_in_any_order():
    path = pruning_path(weighted_tree(40))
    for step in random.Random(0).choices(path, k=100):
        assert step.loss == tree_cost(step.tree.root, 0, "squared_error")


def test_the_path_under_float_weights_takes_memory_in_step_with_the_tree():
    def peak(tree):
        tracemalloc.start()
        try:
            assert pruning_path(tree)[-1].loss > 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(weighted_tree(1200)) < 6 * peak(weighted_tree(300))


def test_with_entropy_the_cost_is_the_regularised_likelihood():
    data = dtprob.datasets.load("weather")
    tree = dtprob.id3(data, max_depth=1)
    assert dtprob.cost(tree, 0.1) == -tree.log_likelihood(data) / 14 + F(3, 10)


@given(st.data(), st.sampled_from(CRITERIA[:4]))
def test_reduced_error_pruning_equals_brute_force(draw, criterion):
    data = draw.draw(strategies.datasets(min_rows=10, max_rows=14, missing=True, weights=True))
    assume(any(data.weights[:8]) and any(data.weights[8:]))
    tree, held_out = dtprob.cart(data.take(range(8)), criterion), data.take(range(8, len(data)))
    power = {"squared_error": 2, "absolute_error": 1}.get(criterion, 0)

    def error(root):
        rows = zip(
            evolve(tree, root=root).predict(held_out), held_out.y, held_out.weights, strict=True
        )
        return F(sum(w * abs(guess - y) ** power for guess, y, w in rows if guess != y))

    assert dtprob.prune_reduced_error(tree, held_out).root == smallest_of_least_cost(
        tree.root, error
    )


def test_reduced_error_pruning_charges_a_missing_value_in_part():
    # As a branch, the unknown row errs by 1/3 and the other by 0. As a leaf "a", 0 and its weight.
    tree = dtprob.id3(table("aab", x=list("ppq")))
    for weight, n_leaves in (F(1, 3), 1), (F(34, 100), 2):
        held_out = table("ab", weights=[1, weight], x=[None, "q"])
        assert dtprob.prune_reduced_error(tree, held_out).n_leaves == n_leaves


def copied(data, criterion, root, split_of, children_of):
    """A peer's numeric tree, with the exact weights of the rows that reach each leaf."""

    def build(node, rows):
        if not children_of(node):
            return Leaf(Distribution(reference.counts_of(rows)))
        name, threshold = split_of(node)
        low, high = ([r for r in rows if (r[0][name] <= threshold) == s] for s in (True, False))
        children = tuple(map(build, children_of(node), (low, high)))
        return Branch(Threshold(name, threshold, 0), children)

    return evolve(
        dtprob.cart(data, criterion, max_depth=0), root=build(root, reference.rows_of(data))
    )


@pytest.mark.parametrize(
    ("name", "criterion"),
    [
        ("diabetes", "gini"),
        ("glass", "entropy"),
        ("cpu", "squared_error"),
        ("cpu", "absolute_error"),
    ],
)
def test_the_path_is_scikit_learns_without_its_repeated_alphas(name, criterion):
    trees = pytest.importorskip("sklearn.tree")
    data = real_table(name)
    kind = trees.DecisionTreeRegressor if name == "cpu" else trees.DecisionTreeClassifier
    X = [[float(x) for x in row] for row in data.X]
    model = kind(criterion=criterion, random_state=0).fit(X, data.y)
    t = model.tree_
    tree = copied(
        data,
        criterion,
        0,
        lambda i: (data.names[t.feature[i]], F(t.threshold[i])),
        lambda i: [t.children_left[i], t.children_right[i]] * int(t.children_left[i] >= 0),
    )
    theirs = model.cost_complexity_pruning_path(X, data.y)
    # It cuts tied links one at a time, so only the last of each run of equal alphas is a step.
    alphas = [*theirs.ccp_alphas, float("inf")]
    last = [i for i, (a, b) in enumerate(pairwise(alphas)) if b - a > 1e-9]
    path = pruning_path(tree)
    assert len(last) < len(theirs.ccp_alphas)
    assert [float(s.alpha) for s in path] == pytest.approx(theirs.ccp_alphas[last], abs=1e-9)
    assert [float(s.loss) for s in path] == pytest.approx(theirs.impurities[last], abs=1e-9)


def rpart(name, part):
    with shared("expected", "rpart", f"{name}.{part}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def rpart_tree(name):
    frame = {int(row["node"]): row for row in rpart(name, "frame")}
    if name == "cpu":
        splits = {int(s["node"]): s for s in rpart(name, "splits") if s["rank"] == "0"}
        return copied(
            real_table(name),
            "squared_error",
            1,
            lambda i: (splits[i]["var"], F(splits[i]["index"])),
            lambda i: [2 * i, 2 * i + 1][:: -int(splits[i]["ncat"])] if 2 * i in frame else [],
        )

    def build(i):  # pruning reads only the shape and the counts
        if 2 * i in frame:
            return Branch(Threshold("x", F(0), 0), (build(2 * i), build(2 * i + 1)))
        return Leaf(Distribution({k: int(n) for k, n in frame[i].items() if k.startswith("n_")}))

    return dtprob.Tree(build(1), (dtprob.Feature("x", dtprob.Kind.NUMERIC),), "y")


def least_cost(node, alpha, criterion):
    as_leaf = reference.loss(dict(node.distribution.counts()), criterion) + alpha
    below = [least_cost(child, alpha, criterion) for child in node.children]
    return min(as_leaf, sum(below)) if below else as_leaf


@pytest.mark.parametrize("name", ["iris", "glass", "diabetes", "credit-g", "cpu"])
def test_the_path_is_rparts_wherever_rparts_table_is_right(name):
    tree = rpart_tree(name)
    criterion = "squared_error" if name == "cpu" else "error"
    path = pruning_path(tree, "error")
    root_loss = path[-1].loss  # rpart gives cp and error relative to this
    unit = root_loss * tree.root.weight

    def excess(cp, n_splits, error):
        return error + cp * (n_splits + 1) - least_cost(tree.root, cp * unit, criterion) / unit

    steps = [(s.alpha / root_loss, s.n_leaves - 1, s.loss / root_loss) for s in path]
    assert all(excess(*step) == 0 for step in steps)
    rows = [(F(r["CP"]), int(r["nsplit"]), F(r["rel error"])) for r in rpart(name, "cptable")]
    causes = Counter()
    for i, row in enumerate(rows):
        # A row claims that its tree is best from its cp up to the cp above, and that the next
        # row's tree is best up to its cp.
        claims = [row, (rows[max(i - 1, 0)][0], *row[1:])] + [
            (row[0], *r[1:]) for r in rows[i + 1 : i + 2]
        ]
        if any(all(abs(a - b) < 1e-14 for a, b in zip(row, step, strict=True)) for step in steps):
            causes["the same"] += 1
        elif any(excess(*claim) > 1e-14 for claim in claims):
            causes["another subtree costs less"] += 1
        else:
            assert rows[i - 1][0] - row[0] < 1e-14, row
            causes["one alpha as two floats"] += 1
    assert causes["the same"] > len(rows) / 2
