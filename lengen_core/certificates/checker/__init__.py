"""The trusted checker, in plain NumPy. It imports neither the search nor Numba."""

from lengen_core.certificates.checker.validation import Invalid, validate

__all__ = ["Invalid", "validate"]
