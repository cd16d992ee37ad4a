"""From a text file's bytes to its lines."""

import re
from collections.abc import Iterator

from dtprob.errors import DataError
from dtprob.read.options import option

# A short table is too little evidence to choose among all the one-byte encodings: given them all,
# the detector takes a degree sign for Urdu.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030"),
)


def decode(data: bytes, encoding: str | None) -> str:
    r"""The text, with no byte-order mark and with \n for every line end.

    >>> decode("天气,打球\r\n晴,是".encode("gbk"), None)
    '天气,打球\n晴,是'
    """
    import chardet

    name = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS).get(
        "encoding"
    )
    advice = f"name its encoding, as in {option('encoding', 'utf-8')}"
    if name is None:
        raise DataError(f"not a table in any known format; if it is text, {advice}")
    try:
        text = data.decode(name)
    except LookupError:
        raise DataError(f"unknown encoding {name!r}") from None
    except UnicodeDecodeError as error:
        row = data[: error.start].decode(name, "replace").count("\n") + 1
        raise DataError(f"row {row}: the file is not {name} text; {advice}") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def lines(text: str) -> Iterator[str]:
    """The lines, with their ends, one at a time."""
    return (line[0] for line in re.finditer(r".*\n|.+", text))
