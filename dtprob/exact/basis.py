"""Coprime bases: the symbolic side of comparing sums of logarithms.

The logarithms of pairwise coprime integers are linearly independent over the rationals, because
a product of their powers is 1 only if every power is 0. So two sums of logarithms are equal just
when they have the same coordinates over such a basis. Gcds find one without factoring.
"""

from collections.abc import Iterable, Mapping
from math import gcd

from dtprob.exact.rationals import Rational


def _divide_out(n: int, factor: int) -> tuple[int, int]:
    """The largest k such that factor**k divides n, and what is left of n."""
    if n % factor:
        return 0, n
    pairs, rest = _divide_out(n // factor, factor * factor)
    return (2 * pairs + 1, rest) if rest % factor else (2 * pairs + 2, rest // factor)


def coprime_basis(numbers: Iterable[int]) -> list[int]:
    """Pairwise coprime integers, 2 among them, whose powers multiply to each of `numbers`.

    >>> coprime_basis([12, 45, 35])
    [2, 3, 5, 7]
    """
    basis, pending = {2}, list(set(numbers))
    while pending:
        n = pending.pop()
        if n == 1 or n in basis:
            continue
        other = next((b for b in basis if gcd(n, b) > 1), None)
        if other is None:
            basis.add(n)
        else:
            shared = gcd(n, other)
            basis.remove(other)
            pending += [_divide_out(n, shared)[1], _divide_out(other, shared)[1], shared]
    return sorted(basis)


def coordinates(terms: Mapping[int, Rational], basis: list[int]) -> dict[int, Rational]:
    """The sum of c log n over `terms`, rewritten over `basis`, without zero terms.

    >>> coordinates({12: 1, 3: -1}, [2, 3])
    {2: 2}
    """
    total = {
        b: sum(c * _divide_out(n, b)[0] for n, c in terms.items() if n % b == 0) for b in basis
    }
    return {b: c for b, c in total.items() if c}
