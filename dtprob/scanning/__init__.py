"""Tables larger than memory. DuckDB or Spark counts the rows, and the specification decides.

`source.py` opens and surveys a table, and `level.py` counts at all the nodes of one depth at once.
`screen.py` finds the few thresholds that are worth an exact count, which `sums.py` makes.
"""
