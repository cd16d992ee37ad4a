"""Telling a faulty tree from a sound tree that was given the wrong table."""

from collections.abc import Sequence

from attrs import evolve

from dtprob.exact import rational
from dtprob.oracle.claims import check_records
from dtprob.oracle.judge import Judge
from dtprob.oracle.replay import Replay
from dtprob.oracle.rulings import Ruling
from dtprob.oracle.table import WrongDataError

MAX_REPAIRS = 40
"""How many tied splits are tried in place of one that may be corrupt."""


def check_provenance(judge: Judge, replay: Replay, records: Sequence[Ruling]) -> None:
    """Raise if the model's records agree with each other, but not with the table."""
    leaves = replay.leaves
    wrong = sum(records[i].is_fault for i in leaves)
    if not wrong:
        return
    root, nodes = records[0], replay.nodes
    resized = nodes[0].rows not in (None, len(replay.rows[0]))
    if root.is_fault and (nodes[0].children or resized):
        raise WrongDataError(
            f"the root records {root.found}, but the table gives {root.expected}; "
            "check the rows, the target and the weights"
        )
    if wrong < 2:
        return
    counts = [nodes[i].counts for i in leaves]
    if None not in counts:
        weight = sum(rational(w) for table in counts if table for w in table.values())
        total = check_records(judge, evolve(nodes[0], weight=weight), replay.rows[0])
        if total.is_fault:
            raise WrongDataError(f"the leaves hold {total.found}, but the table {total.expected}")
    if 2 * wrong > len(leaves) and not _one_split_explains(judge, replay, records):
        raise WrongDataError(
            f"{wrong} of the {len(leaves)} leaves record other rows or targets than get there; "
            "check the order of the rows and columns, and any scaling"
        )


def _one_split_explains(judge: Judge, replay: Replay, records: Sequence[Ruling]) -> bool:
    """Whether putting a right split in one place makes every record true."""
    below = [int(ruling.is_fault) for ruling in records]
    for i in reversed(replay.order[1:]):
        below[replay.parents[i]] += below[i]
    above_all = [i for i in replay.order if below[i] == below[0] and replay.nodes[i].children]
    for i in above_all[-1:]:
        node, rows = replay.nodes[i], replay.rows[i]
        questions = judge.choices(rows) if judge.stop(rows, 0).is_fault else []
        for question in [node.question, *questions[:MAX_REPAIRS]]:
            if question is None or question.n_branches != len(node.children):
                continue
            for children in node.children, node.children[::-1]:
                nodes = list(replay.nodes)
                nodes[i] = evolve(node, question=question, children=children)
                pairs = zip(nodes, Replay.of(judge.table, nodes).rows, strict=True)
                if not any(check_records(judge, *pair).is_fault for pair in pairs):
                    return True
    return False
