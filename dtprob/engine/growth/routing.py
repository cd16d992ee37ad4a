"""Sending many rows through one of C4.5's tests."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from attrs import frozen

from dtprob.data import Column
from dtprob.data.column import Keys, Rows
from dtprob.engine.search.arrays import Array
from dtprob.tree import Split, Threshold
from dtprob.tree.splits import EVERY_BRANCH


@frozen(eq=False)
class Router:
    """A split in terms of a column's keys: a `limit`, or else one branch for each of `known`."""

    column: Column
    limit: float
    known: Keys | None
    missing: int

    @staticmethod
    def of(column: Column, split: Split, known: Keys | None) -> Router:
        """`known` has the keys of the split's categories, if it has any."""
        limit = column.key_at_most(split.threshold) if isinstance(split, Threshold) else 0
        return Router(column, limit, known, split.route(None))

    def groups(self, rows: Rows) -> Iterator[tuple[int, Array]]:
        """Each route that some of `rows` take, in order, with an index that picks them out.

        `EVERY_BRANCH` is first. Each new category has a route of its own, beyond the branches.
        """
        keys = self.column.keys[rows]
        if self.known is None:
            routes: Array = keys > self.limit
            if not self.column.has_missing:
                n_above = np.count_nonzero(routes)
                if n_above < len(rows):
                    yield 0, ~routes
                if n_above:
                    yield 1, routes
                return
        else:
            routes = np.searchsorted(self.known, keys)
            new = self.known.take(routes, mode="clip") != keys
            if new.any():
                routes[new] = len(self.known) + np.unique(keys[new], return_inverse=True)[1]
        routes = np.where(np.isnan(keys), self.missing, routes)
        if self.known is None:
            masks = ((route, routes == route) for route in (EVERY_BRANCH, 0, 1))
            yield from ((route, mask) for route, mask in masks if np.count_nonzero(mask))
            return
        order = np.argsort(routes)
        ordered = routes[order]
        starts = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist(), len(rows)]
        for start, end in pairwise(starts):
            yield int(ordered[start]), order[start:end]
