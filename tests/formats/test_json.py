import json
from datetime import date
from fractions import Fraction as F
from pathlib import Path

import pytest
from attrs import astuple
from hypothesis import given
from hypothesis import strategies as st

import dtprob
from dtprob import DataError, from_json, to_json
from dtprob.data.reading import Notation, Reading
from dtprob.testing import strategies
from tests.read.helpers import read
from tests.support import table

WEATHER = dtprob.datasets.load("weather")
SAVED = to_json(dtprob.id3(WEATHER))


def assert_round_trip(tree):
    back = from_json(to_json(tree))
    assert astuple(back, recurse=False) == astuple(tree, recurse=False)
    assert to_json(back) == to_json(tree)
    return back


@given(st.data(), st.sampled_from(["classification", "regression"]))
def test_round_trip(draw, task):
    assert_round_trip(draw.draw(strategies.trees(task, min_rows=4, missing=True, weights=True)))


@pytest.mark.parametrize(
    "labels",
    [[0, 1], [False, True], ["0", "1"], ["true", "1/3"], [F(1, 3), F(1, 2)], ['"\n', "是"]],
)
def test_label_and_category_types_are_kept(labels):
    back = assert_round_trip(dtprob.id3(table(labels, x=labels)))
    for found in back.predict({"x": labels}), [value for (value,) in back.root.split.groups]:
        assert {(type(x), x) for x in found} == {(type(x), x) for x in labels}


def test_how_a_tree_was_made_is_kept():
    tree = dtprob.id3(WEATHER, "gain_ratio", dtprob.gain_ratio(WEATHER, "outlook"), max_depth=4)
    assert_round_trip(dtprob.prune_reduced_error(dtprob.pruning_path(tree)[-1].tree, WEATHER))
    assert_round_trip(dtprob.optimal(WEATHER, None, 0.01, "log_loss"))
    assert_round_trip(dtprob.c45(WEATHER, cut_penalty=False))


def test_numbers_longer_than_pythons_limit_for_text():
    weight = F(3**20000 + 1, 3**20000)
    assert assert_round_trip(dtprob.cart(table("a", [weight], x=[0]))).root.weight == weight


def test_a_model_saved_in_format_1_opens():
    tree = from_json(Path(__file__).with_name("format-1.json").read_bytes())
    rows = [
        [date(2024, 1, 1), 0.15, "red"],
        [date(2024, 1, 1), 0.16, "blue"],
        [date(2024, 1, 1), 0.16, None],
        [date(2024, 1, 2), 0, "red"],
        [date(2024, 1, 2), None, "red"],
    ]
    assert tree.predict(rows) == ["a", 7, "b", "a", "b"]
    assert tree.predict_proba(rows)[0]["a"] == F(6, 7)
    assert (tree.algorithm.min_leaf, tree.algorithm.max_depth) == (F(1, 2), 3)
    assert tree.pruning[0].alpha == dtprob.log2(3) / 100
    assert tree.approximations == {"candidate_subsets"}
    options = {"missing": ("-999",), "keep": ("NA",), "case": "lower"}
    assert tree.reading == Reading(from_file=True, whole_percents=True, **options)
    assert json.loads(to_json(tree))["version"] == 2
    assert_round_trip(tree)


def test_how_the_table_was_read_is_kept():
    text = "mass;day;at;w;y\n1,5 kg;31/01/2024;8:00;1;é\n2 kg;01/02/2025;9:00;2;b\n"
    tree = dtprob.cart(read(text.encode("utf-16"), numeric="mass", weights="w"))
    columns = {"mass": Notation(unit="kg"), "day": Notation(date_order="dmy", years=(2024, 2025))}
    assert assert_round_trip(tree).reading == Reading(
        from_file=True, decimal=",", encoding="utf-16", weights="w", columns=columns
    )


def changed(*path, to):
    document = json.loads(SAVED)
    place = document
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = to
    return json.dumps(document)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAVED[:300], "cut short: .* line 5"),
        ("", "not valid JSON"),
        (b"\x80\x04pickle", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not a dtprob model"),
        (changed("version", to=3), "version 3, but this dtprob reads 1 to 2; upgrade"),
        (changed("nodes", 2, "children", to=[0, 5]), "node 2: child 0 .* a cycle"),
        (changed("nodes", 2, "children", to=[2, 5]), "node 2: child 2 .* a cycle"),
        (changed("nodes", 2, "children", to=[4, 4]), "node 2: child 4 .* two parents"),
        (changed("nodes", 2, "children", to=[4, 99]), "node 2: child 99 does not exist"),
        (changed("nodes", 2, "children", to=[4]), "node 2: it needs 2 children"),
        (changed("nodes", 2, to={"weights": [["a", "1"]]}), "node 5: it is no node's child"),
        (changed("nodes", 2, "feature", to="wind"), "node 2: the feature 'wind' is not listed"),
        (changed("nodes", 2, "groups", to=[["a"], ["a"]]), "node 2: a category is listed twice"),
        (changed("nodes", 2, "missing", to=2), "node 2: missing is no branch"),
        (changed("nodes", 1, "weights", to=[["a", "-1"]]), "node 1: .* negative"),
        (changed("nodes", 1, "weights", to=[["a", "1e999999999"]]), "node 1: .* out of range"),
        (changed("nodes", 1, "weights", to=[["a", 0.1]]), "node 1: expected str"),
        (changed("nodes", to=[]), "nodes: the list is empty"),
        (changed("algorithm", "depth", to=3), "algorithm: the key 'depth' is not known"),
    ],
    ids=lambda x: x[:30] if len(x) < 60 else "",
)
def test_a_damaged_file_gets_one_line_that_names_the_place(text, message):
    with pytest.raises(DataError, match=message) as caught:
        from_json(text)
    assert "\n" not in str(caught.value)


def paths(x, path=()):
    keys = x if isinstance(x, dict) else range(len(x)) if isinstance(x, list) else ()
    return [found for key in keys for found in [(*path, key), *paths(x[key], (*path, key))]]


def test_no_damage_to_one_value_gives_a_crash():
    refused = 0
    for path in paths(json.loads(SAVED)):
        for junk in None, True, -1, 0.5, "", "1/0", [], [[]], {}, {"number": "x"}, {"bits": 1}:
            try:
                tree = from_json(changed(*path, to=junk))
                dtprob.to_text(tree), tree.rules(), tree.predict(WEATHER.X)
            except DataError:
                refused += 1
    assert refused > 500
