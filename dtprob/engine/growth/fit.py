"""The compiled twin of `dtprob.spec.learner.learn`."""

import gc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from dtprob.data import Dataset
from dtprob.engine.growth.nodes import build
from dtprob.engine.growth.problem import Problem
from dtprob.engine.growth.pruning import prune
from dtprob.engine.growth.schedule import grow_in_threads
from dtprob.engine.growth.sharing import chooser
from dtprob.engine.jit import n_threads
from dtprob.spec.learner import Approximation, Learned, Progress, collapsed_and_pruned, learn
from dtprob.spec.rules import C45Rules, GreedyRules


def learn_compiled(data: Dataset, rules: GreedyRules, progress: Progress | None = None) -> Learned:
    """The tree that `rules` give on a table with no row of weight 0."""
    with ExitStack() as at_end:
        # A tree is many objects and no cycle. Looking for cycles would double the time to make it.
        if gc.isenabled():
            at_end.callback(gc.enable)
            gc.disable()
        threads = ThreadPoolExecutor(n_threads(), "dtprob")
        at_end.callback(threads.shutdown, wait=False, cancel_futures=True)
        problem = Problem.of(data, rules, threads.map)
        at_end.callback(problem.table.is_abandoned.fill, True)
        pruner = partial(prune, problem)
        if problem.has_shared_rows:
            return learn(problem.rows(), rules, progress, chooser(problem), pruner)
        # With no row in two leaves, the tree cannot outgrow the plain grower's limit.
        records, notes, settled = grow_in_threads(problem, threads, progress)
        root, unproved = build(problem, records, notes, settled), records["unproved"].any()
        if isinstance(rules, C45Rules):
            root, _ = collapsed_and_pruned(root, problem.rows(), rules, pruner)
        threads.shutdown()
        return root, frozenset([Approximation.CANDIDATE_SUBSETS] if unproved else [])
