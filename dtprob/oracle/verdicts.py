"""What the audit can conclude."""

from enum import StrEnum

from dtprob.errors import DataError


class _Word(StrEnum):
    def __repr__(self) -> str:
        return repr(self.value)


class Verdict(_Word):
    """What the audit makes of one node."""

    OPTIMAL = "optimal"
    TIED = "tied"
    ROUNDING = "rounding"
    CONVENTION = "convention"
    UNSUPPORTED = "unsupported"
    FAULT = "fault"


class FaultKind(_Word):
    """What is wrong with a node."""

    SUBOPTIMAL_SPLIT = "suboptimal_split"
    EARLY_STOP = "early_stop"
    PURE_SPLIT = "pure_split"
    EMPTY_BRANCH = "empty_branch"
    WRONG_LEAF = "wrong_leaf"
    WRONG_COUNT = "wrong_count"
    LIMIT_EXCEEDED = "limit_exceeded"
    WRONG_PRUNING = "wrong_pruning"
    WRONG_PREDICTION = "wrong_prediction"


class WrongDataError(DataError):
    """The table is plainly not the one that the model was trained on."""

    def __str__(self) -> str:
        return f"this is not the table that the model was trained on: {self.args[0]}"
