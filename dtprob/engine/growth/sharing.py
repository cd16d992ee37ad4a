"""Growth where missing values are shared among branches.

Shares make weights of hundreds of bits, which differ from node to node. So the plain grower keeps
the rows and their weights, and the kernels only make each node's choice.
"""

from fractions import Fraction

import numpy as np

from dtprob.engine.growth.growth import GROWERS, journal
from dtprob.engine.growth.nodes import splits
from dtprob.engine.growth.problem import Problem, in_target_order
from dtprob.engine.search.arrays import CLOSE, LEAF, OPEN, THRESHOLD, scratch
from dtprob.engine.search.choose import limits_of
from dtprob.engine.search.encode import Scaled, encode
from dtprob.learn.grow import Choose
from dtprob.spec.candidate import Candidate
from dtprob.spec.sample import Sample


def chooser(problem: Problem) -> Choose:
    """A stand-in for the plain search. Of its candidates, only the split is meant to be read."""
    whole, n_rows, n_features = problem.table, len(problem.data), len(problem.data.features)
    s, out = scratch(n_rows, n_features, len(problem.outcomes)), journal(n_rows, n_features)
    grow = GROWERS[problem.rules.name]
    ranks = np.empty(whole.order.shape, np.int32)
    for line, entries in zip(ranks, whole.order, strict=True):
        line[entries & 0xFFFFFFFF] = entries >> 32

    def choose(sample: Sample) -> Candidate | None:
        ids = {weight: i for i, weight in enumerate(dict.fromkeys(sample.weights))}
        weight_ids = np.array([ids[weight] for weight in sample.weights])
        labels, n = whole.labels[sample.rows], len(sample.rows)
        order = ranks.take(sample.rows, axis=1).astype(np.int64) << 32 | np.arange(n)
        order.sort()
        order[-1] = in_target_order(labels, weight_ids)
        weights = Scaled(list(ids), sample.scale)
        table = encode(order, whole.categorical, "entropy", labels, weight_ids, weights)
        out.stack[0] = 0, n, 0
        grow(table, s, out, 1, -1, 1, *limits_of(problem.search, problem.data, table))
        record = out.records[0]
        if record["kind"] == LEAF:
            return None
        if record["kind"] in (CLOSE, OPEN):
            return problem.choose_exactly(sample, record, out.notes)
        if record["kind"] == THRESHOLD:
            record["first"], record["last"] = sample.rows[[record["first"], record["last"]]]
        (split,) = splits(problem, out.records[:1], out.notes)
        return Candidate(split, Fraction(0))

    return choose
