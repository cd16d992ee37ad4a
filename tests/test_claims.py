"""What textbooks say about trees, one test for each claim. docs/claims.md is the index."""

import math
from fractions import Fraction
from itertools import pairwise, product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import dtprob
from dtprob import (
    Dataset,
    Distribution,
    conditional_entropy,
    entropy,
    gain_ratio,
    gini,
    information_gain,
    log2,
    split_information,
)


def counts_of(classes):
    return st.lists(st.integers(0, 12), min_size=classes, max_size=classes).filter(any)


counts = st.integers(1, 5).flatmap(counts_of)
tables = st.integers(1, 4).flatmap(lambda k: st.lists(counts_of(k), min_size=1, max_size=4))
chances = st.fractions(0, 1, max_denominator=100)
points = st.lists(st.sampled_from("abc"), min_size=3, max_size=3)
datasets = st.lists(st.tuples(points, st.sampled_from("pqr")), min_size=2, max_size=14).map(
    lambda rows: Dataset.from_arrays([x for x, _ in rows], [y for _, y in rows])
)
# "d" is a category that no dataset has.
EVERY_POINT = [list(point) for point in product("abcd", repeat=3)]
learners = st.sampled_from([dtprob.id3, dtprob.c45, dtprob.cart])


def about(figure):
    """Anything that rounds to the printed figure."""
    return pytest.approx(float(figure), abs=0.5 * 10 ** -len(figure.partition(".")[2]))


def written(text):
    """A dataset from rows such as "01:0 10:1", with one character for each feature."""
    rows = [row.split(":") for row in text.split()]
    return Dataset.from_arrays([[f"v{c}" for c in x] for x, _ in rows], [y for _, y in rows])


def with_id(data):
    """The same table with a row number as its last feature, and that feature's name."""
    numbered = Dataset.from_arrays([[*x, f"row {i}"] for i, x in enumerate(data.X)], data.y)
    return numbered, numbered.names[-1]


def named(data, point):
    return dict(zip(data.names, point, strict=True))


def class_totals(groups):
    return [sum(column) for column in zip(*groups, strict=True)]


def error_rate(weights):
    distribution = Distribution(weights)
    return 1 - distribution[distribution.mode]


def errors(tree, data):
    return sum(guess != y for guess, y in zip(tree.predict(data), data.y, strict=True))


# Worked numbers


def test_entropy_of_passing_an_exam():
    assert float(entropy([0.2, 0.8])) == about("0.7219")
    assert entropy([0.5, 0.5]) == 1


def test_the_fish_table():
    fish = dtprob.datasets.load("fish")
    assert float(entropy(fish)) == about("0.971")
    assert float(conditional_entropy(fish, "gills")) == about("0.551")
    assert conditional_entropy(fish, "fins") == Fraction(4, 5)


def test_two_questions_name_each_animal():
    animals = dtprob.datasets.load("animals")
    tree = dtprob.id3(animals)
    assert len(animals.names) == 3
    assert [len(cell.conditions) for cell in tree.cells() if not cell.otherwise] == [2, 2, 2, 2]
    assert errors(tree, animals) == 0


def test_ten_student_numbers():
    students = written("0:y 1:n 2:y 3:y 4:n 5:y 6:n 7:n 8:y 9:y")
    assert conditional_entropy(students, "x0") == 0
    assert split_information(students, "x0") == log2(10)
    assert float(split_information(students, "x0")) == pytest.approx(math.log2(10))


# True


@given(chances, chances)
def test_self_information_falls_as_probability_rises(p, q):
    assume(p and q)
    assert (dtprob.self_information(p) > dtprob.self_information(q)) == (p < q)


@given(counts, st.integers(1, 9), st.data())
def test_entropy_depends_on_the_probabilities_alone(weights, scale, data):
    labels = data.draw(st.permutations("vwxyz"))
    renamed = {label: scale * n for label, n in zip(labels, weights, strict=False)}
    assert entropy(renamed) == entropy(weights)


@pytest.mark.parametrize("impurity", [entropy, gini])
@given(p=chances)
def test_two_class_impurity_is_a_symmetric_arch(impurity, p):
    assert impurity([p, 1 - p]) == impurity([1 - p, p])
    assert (impurity([p, 1 - p]) == 0) == (p in (0, 1))
    assert (impurity([p, 1 - p]) < impurity([1, 1])) == (p != Fraction(1, 2))


@given(chances)
def test_two_class_gini(p):
    assert gini([p, 1 - p]) == 2 * p * (1 - p)


@given(tables)
def test_gain_lies_between_zero_and_both_entropies(groups):
    margins = class_totals(groups), [sum(group) for group in groups]
    assert 0 <= information_gain(groups) <= min(map(entropy, margins))


@given(tables | st.builds(lambda a, y: [[n * m for m in y] for n in a], counts, counts))
def test_gain_is_zero_exactly_under_independence(groups):
    totals = class_totals(groups)
    independent = all(
        n * sum(totals) == sum(group) * total
        for group in groups
        for n, total in zip(group, totals, strict=True)
    )
    assert (information_gain(groups) == 0) == independent


