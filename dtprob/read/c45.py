"""C4.5's pair of files: .names declares the columns, and .data or .test holds the rows."""

import re
from collections.abc import Iterator

from dtprob.data.arrays import check_names
from dtprob.data.column import Kind
from dtprob.errors import DataError
from dtprob.read.decoding import lines
from dtprob.read.grid import Grid, Record, TextColumn, transposed
from dtprob.read.options import Options

_COMMENT = re.compile(r"(?<!\\)\|.*")
_ENTRY_END = re.compile(r"(?<!\\)\.(?=\s|$)|(?<![,:\s])[ \t]*\n")


def _items(entry: str, mark: str) -> list[str]:
    parts = re.split(rf"(?<!\\){mark}", entry)
    return [re.sub(r"\\([,:?.|])", r"\1", x) if mark == "," else x for x in map(_spaced, parts)]


def _spaced(text: str) -> str:
    return " ".join(text.split())


def read_c45(text: str, names: str, options: Options) -> Grid | None:
    """The table in `text`, or None if `names` is prose, as it is for many public tables."""
    entries = [_items(x, ":") for x in _ENTRY_END.split(_COMMENT.sub("", names)) if x.strip()]
    if [len(entry) for entry in entries] != [1] + [2] * max(1, len(entries) - 1):
        return None
    target = entries[0][0]  # the classes; or, as C5.0 has it, one of the attributes
    types = [(_items(name, ",")[0], word) for name, word in entries[1:]]
    if target not in dict(types):
        types.append((target := "class", "discrete"))
    check_names(name for name, _ in types)

    def records() -> Iterator[Record]:
        for row, line in enumerate(lines(text), 1):
            line = re.sub(r"(?<!\\)\.$", "", _COMMENT.sub("", line).strip())
            if line and row not in options.skip_rows:
                if len(cells := _items(line, ",")) != len(types):
                    raise DataError(f"row {row} lacks the {len(types)} values that .names declares")
                yield row, ["" if cell == "?" else cell for cell in cells]

    cells, rows = transposed(records(), len(types))
    columns = (
        TextColumn(
            name,
            column,
            Kind.NUMERIC if word == "continuous" else Kind.CATEGORICAL,
            role="target" if name == target else "ignore" if word in ("ignore", "label") else None,
        )
        for (name, word), column in zip(types, cells, strict=True)
    )
    return Grid(tuple(columns), rows)
