"""What the measures need of a table whose rows stay in a database."""

from abc import ABC, abstractmethod
from typing import NoReturn

from dtprob.data.dataset import NOT_FOR_SCANS, Dataset, training_rows
from dtprob.errors import DataError
from dtprob.probability import Distribution


class Scanned(ABC):
    """The packages below `scanning` know a `Scan` only as this."""

    sketch: Dataset
    """Made-up rows that have each class and category, each extreme, and each kind of gap."""

    @abstractmethod
    def __len__(self) -> int: ...

    def __iter__(self, *_: object, **__: object) -> NoReturn:
        raise DataError(NOT_FOR_SCANS)

    __array__ = __iter__

    @abstractmethod
    def distribution(self) -> Distribution:
        """The distribution of the target, with the rows' weights."""

    @abstractmethod
    def against(self, feature: str | int, threshold: object = None) -> Dataset:
        """One feature and the target, with a weighted row for each pair of their values.

        With a `threshold`, one value stands for all those on its side.
        """


def outline(data: Dataset | Scanned) -> Dataset:
    """A table that has the same columns and targets, of what must be one of the two."""
    if isinstance(data, Scanned):
        return data.sketch
    training_rows(data)
    return data
