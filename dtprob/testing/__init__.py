"""The conformance kit: point it at a learner, and get the smallest table that breaks it."""

from dtprob.testing import strategies

__all__ = ["strategies"]
