"""How a function becomes machine code. Importing this module imports Numba."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

MAX_THREADS = 8

# Without Numba's runtime a kernel cannot allocate, and does not count references to its arrays,
# which would cost more than the whole search of a small node. There is no fastmath: the error
# bounds assume IEEE arithmetic.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """A compiled function that only other compiled functions call."""
    return cast(F, numba.njit(**_INNER)(function))


def entry(function: F, variant: str = "") -> F:
    """A compiled function that Python calls. It frees the GIL, and is cached on disk.

    Each `variant` has a cache of its own.
    """
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__doc__ = function.__doc__
    # Numba renews a cache only when the function's own file changes, but names it after this.
    copy.__qualname__ += f"_{variant}{_source_digest()}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(copy)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles afresh
        compiled.enable_caching()
    return cast(F, compiled)


def is_cached(function: Any) -> bool:
    """Whether an `entry` has been compiled, in this process or an earlier one."""
    folder, pattern = function.stats.cache_path, f"*{function.__qualname__}*.nbi"
    return bool(function.signatures or (folder and any(Path(folder).glob(pattern))))


def n_threads() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS if that is set."""
    return min(int(vars(numba.config)["NUMBA_NUM_THREADS"]), MAX_THREADS)


@cache
def _source_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    kernels = b"".join(source for source in sources if b"dtprob.jit import" in source)
    return hashlib.sha256(kernels).hexdigest()[:12]
