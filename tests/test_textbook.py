"""Every figure and tie of the textbook tables."""

import csv
import re
from fractions import Fraction as F

import pytest

import dtprob
from dtprob import best_splits, information_gain
from dtprob.spec.c45 import C45
from dtprob.spec.rows import Rows
from dtprob.spec.tabulation import tabulate_all
from tests.support import shared, table, textbook


def records(name):
    with shared("textbook", name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def only(data, *names):
    return table(data.y, **{name: data.column(name).values() for name in names})


def known(data, name):
    return data.take(i for i, value in enumerate(data.column(name).values()) if value is not None)


def between(data, low, high):
    return data.take(range(int(low) - 1, int(high)))


def cut(data, name):
    return best_splits(only(data, name), "entropy")[0]


def gain(data, name):
    numeric = data.column(name).kind == "numeric"
    return cut(data, name).gain if numeric else information_gain(data, name)


def stump(data):
    return dtprob.cart(data, "squared_error", max_depth=1)


def sunny_threshold(data):
    return dtprob.c45(data).root.children[-1].split.threshold


FIGURES = {
    r"entropy": dtprob.entropy,
    r"E\((\w+)\)": dtprob.conditional_entropy,
    r"gain\((\w+)\)": gain,
    r"IV\((\w+)\)": dtprob.split_information,
    r"IV\(row number\)": lambda d: dtprob.split_information(table(d.y, n=range(len(d))), "n"),
    r"gain_ratio\((\w+)\)": dtprob.gain_ratio,
    r"(\w+)=(\w+): gain\((\w+)\)": lambda d, a, v, b: gain(d.where(a, v), b),
    r"gini\((\w+)=(\w+)\)": lambda d, a, v: dtprob.gini_index(d, a, value=v),
    r"multiway gini\((\w+)\)": dtprob.gini_index,
    r"threshold\((\w+)\)": lambda d, a: cut(d, a).threshold,
    r"sunny: humidity midpoint": lambda d: cut(d.where("outlook", "sunny"), "humidity").threshold,
    r"sunny: C4.5 threshold .*": sunny_threshold,
    r"info\((\w+)<([\d.]+)\).*": lambda d, a, t: dtprob.conditional_entropy(d, a, threshold=F(t)),
    r"root gain\((\w+)<=([\d.]+)\)": lambda d, a, t: information_gain(d, a, threshold=F(t)),
    # The book names the value below the cut. CART's midpoint is half a unit above it.
    r"x in (\d+)..(\d+): split x<=": lambda *a: stump(between(*a)).root.split.threshold - F(1, 2),
    r"x in (\d+)..(\d+): SSE.*": lambda *a: dtprob.cost(stump(between(*a))) * len(between(*a)),
    r"mean of x in (\d+)..(\d+)": lambda *a: between(*a).distribution().mean,
    r"entropy of rows with (\w+) known": lambda d, a: dtprob.entropy(known(d, a)),
    r"gain\((\w+)\) on those rows": lambda d, a: gain(known(d, a), a),
}


def test_every_figure():
    figures = records("figures.tsv")
    assert len(figures) == 79
    for row in figures:
        ((match, compute),) = [
            (m, f) for pattern, f in FIGURES.items() if (m := re.fullmatch(pattern, row["figure"]))
        ]
        value = compute(textbook(row["table"]), *match.groups())
        assert round(value, 12) == F(row["recomputed"]), row


def test_every_tie():
    ties = [row for row in records("ties.tsv") if row["criterion"] == "gain"]
    assert len(ties) == 13
    for row in ties:
        data = textbook(row["table"])
        if row["node"].startswith("pruning example"):
            data = data.take(i - 1 for i in (1, 2, 3, 6, 7, 10, 14, 15, 16, 17))
        for name, value in re.findall(r"(\w+)=(\w+)", row["node"]):
            data = data.where(name, value)
        best = best_splits(data, multiway=True)
        expected = [split.partition("<=") for split in row["all best splits"].split(", ")]
        assert [(b.feature, b.threshold) for b in best] == [
            (name, F(t) if t else None) for name, _, t in expected
        ], row
        assert {round(b.gain, 12) for b in best} == {F(row["value"])}


def test_the_gini_tie_within_age():
    data = only(dtprob.datasets.load("loan"), "年龄")
    best = best_splits(data, "gini")
    assert {min(b.split.groups, key=len) for b in best} == {("青年",), ("老年",)}
    assert {dtprob.gini(data) - b.gain for b in best} == {F(11, 25)}


def test_watermelon_shares_a_missing_texture_in_fifteenths():
    # Zhou's section 4.4.2: rows 8 and 10 go down the branches as 7/15, 5/15 and 3/15.
    root = dtprob.id3(textbook("watermelon_2.0alpha")).root
    weights = {v: c.weight for (v,), c in zip(root.split.groups, root.children, strict=True)}
    assert weights == {"清晰": 7 + F(14, 15), "稍糊": 5 + F(10, 15), "模糊": 3 + F(6, 15)}


def test_c45_scores_watermelon_with_missing_values_as_the_book_does():

    data = textbook("watermelon_2.0alpha")
    rows = Rows.of(data)
    search = C45.of(rows.table, dtprob.C45Rules())
    candidates = [
        t for seen in tabulate_all(rows, search.criterion) for t in search.best_tests(seen)[:1]
    ]
    gains = {candidate.feature: round(candidate.gain, 3) for candidate in candidates}
    printed = {"色泽": 252, "根蒂": 171, "敲声": 145, "纹理": 424, "脐部": 289, "触感": 6}
    assert gains == {name: F(value, 1000) for name, value in printed.items()}


@pytest.mark.parametrize(
    ("name", "source"),
    [("animals",) * 2, ("fish",) * 2, ("loan", "lihang_loan"), ("weather", "weather_nominal")],
)
def test_bundled_tables_are_the_textbook_ones(name, source):
    assert dtprob.datasets.load(name) == textbook(source)
