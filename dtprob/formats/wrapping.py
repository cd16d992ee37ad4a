"""Breaking text into lines, where a Chinese character is as wide as two letters."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console()


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells, broken at spaces where there are any.

    >>> wrap("有自己的房子", 8)
    ['有自己的', '房子']
    """
    if len(text) * (1 if text.isascii() else 2) <= width:
        return [text]
    from rich.text import Text

    return [line.plain for line in Text(text).wrap(_console(), width)]
