"""A model's step as a small graph of operations, from a `Network` or from a traced module."""
