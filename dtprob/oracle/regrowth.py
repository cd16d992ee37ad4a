"""Judging a C4.5 tree by finding a legal growth that collapses and prunes to it.

Pruning may raise a subtree onto rows that it was not grown on, so its splits cannot be judged
where they now stand. Each keeps the ruling that it had where it grew.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from attrs import define, evolve, field

from dtprob.oracle.error_pruning import Grown, collapsed, pruned
from dtprob.oracle.fitted import Claim, Question, preorder
from dtprob.oracle.judge import Judge
from dtprob.oracle.replay import Replay, divide, known_parts, same_split
from dtprob.oracle.rulings import (
    OPTIMAL,
    FaultKind,
    Ruling,
    Verdict,
    fault,
    split_text,
    unsupported,
    worse,
)
from dtprob.oracle.table import Rows
from dtprob.recursion import Recursive, unwind

BUDGET = 5_000
"""Ways to break hidden ties are tried until their number times the table's rows reaches this."""


@define
class _Grower:
    """Grows by the rules. `picks` says which way to break each tie that no guide settles."""

    judge: Judge
    guide: Sequence[Claim]
    obey: bool
    """Whether the guide's splits are followed even if they are not legal."""
    progress: Callable[[float], object]
    picks: list[int] = field(factory=list)
    widths: list[int] = field(factory=list)
    done: float = 0

    def grow(self, rows: Rows, depth: int, at: int | None) -> Recursive[Grown]:
        judge, ruling = self.judge, None
        hint = None if at is None else self.guide[at].question
        if hint is not None and len(rows):
            parts = divide(rows, hint)
            ruling = judge.split(rows, depth, hint, parts)
            if ruling.is_fault and not self.obey:
                ruling = None
        if ruling is None or hint is None or at is None:
            if not len(rows) or not (stop := judge.stop(rows, depth)).is_fault:
                self.done += float(rows.weight / judge.table.root.weight)
                self.progress(min(self.done, 1))
                return Grown(rows, stop if len(rows) else OPTIMAL)
            hint = self._pick(judge.choices(rows))
            parts = divide(rows, hint)
            ruling, below = judge.split(rows, depth, hint, parts), [None] * len(parts)
        else:
            below = list(self.guide[at].children)  # type: ignore[arg-type]
        children = []
        for part, child in zip(parts, below, strict=True):
            children.append((yield self.grow(part, depth + 1, child)))
        return Grown(rows, ruling, hint, children)

    def _pick(self, choices: list[Question]) -> Question:
        if len(choices) == 1 or self.judge.profile.first_ties:
            return choices[0]
        self.widths.append(len(choices))
        self.picks += [0] * (len(self.widths) - len(self.picks))
        return choices[self.picks[len(self.widths) - 1]]

    def trees(self) -> Iterator[Grown]:
        """The finished tree for each way to break the ties."""
        judge = self.judge
        while True:
            self.widths = []
            tree = unwind(self.grow(judge.table.root, 0, 0))
            tree = unwind(collapsed(judge, tree))[0] if judge.profile.collapse else tree
            yield unwind(pruned(judge, tree)) if judge.options.confidence else tree
            while self.picks and self.picks[-1] + 1 == self.widths[len(self.picks) - 1]:
                self.picks.pop()
            if not self.picks:
                return
            self.picks[-1] += 1


def regrown_rulings(
    judge: Judge, replay: Replay, progress: Callable[[float], object]
) -> list[Ruling]:
    """The rulings from the first growth that explains the tree, or else from the nearest."""
    raises = bool(judge.options.confidence and judge.options.subtree_raising)
    plans: list[tuple[Sequence[Claim], bool]] = [(replay.nodes, True)]
    if judge.fitted.grown:
        plans.insert(0, (judge.fitted.grown, False))
    elif raises:
        plans.insert(0, ([Claim()], False))
    own = cache(lambda i: judge.node(replay, i))
    attempts: list[list[Ruling]] = []
    exhausted = True
    for guide, obey in plans:
        grower = _Grower(judge, guide, obey, (lambda _: None) if attempts else progress)
        for n, tree in enumerate(grower.trees(), 1):
            rulings = _compared(judge, replay, tree, own, raises and not obey)
            if not any(r.verdict in (Verdict.FAULT, Verdict.UNSUPPORTED) for r in rulings):
                return rulings
            attempts.append(rulings)
            if grower.widths and (judge.fitted.grown or n * len(judge.table.root) >= BUDGET):
                exhausted = False
                break
    nearest = min(attempts[::-1], key=lambda rulings: sum(r.is_fault for r in rulings))
    if exhausted or judge.fitted.grown:  # `grown` shows the ties that were taken
        return nearest
    doubt = unsupported("too many ties were pruned away to try them all; export `grown` too")
    return [doubt if r.is_fault and (raises or r.kind in _BY_PRUNING) else r for r in nearest]


_BY_PRUNING = FaultKind.EARLY_STOP, FaultKind.WRONG_PRUNING


def _compared(
    judge: Judge, replay: Replay, tree: Grown, own: Callable[[int], Ruling], may_be_raised: bool
) -> list[Ruling]:
    rulings, stack = [OPTIMAL] * len(replay.nodes), [(0, tree)]
    while stack:
        i, node = stack.pop()
        rows, claim = replay.rows[i], replay.nodes[i]
        if claim.question is None and node.question is None:
            rulings[i] = node.ruling
        elif claim.question and node.question and same_split(rows, claim.question, node.question):
            rulings[i] = node.ruling
            twins = dict(zip(_keys(rows, node.question), node.children, strict=True))
            for child, key in zip(claim.children, _keys(rows, claim.question), strict=True):
                if len(replay.rows[child]):
                    stack.append((child, twins[key]))
                else:
                    for j in preorder(replay.nodes, child):
                        rulings[j] = own(j)
        else:
            for j in preorder(replay.nodes, i)[1:]:
                stopped = may_be_raised or own(j).kind is FaultKind.EARLY_STOP
                rulings[j] = unsupported("it lies below a fault in pruning") if stopped else own(j)
            rulings[i] = _mismatch(judge, claim.question, node, own(i))
    return rulings


def _keys(rows: Rows, question: Question) -> list[bytes]:
    return [part.index.tobytes() for part in known_parts(rows, question)]


def _mismatch(judge: Judge, question: Question | None, right: Grown, own: Ruling) -> Ruling:
    found, expected = (
        split_text(judge.table, q) if q else "a leaf" for q in (question, right.question)
    )
    wrong = fault(FaultKind.WRONG_PRUNING, found, f"{expected}, after pruning", None)
    if question is None and judge.options.confidence:
        return evolve(wrong, shortfall=own.shortfall)
    return worse(own, wrong)
