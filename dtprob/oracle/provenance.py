"""Telling a faulty tree from a sound tree that was given the wrong table."""

from collections.abc import Iterator, Sequence
from functools import partial

from attrs import evolve

from dtprob.exact import rational
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.records import check_records, check_size
from dtprob.oracle.check.replay import Replay
from dtprob.oracle.check.rulings import OPTIMAL, Ruling
from dtprob.oracle.fitted import Claim
from dtprob.oracle.reports.wording import in_words
from dtprob.spec.monotone import UNBOUNDED
from dtprob.spec.rows import Rows

MAX_SUSPECTS = 8
"""How many nodes are suspected of one corrupt split, from the root down."""

MAX_REPAIRS = 40
"""How many tied splits are tried in its place."""


def _evidence(judge: Judge, claim: Claim, rows: Rows) -> Ruling:
    """True counts, or a true but unclipped value, show that the rows are right."""
    if claim.counts is not None:
        claim = evolve(claim, prediction=None, probabilities=None)
    if (ruling := check_records(judge, claim, rows)).is_fault and rows.bounds is not UNBOUNDED:
        return check_records(judge, claim, evolve(rows, bounds=UNBOUNDED))
    return ruling


def vouches(replay: Replay, records: Sequence[Ruling]) -> bool:
    """Whether a tree's inner nodes record something, and all of it is true of the table."""
    inner = [(node, records[i]) for i, node in enumerate(replay.nodes) if node.children]
    records_any = any(node != Claim(node.question, node.children) for node, _ in inner)
    return records_any and not any(ruling.is_fault for _, ruling in inner)


def doubt(judge: Judge, replay: Replay, records: Sequence[Ruling]) -> str | None:
    """How the model's records disagree with the table, if more widely than one slip explains."""
    if not any(ruling is not OPTIMAL and ruling.is_fault for ruling in records):
        return None
    nodes, leaves, said = replay.nodes, replay.leaves, partial(in_words, judge.table)
    false = [
        ruling.is_fault and _evidence(judge, nodes[i], replay.rows[i]).is_fault
        for i, ruling in enumerate(records)
    ]
    wrong, root = sum(false[i] for i in leaves), replay.rows[0]
    if wrong and false[0] and (nodes[0].children or nodes[0].rows not in (None, len(root))):
        return (
            f"the root records {said(records[0].found)}, but the table gives "
            f"{said(records[0].expected)}; check the rows, the target and the weights"
        )
    if wrong < 2 or any((q := n.question) and q.threshold != q.threshold for n in nodes):
        return None
    if all(nodes[i].counts is not None for i in leaves) and judge.profile.missing != "surrogates":
        counts = (w for i in leaves for w in (nodes[i].counts or {}).values())
        weight = sum(rational(w) for w in counts if not w - w)
        if (total := check_size(judge, Claim(weight=weight), root)).is_fault:
            return f"the leaves hold {said(total.found)}, but the table {said(total.expected)}"
    if 2 * wrong <= len(leaves) or _one_split_explains(judge, replay, false):
        return None
    return (
        f"{wrong} of the {len(leaves)} leaves record other rows or targets than get there; "
        "check the order of the rows and columns, and any scaling"
    )


def _one_split_explains(judge: Judge, replay: Replay, false: Sequence[bool]) -> bool:
    """Whether putting a right split in one place makes every record true."""
    below = list(map(int, false))
    for i in reversed(replay.order[1:]):
        below[replay.parents[i]] += below[i]
    suspects = [i for i in replay.order if below[i] == below[0]][:MAX_SUSPECTS]
    repairs = (nodes for i in suspects for nodes in _repairs(judge, replay, i))
    for table, nodes in judge.table.replaying(repairs):
        pairs = zip(nodes, Replay.of(table, nodes).rows, strict=True)
        if not any(_evidence(judge, *pair).is_fault for pair in pairs):
            return True
    return False


def _repairs(judge: Judge, replay: Replay, i: int) -> Iterator[list[Claim]]:
    node, rows = replay.nodes[i], replay.rows[i]
    questions = judge.choices(rows) if len(rows) and judge.stop(rows, 0).is_fault else []
    for question in [node.question, *questions[:MAX_REPAIRS]]:
        if question is not None and question.n_branches == len(node.children):
            for children in node.children, node.children[::-1]:
                own = evolve(node, question=question, children=children)
                yield [*replay.nodes[:i], own, *replay.nodes[i + 1 :]]
