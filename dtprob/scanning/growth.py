"""Growing a tree on a scanned table, one level at a time."""

import math
from collections.abc import Iterator, Sequence

from attrs import evolve

from dtprob.data import Kind
from dtprob.data.scanned import Scanned
from dtprob.engine.choice import ENGINES, learn_by
from dtprob.errors import DataError, LimitError, checked_name
from dtprob.model import Tree
from dtprob.scanning.level import Level, Test
from dtprob.scanning.screen import Screen
from dtprob.scanning.table import Scan
from dtprob.spec import cart
from dtprob.spec.conventions import MAX_EXTRA_NODES
from dtprob.spec.criteria import as_criterion
from dtprob.spec.growth import best
from dtprob.spec.learner import Approximation, Progress, is_proved_leaf
from dtprob.spec.rules import CARTRules, GreedyRules, options_in_use
from dtprob.spec.table import ScaledTable
from dtprob.tree import Branch, Categories, Node, Split

CRITERIA = "gini", "entropy", "gain_ratio", "squared_error"

SMALL_NODE = 10_000
"""A node of up to this many rows is finished in memory, if it may grow four more levels."""

MAX_COLLECTED_CELLS = 5_000_000
"""One pass takes this many cells of small nodes into memory."""


def check_rules(name: str, criterion: object, options: Sequence[str]) -> None:
    """Refuse what a scan cannot do exactly."""
    for what in (*[name] * (name not in ("id3", "cart")), *options):
        raise DataError(f"a scanned table does not take {what}; it takes plain id3 and cart")
    if criterion not in CRITERIA:
        raise DataError(f"a scanned table takes {', '.join(CRITERIA)}, but not {criterion}")


def fit_scanned(scan: Scanned, rules: GreedyRules, engine: str, progress: Progress | None) -> Tree:
    """The tree that `fit` gives on the same rows in memory."""
    check_rules(rules.name, rules.criterion, [*options_in_use(rules)])
    assert isinstance(scan, Scan)
    checked_name("engine", engine, ENGINES)
    if scan.is_small:
        root, noted = learn_by(engine, scan.collect().without_zero_weights(), rules, progress)
        return Tree.fitted(root, scan.sketch, rules, noted)
    scan.check_listable()
    is_numeric = as_criterion(rules.criterion).is_numeric
    ranked = scan if is_numeric else scan.listed()
    ranked = ranked if isinstance(rules, CARTRules) else ranked.by_value(scan.names)
    level = Level.roots(ranked, ScaledTable.of(ranked.sketch, is_numeric))
    approximations: set[Approximation] = set()
    levels: list[list[Node | Split]] = []
    expected = min(rules.max_depth or math.inf, len(scan).bit_length())
    n_nodes = 0
    while True:
        made = dict(_decide(level, rules, len(levels), engine, approximations))
        levels.append([made[i] for i in range(len(made))])
        if (n_nodes := n_nodes + len(made)) > 2 * len(scan) + MAX_EXTRA_NODES:
            raise LimitError("sharing missing values has grown the tree too large; set max_depth")
        tests = {i: split_test(ranked, x) for i, x in enumerate(levels[-1]) if isinstance(x, Split)}
        if progress:
            progress(len(levels) / max(expected, len(levels) + 0.5) if tests else 1.0)
        if not tests:
            break
        level = level.below(tests)
    nodes: list[Node] = []
    for parts in reversed(levels):
        below = iter(nodes)
        nodes = [
            Branch(x, tuple(next(below) for _ in range(x.n_branches)))
            if isinstance(x, Split)
            else x
            for x in parts
        ]
    return Tree.fitted(nodes[0], scan.sketch, rules, approximations)


def _decide(
    level: Level, rules: GreedyRules, depth: int, engine: str, noted: set[Approximation]
) -> Iterator[tuple[int, Node | Split]]:
    """Each node's split, or else all that is below it."""
    left = math.inf if rules.max_depth is None else rules.max_depth - depth
    is_cart, columns = isinstance(rules, CARTRules), level.scan.sketch.features
    open_ = [i for i, rows in enumerate(level.nodes) if left and not rows.is_pure]
    if isinstance(rules, CARTRules):
        open_ = [i for i in open_ if cart.is_large_enough(level.nodes[i], rules)]
    small = [i for i in open_ if left > 3 and len(level.nodes[i]) <= SMALL_NODE]
    for batch in _batches(level, small):
        for i, data in level.collect(batch):
            rest = evolve(rules, max_depth=None if rules.max_depth is None else int(left))
            node, approximations = learn_by(engine, data, rest, None)
            noted |= approximations
            yield i, node
    searched = set(open_) - set(small)
    numeric = [f for f, c in enumerate(columns) if is_cart and c.kind is not Kind.CATEGORICAL]
    least = float(min(getattr(rules, "min_leaf", 0), 10**300))
    screen = Screen(rules.criterion == "entropy", (0, least), (0, least, math.inf))
    by_value = dict.fromkeys(set(range(len(columns))) - set(numeric))
    found = screen.edges(level, dict.fromkeys(searched, numeric))
    level.count({i: {**by_value, **cuts} for i, cuts in found.items()})
    if any(rows.rounded for rows in level.nodes):
        noted.add(Approximation.ROUNDED_SHARES)
    leaves = []
    for i in set(range(len(level.nodes))) - set(small):
        first = next(iter(best(rows := level.nodes[i], rules, depth)), None)
        if not (first.exhaustive if first else is_proved_leaf(rows, rules, depth)):
            noted.add(Approximation.CANDIDATE_SUBSETS)
        if first:
            yield i, first.split
        else:
            leaves.append(i)
    yield from level.leaves(leaves)


def _batches(level: Level, nodes: Sequence[int]) -> Iterator[list[int]]:
    batch, cells = list[int](), 0
    for i in nodes:
        batch.append(i)
        cells += len(level.nodes[i]) * (len(level.scan.names) + 4)
        if cells > MAX_COLLECTED_CELLS or i == nodes[-1]:
            yield batch
            batch, cells = [], 0


def split_test(scan: Scan, split: Split) -> Test:
    """Where a split sends each key."""
    column = scan.sketch.column(split.feature)
    start = scan.names.index(column.name), split.n_branches, split.route(None)
    if isinstance(split, Categories):
        return Test(*start, [*map(split.route, column.levels or ())], None, split.missing is None)
    limit = math.inf if split.threshold is None else column.key_at_most(split.threshold)
    return Test(*start, (0, 1), limit)
