"""The screen: for each node, the few thresholds that the exact judge needs to see.

Importing this module imports Numba.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen

from dtprob.data import Kind
from dtprob.oracle import kernel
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


@frozen(eq=False)
class Screen:
    """For each screened node, its thresholds as (feature, below, above, side, is its own)."""

    judge: BinaryJudge
    features: frozenset[int]
    kept: dict[Rows, list[tuple[int, float, float, int, int]]]

    def cuts(self, rows: Rows, own: Loss) -> list[Cut] | None:
        """Those thresholds with their exact losses, or None if the node was not screened."""
        if (kept := self.kept.get(rows)) is None:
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
    room = _ROOM * len(features)
    job = _job(judge, replay, features, np.concatenate(leaves), room)
    work = np.cumsum(job.nodes[:, 2] - job.nodes[:, 0]) * len(features)
    keys, kept, node = [table.columns[j].keys for j in features], {}, 0
    while node < len(work):
        last = min(len(work), int(np.searchsorted(work, work[node] + _CELLS)) + 1)
        first, node = node, kernel.screen_nodes(job, node, last, room)
        found = job.found[: job.sizes[first:node].clip(0).sum()]
        ends = np.empty((2, len(found)))
        for f, column in enumerate(keys):
            at = np.flatnonzero(found[:, 0] == f)
            ends[:, at] = column[found[at, 1:3].T]
        named = np.array(features)[found[:, 0]].tolist()
        lines, top = list(zip(named, *ends.tolist(), *found[:, 3:].T.tolist(), strict=True)), 0
        for i, size in zip(replay.order[first:node], job.sizes[first:node].tolist(), strict=True):
            if size >= 0:
                kept[replay.rows[i]], top = lines[top : top + size], top + size
        progress(float(work[node - 1] / work[-1]))
    return Screen(judge, frozenset(features), kept)


def _nodes(
    judge: BinaryJudge, replay: Replay, features: list[int]
) -> list[tuple[int, int, int, int]]:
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
    rows = index[np.argsort(keys[index])]
    ordered = keys[rows]
    ranks = np.cumsum(np.concatenate([[False], ordered[1:] != ordered[:-1]]))
    return np.where(np.isnan(ordered), kernel.MISSING, ranks) << 32 | rows


def _job(
    judge: BinaryJudge, replay: Replay, features: list[int], laid_out: Any, room: int
) -> kernel.Job:
    table, profile, least = judge.table, judge.profile, judge.side_minimum
    n, total = len(table.weights), table.root.total
    place = np.zeros(n, np.int32)
    place[laid_out] = np.arange(len(laid_out))
    seen = (table.seen[j] for j in features)
    slop = 0 if total < 2**53 else 2**-20  # for rounding in sums of weights

    def amount(weight: int, direction: int) -> float:
        return min(weight, 2 * _LARGEST) * (1.0 + direction * slop)

    counts = np.arange(total + 1.0 if judge.criterion == "entropy" and total <= 8 * n else 0.0)
    return kernel.Job(
        order=np.array([_sorted(table.columns[j].keys, table.root.index) for j in features]),
        values=np.array([doubles(c) if profile.merge_within else c.keys for c in seen]),
        classes=np.zeros(n, np.int32) if table.numeric else table.targets.astype(np.int32),
        targets=np.array(doubles(table.target)) if table.numeric else np.zeros(n),
        weights=table.weights.astype(np.float64),
        place=place,
        nodes=np.array(_nodes(judge, replay, features), np.int64),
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
        found=np.zeros((max(2 * room, min(n * 8, 1 << 16)), 5), np.int64),
        found_scores=np.empty(max(2 * room, min(n * 8, 1 << 16))),
        sizes=np.empty(len(replay.nodes), np.int64),
    )
