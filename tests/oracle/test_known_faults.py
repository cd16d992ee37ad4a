"""Faults of scikit-learn 1.9.1 and rpart 4.1.19, on the trees that those versions made.

The trees are saved, so that a fix upstream changes nothing here. Each line of saved_faults.jsonl
holds a table and the library's tree for it, from `to_neutral`.
"""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from dtprob import Dataset, log2
from dtprob.oracle import audit

LINES = Path(__file__).with_name("saved_faults.jsonl").read_text("utf-8").splitlines()
SAVED = {case["name"]: case for case in map(json.loads, LINES)}


def audited(name):
    case = SAVED[name]
    return audit(case["tree"], Dataset.from_arrays(case["X"], case["y"], case["weights"]))


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("absolute error stops at zero gain", ["early_stop"]),
        ("squared error stops on XOR", ["early_stop"]),
        ("large offset", ["suboptimal_split"]),
        ("constant target", ["pure_split"] * 2),
        ("balanced class weights", ["pure_split"]),
        ("rpart midpoint", ["early_stop"]),
        ("rpart midpoint, unpruned", ["empty_branch"] * 30),
    ],
)
def test_it_is_caught(name, kinds):
    assert [fault.kind for fault in audited(name).faults] == kinds


def test_zero_heavy_targets_leave_impure_leaves():
    faults, y = audited("zero-heavy targets").faults, SAVED["zero-heavy targets"]["y"]
    stops = [fault for fault in faults if fault.kind == "early_stop"]
    assert stops and all(len({y[row] for row in fault.rows}) > 1 for fault in stops)


def test_the_shortfall_at_a_large_offset():
    # Squared errors of 2 against 1/2, over three rows.
    (fault,) = audited("large offset").faults
    assert fault.shortfall == Fraction(1, 2) and fault.expected.startswith("x0 <= 1,")


def test_rparts_entropy_misses_a_perfect_split_with_decimal_weights():
    # It leaves weights of 0.2 and 0.3 together, out of 1.4.
    fault = audited("rpart entropy with decimal weights").faults[0]
    left = log2(Fraction(5, 2)) * 2 + log2(Fraction(5, 3)) * 3
    assert (fault.kind, fault.node, fault.shortfall) == ("suboptimal_split", 0, left / 14)


def test_rparts_probabilities_are_wrong_for_a_class_lighter_than_1():
    (fault,) = audited("rpart probabilities").faults
    assert (fault.kind, fault.expected) == ("wrong_leaf", "probability 0.8 for 0")
