"""Exact reference decision trees: ID3, C4.5 and CART, with no float deciding anything."""

from dtprob import datasets
from dtprob.data import Dataset, Kind
from dtprob.data.files import read_table
from dtprob.errors import DataError, DtprobError, LimitError, PrecisionError, UndefinedError
from dtprob.exact import Bits, Quotient, log2
from dtprob.formats.text import to_rules, to_text
from dtprob.learn.best_splits import best_splits
from dtprob.learn.engines import fit
from dtprob.learn.learners import c45, cart, id3
from dtprob.measures import (
    conditional_entropy,
    entropy,
    gain_ratio,
    gini,
    gini_index,
    information_gain,
    kl_divergence,
    mutual_information,
    self_information,
    split_information,
)
from dtprob.model import (
    Branch,
    C45Rules,
    CARTRules,
    Categories,
    Cell,
    Feature,
    ID3Rules,
    Leaf,
    OptimalRules,
    Presence,
    Rule,
    Threshold,
    Tree,
)
from dtprob.probability import Distribution

__version__ = "0.1.0"

__all__ = [
    "Bits",
    "Branch",
    "C45Rules",
    "CARTRules",
    "Categories",
    "Cell",
    "DataError",
    "Dataset",
    "Distribution",
    "DtprobError",
    "Feature",
    "ID3Rules",
    "Kind",
    "Leaf",
    "LimitError",
    "OptimalRules",
    "PrecisionError",
    "Presence",
    "Quotient",
    "Rule",
    "Threshold",
    "Tree",
    "UndefinedError",
    "best_splits",
    "c45",
    "cart",
    "conditional_entropy",
    "datasets",
    "entropy",
    "fit",
    "gain_ratio",
    "gini",
    "gini_index",
    "id3",
    "information_gain",
    "kl_divergence",
    "log2",
    "mutual_information",
    "read_table",
    "self_information",
    "split_information",
    "to_rules",
    "to_text",
]
