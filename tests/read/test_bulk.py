"""The quick way through long columns gives what the cell-by-cell reader gives."""

from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import dtprob
from dtprob.read import bulk
from tests.read.helpers import read

AWKWARD = [
    *("", "NA", "-999.0", "007", "-0", "1.234", "12.500", "1.234e2", "1,5", " 7", "5.", "inf"),
    *("9007199254740993", "0.10000000000000000", "0.10000000000000001", "1e-400", "word"),
]
cells = st.one_of(
    st.floats(-1e20, 1e20).map(repr), st.integers(-99, 99).map(str), st.sampled_from(AWKWARD)
)
options = st.sampled_from([{}, {}, {"missing": [-999]}, {"keep": "NA"}, {"decimal": ","}])


def outcome(text, **how):
    try:
        return read(text, header_row=1, **how)
    except dtprob.DataError as error:
        return str(error)


@settings(max_examples=600)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=3), st.sampled_from(";\t"), options)
def test_the_same_table_or_the_same_message(rows, separator, how):
    text = "".join(separator.join([*row, "y"]) + "\n" for row in [("a", "b"), *rows])
    with patch.object(bulk, "MIN_ROWS", 0):
        quick = outcome(text, **how)
    assert quick == outcome(text, **how)


def test_doubles_as_python_writes_them_take_the_quick_way():
    x = np.random.default_rng(0).normal(size=20_000) * 10.0 ** (np.arange(20_000) % 60 - 30)
    assert bulk.bulk_doubles(np.array(list(map(repr, x.tolist()))), {""}).tolist() == x.tolist()
