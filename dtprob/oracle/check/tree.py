"""One tree under audit: its rows replayed, and every check on its nodes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from attrs import evolve, frozen

from dtprob.data import Dataset
from dtprob.engine.choice import suits_audit
from dtprob.oracle.check.binary import BinaryJudge
from dtprob.oracle.check.clearance import Clearance
from dtprob.oracle.check.figures import check_figures
from dtprob.oracle.check.growth import check_growth
from dtprob.oracle.check.impurities import check_impurity
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.placement import check_placement
from dtprob.oracle.check.records import check_lookups, check_predictions, check_records
from dtprob.oracle.check.replay import Replay
from dtprob.oracle.check.rulings import OPTIMAL, Fact, Ruling, fault, unsupported, worse
from dtprob.oracle.check.screen import Screen
from dtprob.oracle.check.spark import after_subtraction
from dtprob.oracle.check.trust import taken_on_trust
from dtprob.oracle.verdicts import FaultKind
from dtprob.spec.learner import Progress


@frozen(eq=False)
class TreeCheck:
    """A judge, and the rows that reach each node of its tree."""

    judge: Judge
    clearance: Clearance | None = None

    @cached_property
    def replay(self) -> Replay:
        """The rows at each node."""
        clearance, judge = self.clearance, self.judge
        return clearance.replay if clearance else Replay.of(judge.table, judge.fitted.nodes)

    @cached_property
    def _doubted(self) -> Replay:
        """That replay, through just the nodes that were not cleared."""
        return evolve(self.replay, order=self.clearance.doubted) if self.clearance else self.replay

    @cached_property
    def outputs(self) -> list[TreeCheck]:
        """With several targets, the check of each one's values."""
        return list(map(TreeCheck, self.judge.outputs))

    @cached_property
    def records(self) -> list[Ruling]:
        """For each node, the ruling on its sizes and values."""
        judge, replay = self.judge, self._doubted
        found = [OPTIMAL] * len(replay.nodes)
        for i in replay.order:
            found[i] = check_records(judge, replay.nodes[i], replay.rows[i])
            if judge.profile.spark_growth:
                above = replay.rows[max(replay.parents[i], 0)]
                found[i] = after_subtraction(found[i], replay.rows[i], above)
        for output in self.outputs:
            found = list(map(worse, found, output.records))
        if why := judge.unjudged:  # whatever changes the splits may change the records too
            return [unsupported(why) if ruling.is_fault else ruling for ruling in found]
        return found

    def rulings(self, engine: str, progress: Progress) -> list[Ruling]:
        """For each node, the gravest of all the rulings on it."""
        judge, replay, half = self.judge, self._doubted, 0.5 * bool(self.clearance)
        n_cells = sum(len(replay.rows[i]) for i in replay.order) * len(judge.table.columns)
        if isinstance(judge, BinaryJudge) and not half and suits_audit(engine, n_cells):
            judge.screen = Screen.of(judge, replay, judge.draws, lambda done: progress(done / 2))
            half = 0.5 if judge.screen else 0.0
        growth = check_growth(judge, replay, lambda done: progress(half + done * (1 - half)))
        for kind, why in judge.fitted.doubts.items():
            growth = [unsupported(why) if r.is_fault and r.kind is kind else r for r in growth]
        rulings = list(map(worse, growth, self.records))
        for i, ruling in self._others(replay):
            rulings[i] = worse(rulings[i], ruling)
        if judge.has_blurred_bounds:
            blurred = unsupported(Fact("blurred_bounds"))
            return [
                blurred if r.is_fault and r.kind is not FaultKind.PURE_SPLIT else r for r in rulings
            ]
        return rulings

    def _others(self, replay: Replay) -> Iterator[tuple[int, Ruling]]:
        judge = self.judge
        for i in () if judge.unjudged else replay.order:
            yield i, check_placement(judge, replay, i)
            yield i, check_impurity(judge, replay, i)
        yield from () if judge.unjudged else check_figures(judge, replay)
        yield from check_predictions(judge, replay).items()
        for each in self.outputs:
            yield from check_predictions(each.judge, each.replay).items()
        yield from check_lookups(judge, replay).items()
        for seen in judge.fitted.discrepancies:
            ruling = fault(seen.kind, Fact("said", seen.found), Fact("said", seen.expected), None)
            example: Any = None if seen.row is None else (seen.row, {})
            yield seen.node, evolve(ruling, harmless=seen.harmless, example=example)

    def trusted(self, data: Dataset, rulings: list[Ruling]) -> list[Fact]:
        """What could be wrong without changing any of these rulings."""
        return taken_on_trust(self.judge, self._doubted, data, rulings)
