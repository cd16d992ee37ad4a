"""Columns of labels, where two spellings of one label must not pass for two labels."""

from collections.abc import Collection
from unicodedata import normalize

from attrs import evolve

from dtprob.data.column import Column, Kind
from dtprob.read.grid import Spellings, tidy
from dtprob.read.options import option, shown


def label_column(spellings: Spellings, case: str | None, known: Collection[str]) -> Column:
    """The column of labels, spelled as they are among a tree's `known` categories."""

    def key(text: str) -> str:
        is_truth = known and text.lower() in ("true", "false")  # each program has its own case
        return text.lower() if case == "lower" or is_truth else text

    texts = spellings.texts
    if known or case == "lower":
        trained = {key(tidy(text)): text for text in sorted(known)}
        texts = [
            x if x in known else trained.get(key(x), x.lower() if case == "lower" else x)
            for x in texts
        ]
    if case != "keep":
        _check_lookalikes(evolve(spellings, texts=texts), known)
    return spellings.ranked(Kind.CATEGORICAL, texts)


def _looks(text: str) -> str:
    return normalize("NFKC", text).lower().removesuffix(".")


def _check_lookalikes(spellings: Spellings, known: Collection[str]) -> None:
    first = {_looks(text): text for text in sorted(known)}
    for i, text in enumerate(spellings.texts):
        if text not in known and (other := first.setdefault(_looks(text), text)) != text:
            by_case = other.lower() == text.lower()
            j = None if other in known else spellings.texts.index(other)
            raise spellings.error(
                i,
                f"differs only in {'letter case' if by_case else 'letter width or a full stop'} "
                f"from {shown(other)} in {'the tree' if j is None else f'row {spellings.row(j)}'}",
                f"{option('case', 'lower')} if they are the same" * by_case,
                f"{option('case', 'keep')} if they are two labels",
            )
