"""Judging a tree by asking the specification. Rulings hold splits and numbers, never English."""
