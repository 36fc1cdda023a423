"""The prover for any graph, in NumPy and with the checker's arithmetic. See `search.py`."""
