"""Where a command's results, notes and progress go."""

import os
import secrets
import shutil
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from dtprob.engine.fallback import WATCHERS
from dtprob.errors import DataError
from dtprob.formats.text import inert, padded

QUIET_SECONDS = 1
"""A job shows no progress bar until it has taken this long."""


def note(message: str) -> None:
    """Tell the user something that is not the result."""
    click.echo(inert(message), err=True)


def emit(content: str | bytes, path: Path | None = None) -> None:
    """Write the result, as UTF-8, to standard output, or all at once to a file.

    A failure leaves no part of a file, and any old file as it was.
    """
    data = content if isinstance(content, bytes) else _line(content)
    if path is None or str(path) == "-":
        shown = isinstance(content, str) and sys.stdout.isatty()
        click.echo(_line(inert(str(content))) if shown else data, nl=False)
    elif path.exists() and not path.is_file():
        path.write_bytes(data)  # a device or a pipe, which must not be replaced
    else:
        _replace(path, data)


def _line(text: str) -> bytes:
    return (text.removesuffix("\n") + "\n").encode(errors="backslashreplace")


def _replace(path: Path, data: bytes) -> None:
    target = path.resolve()
    draft = target.with_name(f".dtprob-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise DataError(f"{path}: cannot write the file: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def refuse_overwrite(output: Path | None, *inputs: str | Path) -> None:
    """Stop before a result is written over what it was made from."""
    for source in (Path("/dev/stdin" if name == "-" else name) for name in inputs):
        if output is not None and output.is_file() and source.exists() and output.samefile(source):
            raise DataError(f"{output}: the output would overwrite the input")


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """A table whose first `left` columns are flush left."""
    return "\n".join("  ".join(row).rstrip() for row in padded(rows, range(left, len(rows[0]))))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None] | None]:
    """A function to call with the part done, from 0 to 1; None unless on a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, timer = bar.add_task(label, total=1), threading.Timer(QUIET_SECONDS, bar.start)
    with ExitStack() as stack:

        def compiling(is_on: bool) -> None:
            bar.update(task, description=label + " (compiling, only this once)" * is_on)
            if is_on:
                bar.start()

        stack.callback(lambda: bar.stop() if bar.live.is_started else None)
        timer.start()  # the first step of a job may be a long one
        stack.callback(timer.join)
        stack.callback(timer.cancel)
        WATCHERS.append(compiling)
        stack.callback(WATCHERS.remove, compiling)
        yield lambda done: bar.update(task, completed=done)
