"""The compiled path: the plain path's trees, sooner. Importing its modules imports Numba."""
