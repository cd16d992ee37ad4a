"""Giving the plain path as long as it would take to get the compiled one ready.

A table's size says too little: 5,000 rows can make a tree of depth 3 or of depth 5,000. So the
plain path is tried against the clock, which picks only the engine and never the tree.
"""

import sys
from collections.abc import Iterator
from time import thread_time

from attrs import define, field, frozen

from dtprob.data import Column, Dataset, Kind
from dtprob.learn.plain import Greedy
from dtprob.spec.conventions import MAX_EXHAUSTIVE_CATEGORIES
from dtprob.spec.rules import CARTRules

SECONDS_TO_LOAD = 0.5
"""About how long Numba and the cached kernels take to load."""

SECONDS_BEFORE_COMPILING = 3.0
"""A fit that takes longer than this is worth compiling for, once."""

MIN_CELLS = 2000
"""From this size, kernels that are already loaded are used at once."""


class OutOfPatience(Exception):
    """The compiled path should take over."""


@define
class _Clock:
    algorithm: str
    started: float
    patience: float = SECONDS_TO_LOAD

    def check(self, foreseen: float = 0) -> None:
        seconds = thread_time() - self.started + foreseen
        if self.patience < seconds <= SECONDS_BEFORE_COMPILING and not self._is_cached():
            self.patience = SECONDS_BEFORE_COMPILING
        if seconds > self.patience:
            raise OutOfPatience

    def _is_cached(self) -> bool:
        from dtprob.engine.growth.growth import GROWERS
        from dtprob.engine.jit import is_cached

        return is_cached(GROWERS[self.algorithm])


@frozen(repr=False)
class _Timed(Dataset):
    """The plain path asks for a column whenever it divides a node, in growth and in pruning."""

    clock: _Clock = field(kw_only=True)

    def column(self, name: str | int) -> Column:
        self.clock.check()
        return super().column(name)


def on_the_clock(data: Dataset, rules: Greedy) -> Dataset:
    """The same table, except that a plain fit on it raises `OutOfPatience` if it runs long.

    This raises it at once if that can be foreseen.
    """
    growers = getattr(sys.modules.get("dtprob.engine.growth.growth"), "GROWERS", {})
    is_loaded = getattr(growers.get(rules.name), "signatures", None)
    if is_loaded and len(data) * len(data.features) >= MIN_CELLS:
        raise OutOfPatience
    clock, foreseen = _Clock(rules.name, thread_time()), 0.0
    if rules.max_depth != 0:
        for seconds in _root_costs(data, rules):
            clock.check(foreseen := foreseen + seconds)
    return _Timed(data.features, data.target, data.weight_column, data.n_unlabelled, clock=clock)


def _root_costs(data: Dataset, rules: Greedy) -> Iterator[float]:
    """Low estimates of the seconds that the root's search takes, for no clock can cut it short."""
    n_rows = len(data)
    yield 1e-7 * n_rows * len(data.features)
    n_labels = len(data.target.distinct)
    numeric = rules.criterion.endswith("error")
    by_entropy = not numeric and rules.criterion != "gini"
    for column in data.features if n_labels > 1 else ():
        n_values = len(column.distinct)
        cells = min(n_rows, n_values * n_labels)
        if rules.name == "id3" or (rules.name == "c45" and column.kind is Kind.CATEGORICAL):
            yield 2e-6 * n_values
            continue
        sweep = n_values * (3e-6 + 1e-7 * n_labels * by_entropy)
        if not isinstance(rules, CARTRules) or column.kind is not Kind.CATEGORICAL:
            yield sweep
        elif n_labels == 2 or rules.criterion == "squared_error":
            yield 2 * sweep
        elif n_values <= MAX_EXHAUSTIVE_CATEGORIES:
            yield 1e-7 * cells * 2**n_values
        else:
            yield 2 * sweep * (1 if numeric else n_labels)
