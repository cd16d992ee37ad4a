"""Exact sums in an engine. Each double is a whole number of one of a few units, and those add."""

from dtprob.scanning.query import Query
from dtprob.spec.shortcuts import Counts

WEIGHT = {"n": "count(*)", "units": "sum(CAST(w_units AS DECIMAL(19, 0)))"}
"""With `w_unit` among the keys, these sums give each group's rows and exact weight."""

USUAL = "1.1e-6 AND 9e14"
"""A decimal of any other size is its own unit."""

_LIMB = 10**9
_STEP = f"(v + v * {2**-53 + 2**-105}) - v"  # from v to the next double


def in_decimal_units(query: Query, x: str) -> Query:
    """With the shortest decimal of `x` as exactly `x_units` times that of `x_unit`.

    Java 17 does not always print the shortest decimal, so it is worked out here. Scaled to 17
    digits, a double is exactly `high + low` (Dekker's product). Its shortest decimal is the nearest
    multiple of 100, or else of 10 or 1, that is within half a step of the doubles. A close call is
    its own unit.
    """

    def halves(x: str) -> dict[str, str]:
        top = f"134217729e0 * {x} - (134217729e0 * {x} - {x})"
        return {f"{x}1": top, f"{x}2": f"{x} - ({top})"}

    kept, size = query.columns, f"abs({x})"
    query = query.let(v=f"CASE WHEN {size} BETWEEN {USUAL} THEN {size} ELSE 5e-1 END")
    query = query.let(k="16 - floor(log10(v))")
    query = query.let(p=query.at([float(10**k) for k in range(23)], "k"))
    query = query.let(high="v * p", step=_STEP, **halves("v"), **halves("p"))
    query = query.let(
        low="v1 * p1 - high + v1 * p2 + v2 * p1 + v2 * p2",
        whole="CAST(high AS BIGINT)",
        reach="step * p / 2",
    ).let(rest="whole % 100 + low")
    query = query.let(**{f"near{n}": f"floor(rest / {n} + 5e-1) * {n}" for n in (100, 10, 1)})
    is_near = {n: f"abs(near{n} - rest) < least(reach, {n / 2}e0) - 1e-6" for n in (100, 10, 1)}
    is_far = {n: f"abs(near{n} - rest) > reach + 1e-6" for n in (100, 10)}
    # Below a power of two, the step is half as long.
    is_usual = f"v = {size} AND high > 1e16 AND high < 1e17 AND step * {2**52} <> v"
    nearest = f"""CASE WHEN NOT ({is_usual}) THEN NULL
        WHEN {is_near[100]} THEN near100
        WHEN {is_far[100]} AND {is_near[10]} THEN near10
        WHEN {is_far[100]} AND {is_far[10]} AND {is_near[1]} THEN near1 END"""
    query = query.let(digits=f"whole - whole % 100 + CAST({nearest} AS BIGINT)")
    unit, is_whole = query.at([float(f"1e-{k}") for k in range(23)], "k"), f"{size} = floor(v)"
    units = f"CASE WHEN {is_whole} THEN CAST(v AS BIGINT) ELSE coalesce(digits, 1) END"
    made = {
        f"{x}_units": f"{units} * CAST(sign({x}) AS BIGINT)",
        f"{x}_unit": f"CASE WHEN {is_whole} THEN 1 WHEN digits IS NULL THEN {size} ELSE {unit} END",
    }
    return query.select(*kept, **made)


def in_binary_units(query: Query, x: str) -> Query:
    """With the double `x` itself as exactly `x_units` times the double `x_unit`."""
    unit = f"CASE WHEN v BETWEEN 1e-290 AND 1e300 THEN {_STEP} WHEN v > 0 THEN v ELSE 1 END"
    query = query.let(v=f"abs({x})").let(**{f"{x}_unit": unit}).without("v")
    return query.let(**{f"{x}_units": f"CAST({x} / {x}_unit AS BIGINT)"})


def moments(is_weighted: bool) -> dict[str, str]:
    """The sums that `as_counts` takes. Limbs of nine digits keep each within 38 digits."""

    def limbs(x: str) -> tuple[str, str]:
        return f"({x} % {_LIMB})", f"CAST(({x} - {x} % {_LIMB}) / {_LIMB} AS BIGINT)"

    low, high = limbs("y_units")
    terms = "y_units", f"{low} * {low}", f"{low} * {high}", f"{high} * {high}"
    return {"least_y": "min(y_units)", "most_y": "max(y_units)"} | {
        f"m{j}{k}": f"sum(CAST({term} AS DECIMAL(19, 0)) * CAST({w} AS DECIMAL(10, 0)))"
        for j, w in enumerate(limbs("w_units") if is_weighted else ["w_units"])
        for k, term in enumerate(terms)
    }


def as_counts(weight: int, low: int, high: int, *sums: int) -> Counts:
    """Counts with the weight, range, sum and sum of squares of some targets.

    That is all that squared error sees of them. Three points can match any such sums, if a count
    may be negative. These targets are 1, 4 and 7:

    >>> as_counts(3, 1, 7, 12, 66, 0, 0)
    {1: 12, 2: -27, 3: 18, 7: 0}
    """
    first, *parts = (sum(x * _LIMB**j for j, x in enumerate(sums[k::4])) for k in range(4))
    second = parts[0] + 2 * parts[1] * _LIMB + parts[2] * _LIMB**2
    first, second = first - low * weight, second - 2 * low * first + low * low * weight
    at_two = (second - first) // 2
    counts = {low: weight - first + at_two, low + 1: first - 2 * at_two, low + 2: at_two}
    return {y: counts.get(y, 0) for y in (*counts, high) if y <= high}
