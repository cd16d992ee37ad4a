"""The function of a user's own criterion, with its results made exact."""

from collections.abc import Callable
from numbers import Rational, Real
from typing import Any

from attrs import field, frozen

from dtprob.errors import DataError
from dtprob.exact import Bits, Quotient, rational


@frozen
class UserFunction:
    """An impurity or a score. A saved model holds no code, so there `function` is None."""

    name: str
    function: Callable[[Any], Any] | None
    is_impurity: bool = True
    on_float: Callable[[], object] | None = field(default=None, eq=False)
    """Called whenever a result is a float."""

    def __attrs_post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name and self.name.isprintable()):
            raise DataError(f"a criterion needs a name of printable text, not {self.name!r}")
        if not (self.function is None or callable(self.function)):
            raise DataError(f"the criterion {self.name!r} needs a function, not {self.function!r}")

    def __call__(self, counts: Any) -> Any:
        if self.function is None:
            raise DataError(
                f"the criterion {self.name!r} has no function. A saved model holds none, so "
                "give it again, as in from_json(text, criterion)"
            )
        if not self.is_impurity and len({y for branch in counts for y in branch}) == 1:
            return 0  # the rows that have a value may all have one target
        result = self.function(counts)
        if self.on_float and isinstance(result, Real) and not isinstance(result, Rational):
            self.on_float()
        if not isinstance(result, (Bits, Quotient)):
            result = rational(result, f"the result of the criterion {self.name!r}")
        if self.is_impurity and isinstance(result, Quotient):
            raise DataError(
                f"the impurity {self.name!r} gave a Quotient, which cannot be added exactly; "
                "use logarithms to base 2, or return a float"
            )
        if self.is_impurity and result < 0:
            raise DataError(f"the impurity {self.name!r} is negative on {counts!r}")
        return result
