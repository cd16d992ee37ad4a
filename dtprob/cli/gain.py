"""`dtprob gain`."""

from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any, TypeAlias, cast

import click
import numpy as np
from attrs import evolve

from dtprob import measures
from dtprob.cli.output import aligned, emit, note, progress_bar
from dtprob.cli.scans import scan_option, scan_table
from dtprob.cli.summaries import table_notes
from dtprob.cli.tables import load_table, table_options
from dtprob.data import Column, Dataset, Kind
from dtprob.data.scanned import outline
from dtprob.errors import DataError, UndefinedError
from dtprob.exact import Bits, Quotient, Rational, rational, rational_text
from dtprob.formats.text import counted
from dtprob.learn.learners import cart
from dtprob.probability import information
from dtprob.probability.chance import MAX_SHUFFLED_ROWS
from dtprob.spec.conventions import midpoint
from dtprob.spec.criteria import CRITERIA
from dtprob.tree import Branch, Feature, Leaf, Node, Split, Threshold
from dtprob.tree.cells import branch_conditions
from dtprob.tree.features import quoted

Score: TypeAlias = Rational | Bits | Quotient | None
Line: TypeAlias = tuple[str, str, dict[str, Score]]
"""A feature's name, the split that was measured, and each measure's value."""

CLASS_MEASURES: dict[str, Any] = {
    "gain": measures.information_gain,
    "mutual_information": measures.mutual_information,
    "conditional_entropy": measures.conditional_entropy,
    "split_information": measures.split_information,
    "gain_ratio": measures.gain_ratio,
    "gini_index": measures.gini_index,
}
CHANCE_MEASURES = {"expected_gain": measures.expected_gain, "adjusted_gain": measures.adjusted_gain}
MAX_SCREENED_CLASSES = 20
MAX_QUICK_ROWS = 2_000
"""Past this, the `CHANCE_MEASURES` are worked out only to rank by."""
MAX_CLOSED_FORM_ROWS = 50
"""Their closed forms grow as the square of the rows."""
NUMBER_MEASURES = tuple(
    name for name, criterion in CRITERIA.items() if criterion.is_numeric and not criterion.is_rate
)
LOWER_IS_BETTER = ("conditional_entropy", "gini_index", *NUMBER_MEASURES)


def _stump(data: Dataset, column: Column, criterion: str) -> Node:
    return cart(evolve(data, features=(column,)), criterion, max_depth=1).root


def _test(column: Column, split: Split | None) -> str:
    if split is None:
        return "none"
    test = branch_conditions(split, Feature.of(column))[0]
    return str(test).removeprefix(quoted(column.name)).strip()


def best_threshold(data: Dataset, column: Column) -> Fraction | None:
    """CART's threshold by entropy, of the rows that have a value."""
    known = np.flatnonzero(~np.isnan(column.keys))
    if data.weight_column is None and len(classes := data.target.distinct) <= MAX_SCREENED_CLASSES:
        # Doubles are off by far less than the margin, so a lone cut within it is the best.
        rows = known[np.argsort(column.keys[known])]
        keys, counts = column.keys[rows], np.cumsum(data.target.keys[rows] == classes[:, None], 1)
        cuts = np.flatnonzero(keys[1:] != keys[:-1])
        sides = np.array([counts[:, cuts], counts[:, -1:] - counts[:, cuts]])
        losses = (_n_log_n(sides.sum(1)) - _n_log_n(sides).sum(1)).sum(0)
        near = cuts[losses <= losses.min() + 1e-9 * len(rows)]
        if len(near) == 1 and np.count_nonzero(counts[:, -1]) > 1:
            return midpoint(column, *keys[near[0] :][:2].tolist())
    data = evolve(data, features=(column,)).take(known)
    root = _stump(data, data.features[0], "entropy")
    return cast(Threshold, root.split).threshold if isinstance(root, Branch) else None


def _n_log_n(counts: Any) -> Any:
    return counts * np.log2(np.maximum(counts, 1))


def _is_cut(column: Column) -> bool:
    return column.kind is not Kind.CATEGORICAL and len(column.distinct) > 1


def _thresholds(data: Dataset) -> Iterator[tuple[Fraction | None, Dataset]]:
    return ((best_threshold(data, c) if _is_cut(c) else None, data) for c in data.features)


def _class_lines(
    thresholds: Iterable[tuple[Fraction | None, Dataset]], data: Dataset, wanted: dict[str, Any]
) -> Iterator[Line]:
    @lru_cache(maxsize=1024)  # in a wide table, many features have the same counts
    def scores(counts: measures.Counted) -> dict[str, Score]:
        found: dict[str, Score] = dict.fromkeys(wanted)
        for name, measure in wanted.items():
            with suppress(UndefinedError):
                found[name] = measure(counts)
        return found

    for column, (at, source) in zip(data.features, thresholds, strict=True):
        grouping = measures.Grouping()
        if _is_cut(column):  # with no split, all the values are on one side
            grouping["threshold"] = column.number(column.distinct[-1]) if at is None else at
        counts = measures.count(source, column.name, grouping)
        split = None if at is None else Threshold(column.name, at, 1)
        test = _test(column, split) if _is_cut(column) else counted(len(counts.table), "value")
        yield column.name, test, scores(counts)