@given(datasets)
def test_refining_a_feature_never_lowers_its_gain(data):
    refined = Dataset.from_arrays([[a + b] for a, b, _ in data.X], data.y)
    assert information_gain(refined, "x0") >= information_gain(data, "x0")


@given(datasets, learners)
@settings(max_examples=30)
def test_a_tree_is_a_set_of_rules_and_a_conditional_distribution(data, learn):
    tree = learn(data)
    cells, rules = tree.cells(), tree.rules()
    answers = zip(tree.predict(EVERY_POINT), tree.predict_proba(EVERY_POINT), strict=True)
    for point, (label, distribution) in zip(EVERY_POINT, answers, strict=True):
        row = named(data, point)
        assert [rule.prediction for rule in rules if rule.matches(row)] == [label]
        assert [cell.distribution for cell in cells if cell.contains(row)] == [distribution]
        assert sum(distribution.values()) == 1


def labels_by_leaf(tree, data):
    rows = [(named(data, x), y) for x, y in zip(data.X, data.y, strict=True)]
    leaves = [cell for cell in tree.cells() if not cell.otherwise]
    return [(cell, [y for row, y in rows if cell.contains(row)]) for cell in leaves]


@given(datasets, learners, st.data())
def test_leaf_frequencies_maximise_the_likelihood(data, learn, rivals):
    tree = learn(data, max_depth=2)
    likelihood = 1
    for cell, labels in labels_by_leaf(tree, data):
        rival = Distribution(dict(zip("pqr", rivals.draw(counts_of(3)), strict=True)))
        own, other = (math.prod(d[y] for y in labels) for d in [cell.distribution, rival])
        assert own > other or rival == cell.distribution
        likelihood *= own
    assert tree.log_likelihood(data) == log2(likelihood)


@given(datasets, learners)
def test_majority_labels_minimise_the_training_error(data, learn):
    tree = learn(data, max_depth=2)
    assert errors(tree, data) == sum(
        min(sum(y != guess for y in labels) for guess in "pqr")
        for _, labels in labels_by_leaf(tree, data)
    )


# True only under a condition


def test_more_values_mean_more_entropy_when_uniform():
    assert all(entropy([3] * k) < entropy([2] * (k + 1)) for k in range(1, 40))
    assert float(entropy([5, 1, 1, 1])) == about("1.549")
    assert float(entropy([3, 3, 2])) == about("1.561")
    assert entropy([5, 1, 1, 1]) < entropy([3, 3, 2])


def expected(measure, n_groups):
    """The mean over every way to deal 6 + 6 rows into groups of one size."""
    size = 12 // n_groups
    deals = [d for d in product(range(size + 1), repeat=n_groups) if sum(d) == 6]
    ways = [math.prod(math.comb(size, n) for n in deal) for deal in deals]
    assert sum(ways) == math.comb(12, 6)
    scores = [float(measure([[n, size - n] for n in deal])) for deal in deals]
    return math.fsum(w * score for w, score in zip(ways, scores, strict=True)) / sum(ways)


def test_gain_favours_many_values_on_average():
    means = [expected(information_gain, n_groups) for n_groups in [2, 3, 4, 6, 12]]
    assert all(few < many for few, many in pairwise(means))
    assert (means[0], means[-1]) == (about("0.069"), 1)
    assert float(information_gain([[1, 1], [1, 0], [1, 0]])) == about("0.311")
    assert float(information_gain([[3, 0], [0, 1]])) == about("0.811")


@given(tables, st.integers(2, 4))
def test_gain_ratio_favours_few_values_at_equal_gain(groups, pieces):
    assume(information_gain(groups) > 0)
    shattered = groups * pieces
    assert information_gain(shattered) == information_gain(groups)
    assert split_information(shattered) > split_information(groups)
    assert gain_ratio(shattered) < gain_ratio(groups)


def test_gain_ratio_still_favours_many_values_on_average():
    means = [expected(gain_ratio, n_groups) for n_groups in [2, 3, 4, 6, 12]]
    assert all(few < many for few, many in pairwise(means))
    assert (means[0], means[-1]) == (about("0.069"), about("0.279"))


@pytest.mark.parametrize("base", [2, 3, 10])
def test_the_id_penalty_exceeds_one_only_past_the_base(base):
    exceeds = [n for n in range(1, 13) if split_information([[1]] * n, base=base) > 1]
    assert exceeds == list(range(base + 1, 13))


@given(counts)
def test_gini_is_the_chance_that_a_proportional_guess_misses(weights):
    labels = [k for k, n in enumerate(weights) for _ in range(n)]
    misses = sum(truth != guess for truth, guess in product(labels, repeat=2))
    assert gini(weights) == Fraction(misses, len(labels) ** 2)


def test_gini_is_not_the_error_of_the_majority_vote():
    assert (gini([2, 1]), error_rate([2, 1])) == (Fraction(4, 9), Fraction(1, 3))


@given(counts_of(2), counts_of(2))
def test_lower_gini_means_lower_error_for_two_classes(a, b):
    assert (gini(a) < gini(b)) == (error_rate(a) < error_rate(b))


