"""The one grower. An algorithm is the function that chooses a node's split."""

from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

from dtprob.errors import LimitError
from dtprob.model.tree import Approximation
from dtprob.spec.candidate import Candidate
from dtprob.spec.conventions import MAX_EXTRA_NODES
from dtprob.spec.sample import Sample
from dtprob.tree import Leaf, Node, Split
from dtprob.tree.nodes import assemble

Choose: TypeAlias = Callable[[Sample], Candidate | None]
Progress: TypeAlias = Callable[[float], object]
"""Called from time to time with the part of the work that is done, from 0 to 1."""


def grow(
    root: Sample, choose: Choose, max_depth: int | None, progress: Progress | None = None
) -> tuple[Node, frozenset[Approximation]]:
    """Split from the top until each node is pure, too deep, or has no split to choose."""
    parts: list[Leaf | Split] = []
    approximations = set()
    done = 0.0
    stack = [(root, 0)]
    while stack:
        sample, depth = stack.pop()
        best = None if sample.is_pure or depth == max_depth else choose(sample)
        if best is None:
            parts.append(sample.leaf())
            if sample.rounded:
                approximations.add(Approximation.ROUNDED_SHARES)
            if progress:
                done += float(Fraction(sample.total * root.scale, sample.scale * root.total))
                progress(done)
        else:
            parts.append(best.split)
            if not best.exhaustive:
                approximations.add(Approximation.CANDIDATE_SUBSETS)
            stack += [(part, depth + 1) for part in reversed(sample.partition(best.split))]
            check_size(len(parts) + len(stack), len(root.rows))
    return assemble(parts), frozenset(approximations)


def check_size(n_nodes: int, n_rows: int) -> None:
    """Refuse a tree that is growing exponentially, as it can when missing values are shared."""
    if n_nodes > 2 * n_rows + MAX_EXTRA_NODES:
        raise LimitError(
            f"sharing missing values among branches has grown the tree past {n_nodes - 1:,} nodes; "
            "set max_depth, or use c45 or cart"
        )
