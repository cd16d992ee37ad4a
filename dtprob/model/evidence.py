"""How well a tree's partition explains its training labels, before any probability is fitted."""

from dtprob.errors import LimitError
from dtprob.exact import Bits, Number, Rational
from dtprob.model.tree import Tree, as_tree
from dtprob.probability.chance import whole
from dtprob.tree import Leaf
from dtprob.tree.smoothing import checked_prior

MAX_EVIDENCE_ROWS = 10_000_000
"""The evidence has a logarithm for each row."""


def _rising(start: Rational, n: int) -> Bits:
    """log2 of start (start + 1) ... (start + n - 1)."""
    top, bottom = start.as_integer_ratio()
    return Bits.of([*((top + i * bottom, 1) for i in range(n)), (bottom, -n)])


def evidence(tree: Tree, prior: Number | None = None) -> Bits:
    """log2 of the marginal likelihood of the training labels, with a Dirichlet prior in each leaf.

    It is the product of the smoothed predictions, when the rows come one at a time in any order.
    The `prior` is by default that of a `smoothed` tree, or else 1.

    >>> import dtprob
    >>> evidence(dtprob.id3(dtprob.datasets.load("fish"))) == dtprob.log2("1/36")
    True
    """
    tree = as_tree(tree)
    exact = checked_prior((tree.prior or 1) if prior is None else prior, tree.is_classifier)
    if tree.root.weight > MAX_EVIDENCE_ROWS:
        raise LimitError(f"the evidence takes a total weight of at most {MAX_EVIDENCE_ROWS:,}")
    leaves = (node.distribution for node in tree.nodes() if isinstance(node, Leaf))
    n_classes = len(tree.root.distribution)
    return Bits.sum(
        Bits.sum(_rising(exact, n) for n in counts) - _rising(n_classes * exact, sum(counts))
        for counts in (whole(leaf.weights, "the evidence") for leaf in leaves)
    )
