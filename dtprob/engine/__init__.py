"""The accelerator: everything that knows Numba. It only has to agree with `spec`."""
