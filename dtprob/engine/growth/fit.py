"""The compiled twin of `dtprob.spec.learner.learn`."""

import gc
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from dtprob.data import Dataset
from dtprob.engine.growth.nodes import build
from dtprob.engine.growth.problem import Problem
from dtprob.engine.growth.pruning import prune
from dtprob.engine.growth.schedule import grow_in_threads
from dtprob.engine.growth.sharing import chooser
from dtprob.engine.jit import ENABLED, n_threads
from dtprob.spec.criteria import as_criterion
from dtprob.spec.learner import Approximation, Learned, Progress, learn, simplified
from dtprob.spec.rows import Rows
from dtprob.spec.rules import C45Rules, GreedyRules


def learn_compiled(data: Dataset, rules: GreedyRules, progress: Progress | None = None) -> Learned:
    """The tree that `rules` give on a table with no row of weight 0."""
    if not ENABLED:
        return learn(Rows.of(data, as_criterion(rules.criterion).is_numeric), rules, progress)
    with _threads() as threads, _collector_paused():
        problem = Problem.of(data, rules, threads.map)
        pruner = partial(prune, problem)
        if problem.has_shared_rows:
            return learn(problem.rows(), rules, progress, chooser(problem), pruner)
        # With no row in two leaves, the tree cannot outgrow the plain grower's limit.
        grown = grow_in_threads(problem, threads, progress)
        root, unproved = build(problem, grown), grown.records["unproved"].any()
        if isinstance(rules, C45Rules):
            root, _ = simplified(root, problem.rows(), rules, pruner)
        return root, frozenset([Approximation.CANDIDATE_SUBSETS] if unproved else [])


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
