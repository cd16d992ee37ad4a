"""Weka's ARFF."""

import re
from collections.abc import Iterator

from dtprob.data.column import Kind
from dtprob.errors import DataError
from dtprob.read.decoding import lines
from dtprob.read.grid import Grid, Record, TextColumn, tidy, transposed
from dtprob.read.options import Options, shown

_START = re.compile(r"(?:\s++|%.*+)*+@relation\s", re.I)
_DECLARATION = re.compile(r"\s*(@relation|@attribute)\s+", re.I)
_COMMENT = re.compile(r"}\s*%[^}]*$")
_SCALAR = re.compile(
    r"""(@attribute (?:'[^']*'|"[^"]*"|\S+))\s+(numeric|real|integer|date)\b.*""", re.I | re.S
)


def is_arff(text: str) -> bool:
    """Whether the text starts as ARFF does."""
    return _START.match(text) is not None


def read_arff(text: str, options: Options) -> Grid:
    """The table in an ARFF file, dense or sparse, with the kinds that it declares."""
    import arff

    kinds: list[Kind] = []
    row, current = 0, ""

    def source() -> Iterator[str]:
        # The library would round numbers to doubles and refuse dates, so it is told they are text.
        nonlocal row, current
        for current in lines(text):
            row += 1
            line = current
            if declaration := _DECLARATION.match(line):
                line = f"{declaration[1]} {line[declaration.end() :]}".strip()
                if scalar := _SCALAR.fullmatch(line):
                    kinds.append(Kind.DATE if scalar[2].lower() == "date" else Kind.NUMERIC)
                    line = f"{scalar[1]} string"
                elif declaration[1].lower() == "@attribute":
                    kinds.append(Kind.CATEGORICAL)
                    line = _COMMENT.sub("}", line)
            if row not in options.skip_rows:
                yield line

    try:
        table = arff.load(source(), return_type=arff.DENSE_GEN)
        records: Iterator[Record] = ((row, [x or "" for x in cells]) for cells in table["data"])
        columns, rows = transposed(records, len(table["attributes"]))
    except (arff.ArffException, ValueError, IndexError) as error:
        problem = {
            arff.BadNominalValue: "has a value that its attribute does not declare",
            arff.BadDataFormat: f"does not have {len(kinds)} values",
            arff.BadAttributeName: "declares a name for the second time",
            arff.BadAttributeType: "declares a type that is not numeric, nominal, string or date",
        }.get(type(error), "is not valid ARFF here")
        raise DataError(f"row {row}: {shown(current.strip())} {problem}") from None
    named = zip(table["attributes"], columns, kinds, strict=True)
    return Grid(
        tuple(TextColumn(tidy(name), cells, kind) for (name, _), cells, kind in named), rows
    )
