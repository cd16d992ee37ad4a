"""How a function becomes machine code. Importing this module imports Numba."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core.types import unliteral

F = TypeVar("F", bound=Callable[..., Any])

MAX_THREADS = 8

ENABLED = not vars(numba.config)["DISABLE_JIT"]
"""Kernels rely on machine integers, so under NUMBA_DISABLE_JIT the plain path does their work."""

_SOURCES = (
    "jit.py",
    "../spec/conventions.py",
    "audit/job.py",
    "search/*.py",
    "growth/partition.py",
)

# Without Numba's runtime a kernel cannot allocate, and does not count references to its arrays,
# which would cost more than the whole search of a small node. There is no fastmath: the error
# bounds assume IEEE arithmetic.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """A compiled function that only other compiled functions call."""
    compiled = numba.njit(**_INNER)(function)
    if ENABLED:  # Numba would compile it again for each constant that a caller passes
        typed = compiled.get_call_template
        compiled.get_call_template = lambda args, kws: typed(tuple(map(unliteral, args)), kws)
    return cast(F, compiled)


def inlined(function: F) -> F:
    """A `kernel` near the top. Numba optimises everything again at each level of calls."""
    return cast(F, numba.njit(inline="always", **_INNER)(function))


def entry(function: F, variant: str = "") -> F:
    """A compiled function that Python calls. It frees the GIL, and is cached on disk.

    Each `variant` has a cache of its own.
    """
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__doc__ = function.__doc__
    # Numba renews a cache only when the function's own file changes, but names it after this.
    copy.__qualname__ += f"_{variant}{_source_digest()}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(copy)
    if ENABLED:
        with suppress(RuntimeError):  # no folder is writable, so each process compiles afresh
            compiled.enable_caching()
    return cast(F, compiled)


def is_cached(function: Any) -> bool:
    """Whether an `entry` has been compiled, in this process or an earlier one."""
    if not ENABLED:
        return False
    folder, pattern = function.stats.cache_path, f"*{function.__qualname__}*.nbi"
    return bool(function.signatures or (folder and any(Path(folder).glob(pattern))))


def n_threads() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS if that is set."""
    return min(int(vars(numba.config)["NUMBA_NUM_THREADS"]), MAX_THREADS)


@cache
def _source_digest() -> str:
    """A digest of the files whose functions and constants end up in one another's machine code."""
    package = Path(__file__).parent
    paths = sorted(path for pattern in _SOURCES for path in package.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
