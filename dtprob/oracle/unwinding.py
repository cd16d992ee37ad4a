"""Recursion for trees of any depth: a function yields each call that it would have made."""

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")

Steps: TypeAlias = Generator[Any, Any, T]


class OutOfBudgetError(Exception):
    """A search through ties went on too long, so its node is `unsupported`."""


def run(steps: Steps[T]) -> T:
    """The value that `steps` returns."""
    calls: list[Steps[Any]] = [steps]
    value: Any = None
    while calls:
        try:
            call, value = calls[-1].send(value), None
        except StopIteration as end:
            value = end.value
            del calls[-1]
        else:
            calls.append(call)
    result: T = value
    return result