def _errors_left(data: Dataset, by: str) -> Iterator[tuple[Split | None, dict[str, Any]]]:
    """The errors of the whole table, and then those that each feature's best split leaves."""
    for root in chain([Leaf(data.distribution())], (_stump(data, c, by) for c in data.features)):
        leaves = [leaf.distribution for leaf in root.children or [root]]
        errors = {
            name: information.conditional_entropy(leaves, CRITERIA[name].impurity)
            for name in NUMBER_MEASURES
        }
        yield getattr(root, "split", None), errors


def _text(score: Score, exact: bool) -> str:
    if score is None:
        return "undefined"
    rounded = round(Fraction(score) if isinstance(score, int) else score, 6)
    decimal = f"{Decimal(int(rounded * 10**6)).scaleb(-6, Context(MAX_PREC)):f}"
    if not rounded and score:
        decimal = f"{float(score):.1e}"
    if not exact:
        return decimal
    closed = str(score) if isinstance(score, (Bits, Quotient)) else rational_text(score)
    return f"{decimal}  {'=' if rounded == score else '~'}  {closed}"


def _ranked(lines: list[Line], by: str) -> list[Line]:
    def key(line: Line) -> Any:
        return line[2][by]

    defined = [line for line in lines if key(line) is not None]
    ranked = sorted(defined, key=key, reverse=by not in LOWER_IS_BETTER)
    return ranked + [line for line in lines if key(line) is None]


def _report(
    overall: dict[str, Score], lines: list[Line], exact: bool, too_long: Container[str]
) -> str:
    if exact:
        blocks = [("before any split", overall)]
        blocks += [(f"{quoted(name)} ({test})", scores) for name, test, scores in lines]
        return "\n\n".join(
            f"{title}\n"
            + aligned([[" ", k, _text(v, k not in too_long)] for k, v in scores.items()], left=3)
            for title, scores in blocks
        )
    head = ", ".join(f"{name} {_text(value, False)}" for name, value in overall.items())
    header = ["feature", "split", *(lines[0][2] if lines else ())]
    rows = [[quoted(name), test, *(_text(v, False) for v in s.values())] for name, test, s in lines]
    return f"before any split: {head}\n\n{aligned([header, *rows], left=2)}"


@click.command("gain")
@click.argument("table")
@click.option("--exact", is_flag=True, help="Show each value's closed form too.")
@click.option(
    "--by",
    type=click.Choice([*CLASS_MEASURES, *CHANCE_MEASURES, *NUMBER_MEASURES]),
    metavar="MEASURE",
    help="The column to rank by. Default: gain, or squared_error for a numeric target.",
)
@table_options
@scan_option
def command(table: str, exact: bool, by: str | None, scan: bool, **options: Any) -> None:
    """Rank the features of TABLE by what each tells about the target.

    For classes, a categorical feature is measured with a branch for each value, and a numeric one
    at its threshold of best gain. For a numeric target, the errors are those left after each
    feature's best two-way split.

    \b
    Examples:
      dtprob gain weather
      dtprob gain loan --exact --by gain_ratio
    """
    if scan and by == "absolute_error":
        raise DataError("--scan does not take --by absolute_error")
    rows: Any = (scan_table if scan else load_table)(table, **options)
    if is_counted := scan and not rows.is_small:
        from dtprob.scanning import stumps

        rows = evolve(rows, n_rows=rows.n_counted)
    else:
        rows = (rows.collect() if scan else rows).without_zero_weights()
    data = outline(rows)
    by = by or ("gain" if data.has_classes else "squared_error")
    classes = by not in NUMBER_MEASURES
    if classes and not data.has_classes:
        raise DataError(f"{by} needs classes; for those, add --categorical {data.target.name}")
    overall: dict[str, Score]
    lines: list[Line] = []
    is_whole, total, wanted = False, rational(0), CLASS_MEASURES
    with progress_bar("Measuring") as progress:
        if classes:
            target, weights = rows.distribution(), data.weight_column
            is_whole = all(isinstance(w, int) for w in (weights.values() if weights else ()))
            is_whole, total = is_whole and getattr(rows, "scale", 1) == 1, target.total
            if by in CHANCE_MEASURES or (is_whole and total <= MAX_QUICK_ROWS):
                wanted = wanted | CHANCE_MEASURES
            overall = {name: CRITERIA[name].impurity(target) for name in ("entropy", "gini")}
            thresholds = stumps.best_thresholds(rows) if is_counted else _thresholds(rows)
            found = _class_lines(thresholds, data, wanted)
        else:
            errors = stumps.errors_left(rows) if is_counted else _errors_left(rows, by)
            overall = next(errors)[1]
            pairs = zip(data.features, errors, strict=True)
            found = ((c.name, _test(c, split), scores) for c, (split, scores) in pairs)
        for line in found:
            lines.append(line)
            if progress:
                progress(len(lines) / len(data.features))
    for message in table_notes(rows, classes):
        note(message)
    if wanted == CLASS_MEASURES and is_whole and total <= MAX_SHUFFLED_ROWS:
        note("for expected_gain and adjusted_gain on a table this large, add --by adjusted_gain")
    too_long = CHANCE_MEASURES if total > MAX_CLOSED_FORM_ROWS else ()
    emit(_report(overall, _ranked(lines, by), exact, too_long))
