"""A quicker way through a long column of numbers as programs write them.

It takes only columns that raise no question, and leaves every other to the cell-by-cell reader.
"""

from collections.abc import Collection
from typing import Any

from numpy.typing import NDArray

from dtprob.data.column import Keys
from dtprob.exact import from_float, parse_decimal
from dtprob.read.numbers import SAFE_LENGTH

MIN_ROWS = 50_000
"""From here the time saved repays importing Arrow."""

# No leading zero, and an exponent too small to leave the range of normal doubles.
_NUMBER = r"^-?(0|[1-9][0-9]{0,29})(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,2})?$"
_MIGHT_GROUP_THOUSANDS = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}([eE]|$)"


def bulk_doubles(cells: NDArray[Any], missing: Collection[str]) -> Keys | None:
    """The texts as doubles, if each is missing or plainly has the value of a double.

    >>> import numpy as np
    >>> bulk_doubles(np.array(["0.5", "?", "12"]), {"?"}), bulk_doubles(np.array(["1.234"]), {"?"})
    (array([ 0.5,  nan, 12. ]), None)
    """
    import pyarrow as arrow
    from pyarrow import compute

    def matching(texts: Any, pattern: str) -> int:
        return int(compute.sum(compute.match_substring_regex(texts, pattern), min_count=0).as_py())

    for part in cells[:100], cells:  # most columns of words give themselves away at once
        texts = arrow.array(part.tolist(), arrow.large_string())
        texts = compute.if_else(
            compute.is_in(texts, arrow.array(list(missing), texts.type)), None, texts
        )
        if matching(texts, _NUMBER) + texts.null_count < len(texts):
            return None
    if 0 < matching(texts, _MIGHT_GROUP_THOUSANDS) == matching(texts, r"\."):
        return None
    doubles = texts.cast(arrow.float64())
    long = compute.greater(compute.binary_length(texts), SAFE_LENGTH)
    typed, shortest = texts.filter(long), doubles.filter(long).cast(texts.type)
    for text in typed.filter(compute.not_equal(typed, shortest)):
        if from_float(float(text.as_py())) != parse_decimal(text.as_py()):
            return None
    keys: Keys = doubles.to_numpy(zero_copy_only=False) + 0.0  # makes -0 into 0
    return keys
