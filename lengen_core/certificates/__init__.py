"""Proofs that a network is right at every length, and words that it gets wrong."""

from lengen_core.certificates.checker.certificate import Certificate, read_certificate
from lengen_core.certificates.result import Verification
from lengen_core.certificates.verification import Check, check, verify

__all__ = ["Certificate", "Check", "Verification", "check", "read_certificate", "verify"]
