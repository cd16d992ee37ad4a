"""Telling a faulty tree from a sound tree that was given the wrong table."""

from collections.abc import Sequence
from functools import partial

from attrs import evolve

from dtprob.exact import rational
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.records import check_records
from dtprob.oracle.check.replay import Replay
from dtprob.oracle.check.rulings import Ruling
from dtprob.oracle.fitted import Claim
from dtprob.oracle.reports.wording import in_words
from dtprob.oracle.verdicts import WrongDataError
from dtprob.spec.rows import Rows

MAX_SUSPECTS = 8
"""How many nodes are suspected of one corrupt split, from the root down."""

MAX_REPAIRS = 40
"""How many tied splits are tried in its place."""


def _evidence(judge: Judge, claim: Claim, rows: Rows) -> Ruling:
    """True counts show that the rows are right, whatever the library went on to make of them."""
    if claim.counts is not None:
        claim = evolve(claim, prediction=None, probabilities=None)
    return check_records(judge, claim, rows)


def check_provenance(judge: Judge, replay: Replay, records: Sequence[Ruling]) -> None:
    """Raise if the model's records disagree with the table more widely than one slip explains."""
    nodes, leaves, said = replay.nodes, replay.leaves, partial(in_words, judge.table)
    false = [
        ruling.is_fault and _evidence(judge, nodes[i], replay.rows[i]).is_fault
        for i, ruling in enumerate(records)
    ]
    wrong, root = sum(false[i] for i in leaves), replay.rows[0]
    if wrong and false[0] and (nodes[0].children or nodes[0].rows not in (None, len(root))):
        raise WrongDataError(
            f"the root records {said(records[0].found)}, but the table gives "
            f"{said(records[0].expected)}; check the rows, the target and the weights"
        )
    if wrong < 2:
        return
    if all(nodes[i].counts is not None for i in leaves) and judge.profile.missing != "surrogates":
        weight = sum(rational(w) for i in leaves for w in (nodes[i].counts or {}).values())
        if (total := check_records(judge, Claim(weight=weight), root)).is_fault:
            found, expected = said(total.found), said(total.expected)
            raise WrongDataError(f"the leaves hold {found}, but the table {expected}")
    if 2 * wrong > len(leaves) and not _one_split_explains(judge, replay, false):
        raise WrongDataError(
            f"{wrong} of the {len(leaves)} leaves record other rows or targets than get there; "
            "check the order of the rows and columns, and any scaling"
        )


def _one_split_explains(judge: Judge, replay: Replay, false: Sequence[bool]) -> bool:
    """Whether putting a right split in one place makes every record true."""
    below = list(map(int, false))
    for i in reversed(replay.order[1:]):
        below[replay.parents[i]] += below[i]
    for i in [i for i in replay.order if below[i] == below[0]][:MAX_SUSPECTS]:
        node, rows = replay.nodes[i], replay.rows[i]
        questions = judge.choices(rows) if len(rows) and judge.stop(rows, 0).is_fault else []
        for question in [node.question, *questions[:MAX_REPAIRS]]:
            if question is None or question.n_branches != len(node.children):
                continue
            for children in node.children, node.children[::-1]:
                nodes = list(replay.nodes)
                nodes[i] = evolve(node, question=question, children=children)
                pairs = zip(nodes, Replay.of(judge.table, nodes).rows, strict=True)
                if not any(_evidence(judge, *pair).is_fault for pair in pairs):
                    return True
    return False
