"""Where Spark MLlib differs from CART: merged leaves, empty draws and subtracted sums."""

from fractions import Fraction
from typing import TypeAlias

from attrs import evolve

from dtprob.errors import LimitError
from dtprob.oracle.check.binary import BinaryJudge
from dtprob.oracle.check.questions import branches
from dtprob.oracle.check.rulings import OPTIMAL, Fact, Ruling, unsupported
from dtprob.oracle.fitted import Question
from dtprob.oracle.verdicts import Verdict
from dtprob.recursion import Recursive, unwind
from dtprob.spec.rows import Rows

BUDGET = 2000
"""How many nodes may be regrown below one leaf."""

Growth: TypeAlias = list[tuple[Rows, Question | None]]
"""The rows and the test of each node of a subtree."""


class MergingJudge(BinaryJudge):
    """After growth, two leaves that predict the same class become one, from the bottom up."""

    def stop(self, rows: Rows, depth: int) -> Ruling:
        ruling = self._grown_stop(rows, depth)
        if not ruling.is_early_stop or self.table.numeric or not self.profile.merged_leaves:
            return ruling
        merged = evolve(ruling, verdict=Verdict.CONVENTION, reason="merged_leaves")
        try:
            if (growth := self.merged_growth(rows, depth)) is None:
                return ruling
            is_sure = all(self.table.can_search(part) for part, _ in growth)
        except LimitError:
            is_sure = False
        return merged if is_sure else unsupported(Fact("many_merged_ties"))

    def merged_growth(self, rows: Rows, depth: int) -> Growth | None:
        """A legal growth that has one class for a likeliest in every leaf, if there is any."""
        budget, known = BUDGET, dict[object, Growth | None]()

        def alike(rows: Rows, depth: int, y: int) -> Recursive[Growth | None]:
            nonlocal budget
            most = max(rows.counts.values()) - rows.total * self.profile.tolerance
            if rows.counts.get(y, 0) < most:  # what is likeliest in each leaf is so in their sum
                return None
            if (key := (rows.key, depth, y)) not in known and (budget := budget - 1) >= 0:
                known[key] = None if self._grown_stop(rows, depth).is_fault else [(rows, None)]
                for question in () if known[key] else self.choices(rows):
                    left, right = branches(self.table, rows, question)
                    first = yield alike(left, depth + 1, y)
                    if first and (second := (yield alike(right, depth + 1, y))):
                        known[key] = [(rows, question), *first, *second]
                        break
            return known.get(key)

        growth = next(
            filter(None, (unwind(alike(rows, depth, y)) for y in sorted(rows.counts))), None
        )
        if growth is None and budget < 0:
            raise LimitError("too many ties or draws")
        return growth

    def _grown_stop(self, rows: Rows, depth: int) -> Ruling:
        """Spark does not draw again where no drawn feature varies."""
        ruling, columns = super().stop(rows, depth), self.table.columns.values()
        if self.draws and ruling.is_early_stop:
            n_constant = sum(not self._varies(rows, column) for column in columns)
            return OPTIMAL if n_constant >= self.draws else ruling
        return ruling


def after_subtraction(ruling: Ruling, rows: Rows, above: Rows) -> Ruling:
    """The ruling on a node's records, where its sums are its parent's less its sibling's."""
    if not (ruling.is_fault and ruling.found and ruling.shortfall and len(rows)):
        return ruling
    error = Fraction(len(above) + 4, 2**51) * above.weight
    if ruling.found[0] == "number":
        error *= Fraction(max(map(abs, above.counts)), above.table.target_scale) / rows.weight
    elif ruling.found[0] not in ("weight", "class_weight"):
        return ruling
    is_near = isinstance(ruling.shortfall, (int, Fraction)) and ruling.shortfall <= error
    return evolve(ruling, verdict=Verdict.ROUNDING) if is_near else ruling
