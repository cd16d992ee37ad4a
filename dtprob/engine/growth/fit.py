"""The compiled twin of `dtprob.learn.plain.fit_plain`."""

import gc
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from dtprob.data import Dataset
from dtprob.engine.growth.nodes import build
from dtprob.engine.growth.problem import Problem
from dtprob.engine.growth.pruning import prune
from dtprob.engine.growth.schedule import grow_in_threads
from dtprob.engine.growth.sharing import chooser
from dtprob.engine.jit import ENABLED, n_threads
from dtprob.learn.c45_pruning import collapse
from dtprob.learn.grow import Progress, grow
from dtprob.learn.plain import Greedy, fit_plain
from dtprob.model.tree import Approximation
from dtprob.spec.rules import C45Rules
from dtprob.spec.sample import Sample
from dtprob.tree import Node


def fit_compiled(
    data: Dataset, rules: Greedy, progress: Progress | None = None
) -> tuple[Node, frozenset[Approximation]]:
    """The root that `rules` give on a table with no row of weight 0."""
    if not ENABLED:
        return fit_plain(data, rules, progress)
    with _threads() as threads, _collector_paused():
        problem = Problem.of(data, rules, threads.map)
        sample = None
        if problem.shares_missing and any(column.has_missing for column in data.features):
            sample = Sample.of(data)
            root, approximations = grow(sample, chooser(problem), rules.max_depth, progress)
        else:
            # With no row in two leaves, the tree cannot outgrow the plain grower's limit.
            grown = grow_in_threads(problem, threads, progress)
            root, unproved = build(problem, grown), grown.records["unproved"].any()
            approximations = frozenset([Approximation.CANDIDATE_SUBSETS] if unproved else [])
        if isinstance(rules, C45Rules) and rules.collapse:
            root = collapse(root, rules.collapse_slack)
        if isinstance(rules, C45Rules) and rules.prune:
            root, rounded = prune(problem, root, sample)
            if rounded:
                approximations |= {Approximation.ROUNDED_SHARES}
        return root, approximations


@contextmanager
def _threads() -> Iterator[Executor]:
    """A pool that an error or Ctrl-C does not wait for."""
    pool = ThreadPoolExecutor(n_threads(), "dtprob")
    try:
        yield pool
        pool.shutdown()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A tree is many objects and no cycle. Looking for cycles would double the time to make it."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
