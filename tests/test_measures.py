import math
from fractions import Fraction as F

import numpy as np
import pytest

import dtprob
from dtprob import DataError, log2
from tests.support import table


def test_other_bases():
    assert dtprob.entropy([1] * 10, base=10) == 1
    assert dtprob.self_information(F(1, 9), base=3) == 2
    assert dtprob.information_gain([[1, 0], [0, 1]], base=4) == F(1, 2)
    assert float(dtprob.entropy([1, 1], base=math.e)) == pytest.approx(math.log(2), rel=1e-15)


def test_every_form_of_a_distribution_gives_one_entropy():
    forms = [[1, 3], (0.25, 0.75), np.array([2, 6]), {"a": 1, "b": 3}, table("abbb", x=range(4))]
    assert {dtprob.entropy(form) for form in forms} == {2 - F(3, 4) * log2(3)}


def test_divergence():
    assert dtprob.kl_divergence([1, 1], [1, 3]) == 1 - log2(3) / 2
    assert dtprob.kl_divergence([1, 0], [1, 1]) == 1
    assert dtprob.kl_divergence([1, 1], [1, 0]) == dtprob.self_information(0) == math.inf


def test_one_class_against_the_rest():
    data = table("abcc", x=list("ppqq"))
    assert dtprob.information_gain(data, "x", label="c") == 1
    assert dtprob.information_gain(data, "x", label="a") == F(3, 2) - F(3, 4) * log2(3)


def test_missing_values_count_as_in_c45():
    data = table("abab", x=["p", "q", None, None])
    assert dtprob.conditional_entropy(data, "x") == 0
    assert dtprob.information_gain(data, "x") == F(1, 2)
    assert dtprob.split_information(data, "x") == F(3, 2)
    assert dtprob.gain_ratio(data, "x") == F(1, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: dtprob.information_gain(d, "outlok"), "did you mean 'outlook'"),
        (lambda d: dtprob.information_gain(d), "name the feature"),
        (
            lambda d: dtprob.information_gain(d, "windy", label="perhaps"),
            "'play': no row has the value",
        ),
        (lambda d: dtprob.information_gain(d, "windy", treshold=1), "did you mean 'threshold'"),
        (lambda d: dtprob.gini_index(d, "windy", threshold=1), "needs numbers"),
        (lambda d: dtprob.gini_index(d, "windy", value="gale"), "no row has"),
        (lambda d: dtprob.entropy(d, base=1), "greater than 1"),
        (lambda d: dtprob.entropy(5), "single value"),
        (lambda d: dtprob.kl_divergence(d, [5, 9]), "has labels"),
        (lambda d: dtprob.self_information(1.5), "between 0 and 1"),
        (lambda d: dtprob.kl_divergence([1, 2], [1, 2, 3]), "2 outcomes"),
        (lambda d: dtprob.mutual_information([[1, 2], [3]]), "differ in length"),
        (lambda d: dtprob.mutual_information([1, 2]), "one row of class counts"),
        (lambda d: dtprob.mutual_information([[1, 2], [3, -1]]), "row 1 of the count table"),
        (lambda d: dtprob.mutual_information([[0, 0]]), "count table is empty"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(DataError, match=message):
        call(dtprob.datasets.load("weather"))


def test_every_form_of_a_count_table_gives_one_conditional_entropy():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    rows = [{"yes": 2, "no": 2}, {"no": 1}]
    forms = [
        rows,
        [dtprob.Distribution(row) for row in rows],
        {"p": [2, 2], "q": [0, 1]},
        pl.DataFrame({"yes": [2, 0], "no": [2, 1]}),
        pd.crosstab(np.array(list("ppppq")), np.array(list("yynnn"))),
    ]
    assert [dtprob.conditional_entropy(form) for form in forms] == [F(4, 5)] * 5
