"""A column from a data frame or a list, read as the same cells in a file would be."""

from collections.abc import Collection

import numpy as np
from attrs import evolve

from dtprob.data.cells import value_text
from dtprob.data.column import Column, Kind
from dtprob.data.dates import TEXT_OF
from dtprob.data.reading import Reading
from dtprob.probability import Value
from dtprob.read.grid import TEXT, Grid, TextColumn
from dtprob.read.kinds import Reader
from dtprob.read.options import Options


def reread(
    column: Column, kind: Kind, known: Collection[Value], trained: Reading, given: Reading
) -> Column:
    """The column as `kind`, read as a tree's table was. `given` is how it has been read so far."""
    options = Options(keep=given.keep, case=given.case).after(trained)

    def text(value: Value) -> str:
        if isinstance(value, str) or column.kind in TEXT_OF:
            return value if isinstance(value, str) else TEXT_OF[column.kind](value)
        return value_text(value).replace(".", options.decimal or ".")

    keys, rows, codes = np.unique(column.keys, return_index=True, return_inverse=True)
    cells = np.array(["" if key != key else text(column.value(key)) for key in keys.tolist()], TEXT)
    source = TextColumn(
        column.name, cells, kind if given.from_file and kind is Kind.CATEGORICAL else None
    )
    found = Reader(Grid((source,), rows, lacking=("",)), options, trained).column(
        source, kind, known
    )
    return evolve(found, keys=found.keys[codes])
