"""The conformance kit: point it at a learner, and get the smallest table that breaks it."""

from dtprob.testing import strategies
from dtprob.testing.abilities import INPUTS
from dtprob.testing.check import Conformance, check_learner, check_table, law_tests, survey
from dtprob.testing.counterexample import Counterexample, Inconclusive
from dtprob.testing.drivers import driver
from dtprob.testing.laws import LAWS
from dtprob.testing.measures import MeasureReport, check_measure
from dtprob.testing.process import Command

__all__ = [
    "INPUTS",
    "LAWS",
    "Command",
    "Conformance",
    "Counterexample",
    "Inconclusive",
    "MeasureReport",
    "check_learner",
    "check_measure",
    "check_table",
    "driver",
    "law_tests",
    "strategies",
    "survey",
]
