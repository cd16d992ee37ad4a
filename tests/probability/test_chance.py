"""The gain that a feature has by chance, and the gain less that."""

import math
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from matplotlib.figure import Figure
from sklearn.metrics.cluster import expected_mutual_information

import dtprob
from dtprob import Bits, DataError, LimitError, adjusted_gain, expected_gain, information_gain
from dtprob.cli import main
from dtprob.testing import strategies
from tests.support import table

WEATHER = dtprob.datasets.load("weather")


def with_id(data):
    columns = dict(zip(data.names, zip(*data.X, strict=True), strict=True))
    return table(data.y, **columns, id=[f"row {i}" for i in range(len(data))])


def test_outlook():
    assert round(expected_gain(WEATHER, "outlook"), 6) == Fraction("0.129867")


@settings(max_examples=40)
@given(strategies.datasets(max_rows=6, max_features=1, missing=True))
def test_it_is_the_mean_over_all_shuffles(data):
    x, shuffles = data.features[0].values(), set(permutations(data.y))
    mean = Bits.sum(information_gain(table(y, x=x), "x") for y in shuffles) / len(shuffles)
    assert expected_gain(data, "x0") == mean
    assert adjusted_gain(data, "x0") == information_gain(data, "x0") - mean


@given(strategies.contingency_tables(max_count=12))
def test_it_is_scikit_learns_expected_mutual_information(counts):
    cells = np.array(counts)
    cells = cells[cells.any(axis=1)][:, cells.any(axis=0)]
    theirs = expected_mutual_information(cells, cells.sum()) / math.log(2)
    assert float(expected_gain(counts)) == pytest.approx(theirs, abs=1e-10)


@given(strategies.datasets())
def test_an_id_gains_nothing_beyond_chance(data):
    assert adjusted_gain(with_id(data), "id") == 0


def test_only_adjusted_gain_passes_over_the_id():
    data = with_id(WEATHER)
    names = "entropy", "gain_ratio", "adjusted_gain"
    assert [dtprob.id3(data, name).root.split.feature for name in names] == ["id", "id", "outlook"]
    (best,) = dtprob.best_splits(data, "adjusted_gain")
    assert best.gain == adjusted_gain(data, "outlook")
    assert dtprob.audit(dtprob.id3(data), data, criterion="adjusted_gain").faults


@given(strategies.datasets())
def test_its_tree_is_audited_saved_and_explained(data):
    tree = dtprob.from_json(dtprob.to_json(dtprob.id3(data, "adjusted_gain")))
    assert dtprob.audit(tree, data).ok and "(adjusted gain)" in dtprob.to_steps(tree, data)


def test_refusals():
    with pytest.raises(DataError, match="whole counts"):
        expected_gain(table("ab", [0.5, 1], x=[1, 2]), "x")
    with pytest.raises(DataError, match="'x' has missing values"):
        dtprob.id3(table("aba", x=[1, 2, None]), "adjusted_gain")
    with pytest.raises(LimitError, match="20,000"):
        expected_gain([[20_000, 0], [0, 1]])


def test_the_command():
    lines = (
        CliRunner().invoke(main, ["gain", "weather", "--by", "adjusted_gain"]).stdout.split("\n")
    )
    assert lines[3].split()[-2:] == ["0.129867", "0.116883"] and "-0.101485" in lines[6]
    for n, advice in (3000, True), (30_000, False):
        done = CliRunner().invoke(main, ["gain", "-"], "x,y\n" + "p,a\nq,b\n" * (n // 2))
        assert done.exit_code == 0 and "adjusted_gain" not in done.stdout
        assert ("--by adjusted_gain" in done.stderr) == advice


def test_the_plot_by_enumeration():
    data = table("aab", x=[1, 2, 3])
    ax = dtprob.plot_bias(data, ax=Figure().subplots())
    curves = [list(line.get_ydata()) for line in ax.lines]
    # With two values, b is alone in one of three shuffles, and else leaves 2/3 bit or 1/3 of Gini.
    h = float(dtprob.entropy(data))
    expected = [[h - 4 / 9, h], [1 - 4 / 9 / h, h / math.log2(3)], [2 / 9, 4 / 9], [0, 0]]
    assert np.allclose(curves, expected)
