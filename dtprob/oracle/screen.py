"""The screen: for each node, the few thresholds that the exact judge needs to see.

Importing this module imports Numba.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from attrs import field, frozen

from dtprob.data import Kind
from dtprob.engine import audit_kernel as kernel
from dtprob.oracle.binary import BinaryJudge
from dtprob.oracle.impurity import Loss
from dtprob.oracle.limits import CLOSED
from dtprob.oracle.replay import Replay
from dtprob.oracle.rulings import Cut
from dtprob.oracle.table import Rows, doubles

SAFETY = 2.0
"""The derived error bound is multiplied by this."""

_CRITERIA = {"gini": kernel.GINI, "entropy": kernel.ENTROPY, "squared_error": kernel.SQUARES}
_LARGEST = 2**100  # of weights and targets, so that nothing overflows
_ROOM = 64  # thresholds for each feature at a node; a node with more is searched exactly
_CELLS = 4_000_000  # for one call, so that Ctrl-C and progress get their turn


Span: TypeAlias = tuple[int, int, int, int]
"""A line of `kernel.Job.nodes`."""

Kept: TypeAlias = list[tuple[int, float, float, int, int]]
"""Thresholds, as (feature, key below, key above, side for missing, whether the node's own)."""


@frozen(eq=False)
class Screen:
    """The thresholds of `features` that survive, at the tree's nodes and at any other rows."""

    judge: BinaryJudge
    features: list[int]
    keys: Any
    """A row of keys for each of those features."""
    job: kernel.Job
    kept: dict[Rows, Kept] = field(factory=dict)

    def run(
        self, nodes: Sequence[Rows], spans: Sequence[Span], progress: Callable[[float], object]
    ) -> Iterator[tuple[Rows, Kept]]:
        """Screen a tree, whose nodes are in preorder. A node with too many ties is left out."""
        job = self.job._replace(
            order=_sorted(self.keys, nodes[0].index), nodes=np.array(spans, np.int64)
        )
        work = np.cumsum(job.nodes[:, 2] - job.nodes[:, 0]) * len(self.features)
        node, room = 0, _ROOM * len(self.features)
        while node < len(work):
            last = min(len(work), int(np.searchsorted(work, work[node] + _CELLS)) + 1)
            first, node = node, kernel.screen_nodes(job, node, last, room)
            sizes = job.sizes[first:node].tolist()
            f, below, above, side, own = job.found[: sum(max(size, 0) for size in sizes)].T
            fields = np.take(self.features, f), self.keys[f, below], self.keys[f, above], side, own
            lines = zip(*(column.tolist() for column in fields), strict=True)
            for rows, size in zip(nodes[first:node], sizes, strict=True):
                if size >= 0:
                    yield rows, list(islice(lines, size))
            progress(float(work[node - 1] / work[-1]))

    def cuts(self, rows: Rows, own: Loss) -> list[Cut] | None:
        """Those thresholds with their exact losses, or None if too many survive."""
        if (kept := self.kept.get(rows)) is None and own is None:
            span = 0, len(rows), len(rows), kernel.ALL
            kept = dict(self.run([rows], [span], lambda _: None)).get(rows)
        if kept is None:
            return None
        judge, cuts = self.judge, []
        doubt = judge.side_minimum.doubtful_weight < judge.side_minimum.weight
        for feature, below, above, side, is_own in kept:
            loss, bar, presence = own, None, side == kernel.PRESENCE
            if not is_own or own is None or doubt:
                keys = judge.table.columns[feature].keys[rows.index]
                low = ~(keys > below) if side == 0 else keys <= below
                parts = rows.where(low), rows.where(~low)
                size = len(parts[0]), parts[0].total
                bar = judge.side_minimum.bars_either(*size, len(rows), rows.total)
                loss = judge.loss_of(parts)
            if bar == CLOSED:
                continue
            if presence:
                cuts.append(Cut(loss, feature, None, None, None, 1, bar))
            else:
                bar = judge.table.hidden_by(feature, below, above) or bar
                missing = None if side == kernel.NO_SIDE else side
                cuts.append(Cut(loss, feature, below, above, None, missing, bar))
        return cuts


def screen(
    judge: BinaryJudge, replay: Replay, progress: Callable[[float], object]
) -> Screen | None:
    """The screen of a tree, or None where doubles cannot bound the error or there is no gain."""
    table = judge.table
    features = [j for j, column in enumerate(table.columns) if column.kind is not Kind.CATEGORICAL]
    leaves = [replay.rows[i].index for i in replay.leaves]
    if (
        not features
        or judge.criterion not in _CRITERIA
        or any(len(node.children) not in (0, 2) for node in replay.nodes)
        or any(rows.shared for rows in replay.rows)
        or sum(map(len, leaves)) != len(table.root)
        or table.root.total > _LARGEST
        or (table.numeric and int(abs(table.targets).max()) > _LARGEST * table.target_scale)
    ):
        return None
    if table.profile.missing != "both_sides" and any(c.has_missing for c in table.columns):
        return None
    keys = np.array([table.columns[j].keys for j in features])
    made = Screen(judge, features, keys, _job(judge, features, leaves, len(replay.nodes)))
    nodes = [replay.rows[i] for i in replay.order]
    made.kept.update(made.run(nodes, _spans(judge, replay, features), progress))
    return made


def _spans(judge: BinaryJudge, replay: Replay, features: list[int]) -> list[Span]:
    nodes, start, places = [], 0, {j: f for f, j in enumerate(features)}
    for i in replay.order:
        rows, claim = replay.rows[i], replay.nodes[i]
        end, wanted = start + len(rows), kernel.ALL
        if len(rows.counts) < 2 or replay.depths[i] == judge.options.max_depth:
            wanted = kernel.NONE
        elif judge.draws:
            own = claim.question and judge.table.position(claim.question.feature)
            wanted = places.get(own, kernel.NONE)  # type: ignore[arg-type]
        middle = start + len(replay.rows[claim.children[0]]) if claim.children else end
        nodes.append((start, middle, end, wanted))
        start = start if claim.children else end
    return nodes


def _sorted(keys: Any, index: Any) -> Any:
    order = np.empty((len(keys), len(index)), np.int64)
    step = max(1, _CELLS // 16 // len(index))  # few features at once, to spare memory
    for f in range(0, len(keys), step):
        block = keys[f : f + step].take(index, axis=1)
        places = np.argsort(block)
        block = np.take_along_axis(block, places, 1)
        ranks = np.zeros(block.shape, np.int64)
        np.cumsum(block[:, 1:] != block[:, :-1], axis=1, out=ranks[:, 1:])
        order[f : f + step] = np.where(np.isnan(block), kernel.MISSING, ranks) << 32 | index[places]
    return order


def _job(judge: BinaryJudge, features: list[int], leaves: list[Any], n_nodes: int) -> kernel.Job:
    """All that stays the same from one run to the next."""
    table, profile, least = judge.table, judge.profile, judge.side_minimum
    n, total = len(table.weights), table.root.total
    place = np.zeros(n, np.int32)
    place[np.concatenate(leaves)] = np.arange(len(table.root))
    room = max(2 * _ROOM * len(features), min(n * 8, 1 << 16))
    seen = (table.seen[j] for j in features)
    slop = 0 if total < 2**53 else 2**-20  # for rounding in sums of weights

    def amount(weight: int, direction: int) -> float:
        return min(weight, 2 * _LARGEST) * (1.0 + direction * slop)

    counts = np.arange(total + 1.0 if judge.criterion == "entropy" and total <= 8 * n else 0.0)
    return kernel.Job(
        order=None,
        values=np.array([doubles(c) if profile.merge_within else c.keys for c in seen]),
        classes=np.zeros(n, np.int32) if table.numeric else table.targets.astype(np.int32),
        targets=np.array(doubles(table.target)) if table.numeric else np.zeros(n),
        weights=table.weights.astype(np.float64),
        place=place,
        nodes=None,
        criterion=_CRITERIA[judge.criterion],
        x_log_x=counts * np.log(np.maximum(counts, 1)),
        sure=(amount(least.rows, 0), amount(least.weight, 1)),
        possible=(
            amount(min(least.rows, least.exact_rows), 0),
            amount(min(least.doubtful_weight, least.exact_weight), -1),
            amount(least.frequency, -1),
        ),
        single=profile.precision == "float32",
        merge_within=float(profile.merge_within),
        tolerance=float(profile.tolerance),
        safety=SAFETY,
        scores=np.empty((8, n + 1)),
        sums=np.zeros((2, 1 if table.numeric else len(table.outcomes))),
        spare=np.empty(n + 1, np.int64),
        found=np.zeros((room, 5), np.int64),
        found_scores=np.empty(room),
        sizes=np.empty(n_nodes, np.int64),
    )
