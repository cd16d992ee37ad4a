"""Excel workbooks."""

from collections.abc import Collection
from datetime import date
from io import BytesIO
from typing import Any

from dtprob.data.dates import date_text, to_seconds
from dtprob.errors import DataError, unknown
from dtprob.read.grid import Grid, double_text
from dtprob.read.layout import arrange
from dtprob.read.options import Options, option


def read_sheet(data: bytes, options: Options, features: Collection[str]) -> Grid:
    """The table in one sheet of a workbook."""
    import python_calamine as calamine

    try:
        sheet = _choose(calamine, calamine.load_workbook(BytesIO(data)), options.sheet)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.MergedCellsNotSupported:
        raise DataError("an OpenDocument sheet cannot be read; save it as xlsx or CSV") from None
    except calamine.CalamineError as error:
        raise DataError(f"not a readable workbook: {' '.join(str(error).split())}") from None
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:  # such a cell is in each of its rows
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    decimal = options.decimal or "."
    records = ((i, [_text(cell, decimal) for cell in row]) for i, row in enumerate(rows, 1))
    return arrange(records, options, features)


def _choose(calamine: Any, book: Any, name: str | None) -> Any:
    """The named sheet, or the first that could hold a table if no later one is larger."""
    if name is not None:
        if name not in book.sheet_names:
            raise unknown("sheet", name, book.sheet_names)
        return book.get_sheet_by_name(name, load_merged_cells=True)
    sheets = [
        book.get_sheet_by_name(about.name, load_merged_cells=True)
        for about in book.sheets_metadata
        if about.typ == calamine.SheetTypeEnum.WorkSheet
        and about.visible == calamine.SheetVisibleEnum.Visible
    ]
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled
    if not tables:
        raise DataError("the table is empty")
    largest = max(tables, key=lambda sheet: sheet.height * sheet.width)
    if largest is not tables[0]:
        raise DataError(
            f"the first sheet, {tables[0].name!r}, is not the largest; choose one, "
            f"as in {option('sheet', largest.name)}"
        )
    return largest


def _text(cell: Any, decimal: str) -> str:
    """A stored value, written so that reading it back loses nothing."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return double_text(cell).replace(".", decimal)
    if isinstance(cell, date):
        return date_text(to_seconds(cell))
    return str(getattr(cell, "value", cell))  # an error has its text in `value`
