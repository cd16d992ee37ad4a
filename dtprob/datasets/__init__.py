"""Four classroom tables, bundled with the package.

| Name | Rows | Source |
| --- | --- | --- |
| `animals` | 4 | A classroom example: two questions find each animal |
| `fish` | 5 | A classroom example of conditional entropy |
| `loan` | 15 | Li Hang, *Statistical Learning Methods*, table 5.1 |
| `weather` | 14 | J. R. Quinlan, *Induction of Decision Trees* (1986) |
"""

from pathlib import Path

from dtprob.data import Dataset
from dtprob.errors import checked_name

NAMES = ("animals", "fish", "loan", "weather")


def path(name: str) -> Path:
    """Where a bundled table's CSV file is."""
    checked_name("bundled table", name, NAMES)
    return Path(__file__).with_name(f"{name}.csv")


def load(name: str) -> Dataset:
    """A bundled table.

    >>> load("weather")
    <Dataset of 14 rows, 4 features, target 'play'>
    """
    from dtprob.read import read_table  # the reader is a tenth of the time to import dtprob

    return read_table(path(name))
