"""How a table's text was read. A tree keeps this, so that new cells mean what the old ones did."""

from collections.abc import Mapping

from attrs import field, frozen


@frozen
class Notation:
    """How one column's amounts or dates were written."""

    unit: str | None = None
    """What stood beside the numbers, such as "kg" or "$"."""
    date_order: str | None = None
    years: tuple[int, int] | None = None
    """The first and last year, which show when a year of two digits is in doubt."""


@frozen(kw_only=True)
class Reading:
    """Everything that decided what the cells mean. The default is for values given in Python."""

    from_file: bool = False
    """Whether labels lost their padding, and texts such as NA meant no value."""
    missing: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    case: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    weights: str | None = None
    """The column that held the rows' weights."""
    whole_percents: bool = False
    """Whether 5% was 5, as in model format 1, and not 0.05."""
    columns: Mapping[str, Notation] = field(factory=dict, hash=False)

    def notation(self, name: str) -> Notation:
        """How the named column was written."""
        return self.columns.get(name, Notation())
