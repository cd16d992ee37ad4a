"""The Python code against the proved model: the same trees, predictions and order of gains."""

import random
from fractions import Fraction
from itertools import pairwise, product

import pytest
from attrs import evolve

import dtprob
from tests.proofs import bridge, coq
from tests.proofs.bridge import Problem

XOR = Problem([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], [1] * 4)


def random_problem(rng):
    """At most 48 rows, counting weights. Few values make ties common."""
    weighted = rng.random() < 0.25
    n = rng.randint(1, 16 if weighted else rng.choice([8, 20, 48]))
    arities = [rng.choice([1, 2, 2, 2, 3, 3, 4, 6]) for _ in range(rng.randint(1, 5))]
    points = [[rng.randrange(arity) for arity in arities] for _ in range(n)]
    if rng.random() < 0.25:  # a mirror image of a column ties with it at every node
        column = rng.randrange(len(arities))
        points = [[5 - x[column], *x] for x in points]
    n_classes, noise = rng.randint(2, 4), rng.choice([0, 0.2, 1])
    return Problem(
        points,
        [(rng.randrange(12) if rng.random() < noise else sum(x[-3:])) % n_classes for x in points],
        [1] + [rng.randint(0, 3) if weighted else 1 for _ in range(n - 1)],
        min_gain=Fraction(rng.choice(["0"] * 8 + ["1/4", "1/3", "1/2", "1"])),
        max_depth=rng.choice([None] * 9 + [0, 1, 2]),
    )


@pytest.fixture(scope="module")
def grown():
    """Python's trees for random tables, and for every Boolean function of three bits."""
    rng = random.Random(0)
    problems = [random_problem(rng) for _ in range(800)]
    cube = [list(point) for point in product([0, 1], repeat=3)]
    problems += [Problem(cube, list(labels), [1] * 8) for labels in product([0, 1], repeat=8)]
    return [(problem, bridge.python_tree(problem)) for problem in problems]


def root_gains(problem):
    """The gains of the features that divide the root, greatest first."""
    data = bridge.dataset(problem)
    dividing = [name for name in data.names if dtprob.split_information(data, name) > 0]
    return sorted((dtprob.information_gain(data, name) for name in dividing), reverse=True)


def test_the_problems_reach_the_hard_cases(grown):
    split = [(problem, root_gains(problem)) for problem, tree in grown if tree.depth > 0]
    assert len(grown) == 1056
    assert len(split) >= 700
    assert sum(tree.depth >= 3 for _, tree in grown) >= 200
    assert sum(gains.count(gains[0]) > 1 for _, gains in split) >= 200
    assert sum(gains[0] == 0 for _, gains in split) >= 5
    assert sum(gains[0] == problem.min_gain > 0 for problem, gains in split) >= 3


def test_coq_builds_the_same_trees(built, grown):
    bridge.check(built, [bridge.same_tree(problem, tree) for problem, tree in grown])


def test_coq_makes_the_same_predictions(built, grown):
    rng = random.Random(1)

    def nearby(problem):
        """Points that mix the table's values, and now and then take one it never had."""
        columns = [[*column, 6] for column in zip(*problem.points, strict=True)]
        return [[rng.choice(column) for column in columns] for _ in range(8)]

    bridge.check(built, [bridge.same_predictions(tree, nearby(p)) for p, tree in grown[:250]])


def random_table(rng, class_totals):
    groups = [[0] * len(class_totals) for _ in range(rng.randint(1, 5))]
    for k, total in enumerate(class_totals):
        cuts = sorted(rng.randint(0, total) for _ in groups[1:])
        for group, (low, high) in zip(groups, pairwise([0, *cuts, total]), strict=True):
            group[k] = high - low
    return groups


def close_calls(rng, class_totals):
    """Neighbours in Python's ranking of many features of the same rows, either way round.

    They are the closest pairs there are, and if each is in order, so is the whole ranking.
    """
    tables = [random_table(rng, class_totals) for _ in range(201)]
    ranked = sorted(((dtprob.information_gain(t), t) for t in tables), key=lambda pair: pair[0])
    for pair in pairwise(ranked):
        (gain, table), (other_gain, other) = rng.sample(pair, 2)
        yield table, other, bridge.python_order(gain, other_gain)


