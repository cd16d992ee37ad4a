"""Tables: exact columns, and the ways in from arrays, data frames and files."""

from dtprob.data.column import Column, Kind
from dtprob.data.dataset import Dataset, training_rows
