from io import BytesIO

import pytest

import dtprob


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return dtprob.read_table(BytesIO(data), **options)


def refusal(content, **options):
    """The message, which must be one line, without the file's name."""
    with pytest.raises(dtprob.DataError) as caught:
        read(content, **options)
    (line,) = str(caught.value).splitlines()
    return line.removeprefix("<input>: ")


def with_cells(cells, separator=";"):
    """A table whose column x holds these cells."""
    rows = [("x", "y"), *((f'"{cell}"', "a") for cell in cells)]
    return "".join(separator.join(row) + "\n" for row in rows)


def column(cells, separator=";", **options):
    return read(with_cells(cells, separator), **options).column("x")


def workbook(merge=None, **sheets):
    pytest.importorskip("python_calamine")
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(out := BytesIO())
    return out.getvalue()