def test_coq_orders_gains_the_same_way(built):
    rng = random.Random(2)
    margins = [(3, 3), (4, 4), (6, 6), (9, 5), (8, 16), (17, 13), (25, 25)]
    margins += [(2, 2, 2), (4, 4, 4), (3, 6, 9), (10, 20, 18), (3, 4, 5, 6)]
    calls = [call for class_totals in margins for call in close_calls(rng, class_totals)]

    def shape(table):
        return sorted(sorted(group) for group in table if any(group))

    assert len(calls) == 2400
    assert all(sum(order == o for *_, order in calls) >= 500 for o in ["Lt", "Eq", "Gt"])
    # Ties that no renaming of values or classes explains.
    assert sum(order == "Eq" and shape(a) != shape(b) for a, b, order in calls) >= 200
    bridge.check(built, [bridge.same_order(*call) for call in calls])


def assert_only_the_second_fails(built, right, wrong):
    with pytest.raises(coq.Rejected, match=r"(?s)line 4,.*has type"):
        bridge.check(built, [right, wrong])


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param({"min_gain": Fraction(1, 100)}, id="stops at zero gain"),
        pytest.param({"max_depth": 1}, id="stops a level early"),
        pytest.param({"weights": [1, 1, 1, 2]}, id="miscounts a row"),
        pytest.param({"classes": [1, 0, 0, 1]}, id="swaps the classes"),
    ],
)
def test_a_planted_wrong_tree_fails(built, fault):
    right, wrong = (
        bridge.same_tree(XOR, bridge.python_tree(p)) for p in [XOR, evolve(XOR, **fault)]
    )
    assert_only_the_second_fails(built, right, wrong)


def test_a_planted_wrong_tie_break_fails(built):
    twins = Problem([[0, 0], [1, 1]], [0, 1], [1, 1])
    second_only = evolve(twins, points=[[0, 0], [0, 1]])
    right, wrong = (bridge.same_tree(twins, bridge.python_tree(p)) for p in [twins, second_only])
    assert_only_the_second_fails(built, right, wrong)


def test_a_planted_wrong_prediction_fails(built):
    tree = bridge.python_tree(XOR)
    right, other = (bridge.same_predictions(tree, [point]) for point in [[0, 0], [0, 1]])
    assert_only_the_second_fails(built, right, (right[0], other[1]))


@pytest.mark.parametrize(
    ("table", "other", "right", "wrong"),
    [
        ([[3, 0], [0, 1]], [[1, 1], [1, 0], [1, 0]], "Gt", "Lt"),
        ([[3, 0], [0, 1]], [[1, 1], [1, 0], [1, 0]], "Gt", "Eq"),
        ([[1, 2], [2, 4]], [[3, 6]], "Eq", "Gt"),
    ],
)
def test_a_planted_wrong_order_fails(built, table, other, right, wrong):
    equations = (bridge.same_order(table, other, order) for order in [right, wrong])
    assert_only_the_second_fails(built, *equations)


def errors(counts):
    return sum(counts.values()) - max(counts.values())


def gini(counts):
    n = sum(counts.values())
    return n - Fraction(sum(c * c for c in counts.values()), n)


def squared_error(counts):
    mean = Fraction(sum(y * w for y, w in counts.items()), sum(counts.values()))
    return sum(w * (y - mean) ** 2 for y, w in counts.items())


def per_row(tree, loss):
    return lambda distribution: loss(dict(distribution.counts())) / tree.root.weight


def test_coq_finds_the_same_pruning_paths(built, grown):
    equations, paths = [], []
    for i, (problem, tree) in enumerate(grown[:300]):
        name, loss = [("error", errors), ("impurity", gini), ("impurity", squared_error)][i % 3]
        if loss is not errors:
            data = dtprob.Dataset.from_arrays(problem.points, problem.classes, problem.weights)
            tree = dtprob.cart(data, loss.__name__)
        steps = dtprob.pruning_path(tree, name)
        equations.append(bridge.same_path(tree, steps, per_row(tree, loss)))
        paths.append([tree.n_leaves, *(step.n_leaves for step in steps)])
    assert sum(len(sizes) > 4 for sizes in paths) >= 80
    assert sum(sizes[0] > sizes[1] for sizes in paths) >= 15  # splits that save nothing
    bridge.check(built, equations)


def test_a_planted_wrong_path_fails(built):
    data = dtprob.Dataset.from_arrays([[0], [1], [2], [3]], [0, 1, 10, 11])
    tree = dtprob.cart(data, "squared_error")
    first, second, third = dtprob.pruning_path(tree)
    loss = per_row(tree, squared_error)
    right = bridge.same_path(tree, [first, second, third], loss)
    for steps in [first, third], [first, evolve(second, alpha=second.alpha * 2), third]:
        assert_only_the_second_fails(built, right, bridge.same_path(tree, steps, loss))
