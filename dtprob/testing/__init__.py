"""The conformance kit: point it at a learner, and get the smallest table that breaks it."""

from dtprob.testing import strategies
from dtprob.testing.counterexample import Counterexample, Inconclusive
from dtprob.testing.measures import MeasureReport, check_measure

__all__ = ["Counterexample", "Inconclusive", "MeasureReport", "check_measure", "strategies"]
