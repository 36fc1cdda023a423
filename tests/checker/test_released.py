"""A real proof and its network, as commit 70df589 wrote them."""

from dataclasses import replace
from pathlib import Path

import pytest

from lengen_core.certificates import check, read_certificate
from lengen_core.certificates.checker import Invalid, claims, validate
from lengen_core.languages import contains
from lengen_core.rnn.reading.weights import read_network

RELEASED = Path(__file__).parents[1] / "proofs" / "released"


@pytest.mark.filterwarnings("error")
def test_the_first_releases_files_keep_their_meaning(tmp_path):
    files = RELEASED / "k3.json", RELEASED / "k3.safetensors"
    assert check(*files, contains("111")) and check(*files, contains("111"), claim="confinement")
    assert not check(*files, contains("11"), claim="confinement")
    written = read_certificate(files[0]).write(tmp_path / "k3.json")
    assert written.read_bytes() == files[0].read_bytes()


@pytest.mark.parametrize("name", ["weight_ih", "weight_hh", "head_weight"])
def test_a_real_proof_fits_no_other_weights(name):
    network = read_network(RELEASED / "k3.safetensors")
    altered = replace(network, **{name: -getattr(network, name)})
    with pytest.raises(Invalid):
        validate(read_certificate(RELEASED / "k3.json"), altered, claims.agreement(contains("111")))
