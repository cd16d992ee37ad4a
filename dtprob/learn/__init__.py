"""Pure functions from tables to trees, and from trees to smaller trees."""
