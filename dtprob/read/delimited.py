"""CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from attrs import evolve

from dtprob.errors import DataError
from dtprob.read.decoding import lines
from dtprob.read.grid import Grid, Record
from dtprob.read.layout import SAMPLE_ROWS, arrange
from dtprob.read.options import Options

_SEPARATORS = "\t;,|"  # On a tie the first wins: commas also turn up in numbers and names.
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?\n')


def read_delimited(text: str, options: Options, features: Collection[str]) -> Grid:
    """The table in delimited text."""
    if hint := _EXCEL_HINT.match(text):
        text = "\n" + text[hint.end() :]
    head = "".join(islice(lines(text), SAMPLE_ROWS + (options.header_row or 0)))
    separator = options.separator or (
        hint[1] if hint else max(_SEPARATORS, key=lambda mark: _regularity(head, mark))
    )
    return evolve(arrange(_records(text, separator), options, features), separator=separator)


def _regularity(head: str, separator: str) -> tuple[int, int]:
    """How many rows this separator cuts into the same number of cells, and that number."""
    widths: Counter[int] = Counter()
    with suppress(DataError):  # the head may end inside quotes, and a real fault is met again
        for _, cells in _records(head, separator):
            widths[len(cells)] += 1
    return max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))


def _records(text: str, separator: str) -> Iterator[Record]:
    # Without `strict`, a quote that is never closed would swallow the rows below it.
    source = lines(_unpadded(text, separator))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    row = 1
    try:
        for cells in reader:
            yield row, cells
            row = reader.line_num + 1
    except csv.Error as error:
        problem = "a quote is not closed at the end of its cell"
        if "field limit" in str(error):
            problem += f", or a cell is longer than {csv.field_size_limit():,} characters"
        raise DataError(f"row {row}: {problem}") from None


def _unpadded(text: str, separator: str) -> str:
    """The text with no spaces after closing quotes, which a strict reader refuses."""
    if separator == " " or '" ' not in text:
        return text
    quoted_cell = rf'(?<![^\n{re.escape(separator)}])( *+"(?:[^"]++|"")*+") *'
    return re.sub(quoted_cell, r"\1", text)
