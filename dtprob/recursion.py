"""Recursion that does not use Python's call stack."""

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")

Recursive: TypeAlias = Generator[Any, Any, T]
"""A function that writes each recursive call as `yield call(...)`."""


def unwind(call: Recursive[T]) -> T:
    """The result of a recursive function, at any depth.

    >>> def length(n):
    ...     return 1 + (yield length(n - 1)) if n else 0
    >>> unwind(length(5000))
    5000
    """
    stack = [call]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as returned:
            stack.pop()
            result = returned.value
    answer: T = result
    return answer
