"""Distributions, and the measures of information and impurity on counts and count tables."""

from dtprob.probability.distribution import Distribution
from dtprob.probability.values import Value, as_value, sort_key
