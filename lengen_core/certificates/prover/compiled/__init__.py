"""The prover for one recurrent layer with two classes, compiled by Numba. See `search.py`."""
