"""What several test files need: the shared tables, outside programs and small tables."""

import json
import shutil
from functools import cache
from pathlib import Path

import pytest

import dtprob

ROOT = Path(__file__).resolve().parent.parent


def shared(*parts):
    """A path under ../shared. The test skips where that folder is absent."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public data sets and peer results in ../shared")
    return folder.joinpath(*parts)


def needs_program(name):
    """The path of a program. The test skips where it is not installed."""
    return shutil.which(name) or pytest.skip(f"needs the program {name}")


@cache
def real_table(name):
    """One of the public data sets, with its declared categorical columns."""
    about = json.loads(shared("data", "index.json").read_text("utf-8"))[name]
    path = shared("data", f"{name}.csv")
    return dtprob.read_table(path, categorical=about["categorical_that_look_numeric"])


def textbook(name):
    return dtprob.read_table(shared("textbook", f"{name}.csv"))


def table(y, weights=None, categorical=(), **columns):
    return dtprob.Dataset.from_arrays(columns, list(y), weights, categorical)