def test_lower_gini_can_mean_higher_error_for_three_classes():
    assert (gini([1, 1]), error_rate([1, 1])) == (Fraction("0.5"), Fraction("0.5"))
    assert (gini([3, 1, 1]), error_rate([3, 1, 1])) == (Fraction("0.56"), Fraction("0.4"))


def test_leaves_cover_the_space_only_with_otherwise_cells():
    data = written("00:0 01:0 10:1 12:0")
    row = named(data, ["v1", "v1"])
    (cell,) = (cell for cell in dtprob.id3(data).cells() if cell.contains(row))
    assert cell.otherwise
    assert cell.distribution == Distribution({"0": 1, "1": 1})


def test_gain_against_the_rest_selects_features_for_one_class():
    # x0 picks out class a, and x1 class c. Over all classes they tie.
    data = written("10:a 00:b 01:c")
    assert information_gain(data, "x0") == information_gain(data, "x1")
    for label, own, other in [("a", "x0", "x1"), ("c", "x1", "x0")]:
        assert information_gain(data, own, label=label) == entropy([1, 2])
        assert information_gain(data, other, label=label) == entropy([1, 2]) - Fraction(2, 3)


# False


@pytest.mark.parametrize(
    ("name", "column", "feature_score", "id_score", "id_wins"),
    [("weather", 0, "0.156", "0.247", True), ("loan", 2, "0.433", "0.249", False)],
)
def test_gain_ratio_of_an_id_on_textbook_tables(name, column, feature_score, id_score, id_wins):
    data, row_id = with_id(dtprob.datasets.load(name))
    feature = data.names[column]
    assert float(gain_ratio(data, feature)) == about(feature_score)
    assert float(gain_ratio(data, row_id)) == about(id_score)
    root = dtprob.id3(data, criterion="gain_ratio").root
    assert root.split.feature == (row_id if id_wins else feature)


def test_c45_removes_an_id_by_asking_two_rows_of_two_branches():
    data, row_id = with_id(dtprob.datasets.load("weather"))
    assert dtprob.c45(data, prune=False).root.split.feature == "x0"
    assert dtprob.c45(data, prune=False, min_leaf=1).root.split.feature == row_id


def classroom_c45(data):
    return dtprob.id3(data, criterion="gain_ratio")


def test_c45_passes_over_a_feature_of_less_than_average_gain():
    # x0 gains 0.655 at a ratio of 0.668, and x1 gains 1 at a ratio of 1/2.
    data = written("00:p 00:p 00:p 01:p 01:p 11:p 12:q 12:q 12:q 13:q 13:q 13:q " * 2)
    assert float(information_gain(data, "x0")) == about("0.655")
    assert float(gain_ratio(data, "x0")) == about("0.668")
    assert (information_gain(data, "x1"), gain_ratio(data, "x1")) == (1, Fraction(1, 2))
    assert classroom_c45(data).root.split.feature == "x0"
    assert dtprob.c45(data, prune=False).root.split.feature == "x1"


def test_c45_has_thresholds_and_shares_missing_values():
    data = Dataset.from_arrays([[1], [2], [3], [4], [5], [None]], list("pppqqq"))
    tree = dtprob.c45(data, prune=False)
    assert classroom_c45(data).n_leaves == 5
    assert tree.root.split.threshold == 3
    assert [leaf.weight for leaf in tree.root.children] == [3 + Fraction(3, 5), 2 + Fraction(2, 5)]


def test_c45_prunes():
    # The split saves one error in 14, but the two leaves' upper confidence limits are wider.
    data = written("0:p " * 6 + "0:q " * 3 + "1:p " * 2 + "1:q " * 3)
    assert classroom_c45(data).n_leaves == dtprob.c45(data, prune=False).n_leaves == 2
    assert dtprob.c45(data).n_leaves == 1


def test_a_feature_with_no_gain_can_be_needed():
    xor = written("00:0 01:1 10:1 11:0")
    assert information_gain(xor, "x0") == information_gain(xor, "x1") == 0
    assert errors(dtprob.id3(xor, min_gain=0), xor) == 0
    for threshold in [Fraction(1, 10**100), 0.01, 1]:
        stump = dtprob.id3(xor, min_gain=threshold)
        assert (stump.n_leaves, errors(stump, xor)) == (1, 2)


def fewest_leaves(rows):
    """Over every tree that fits the rows, with one branch for each value present."""
    if len({y for _, y in rows}) == 1:
        return 1
    columns = enumerate(zip(*(x for x, _ in rows), strict=True))
    return min(
        sum(fewest_leaves([row for row in rows if row[0][f] == v]) for v in set(values))
        for f, values in columns
        if len(set(values)) > 1
    )


@pytest.mark.parametrize("text", ["00:0 01:0 12:0 13:1", "000:0 000:0 001:0 011:1 101:1"])
def test_the_greedy_tree_is_not_the_smallest(text):
    data = written(text)
    greedy = dtprob.id3(data)
    assert (greedy.n_leaves, errors(greedy, data)) == (4, 0)
    assert fewest_leaves(list(zip(data.X, data.y, strict=True))) == 3
