"""A certificate's file, and the digest that ties it to a network."""

from dataclasses import replace

import numpy as np
import pytest

from lengen_core.certificates import Certificate, read_certificate
from lengen_core.certificates.checker.certificate import fingerprint
from lengen_core.errors import InputError
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.cells import graph_of

BOX = '{"state":0,"length":1,"low":[-1.0],"high":[1.0],"tree":[0,{"cut":0,"halves":[0,0]}]}'
TEXT = f'{{"format":1,"network":"","min_length":1,"boxes":[{BOX}]}}\n'
STORED = "66e6de0bc5c3e114d3fa5c7d80fe55fdf57755a121a6e72f678c293f3a38d8f7"
"""The digest that commit b583191 gave the network below."""
ARRAYS = "inputs weight_ih weight_hh bias_ih bias_hh head_weight head_bias start"


def test_every_key_is_written_and_read_again(tmp_path):
    tree = [0, {"cut": 0, "halves": [0, [0, 0]], "at": 0.1}]
    boxes = [{"state": 0, "length": 1, "low": [0.1], "high": [1 / 3], "tree": tree, "age": 2}]
    plain = Certificate(format=2, network="", min_length=1, boxes=boxes, claim="confinement")
    limited = plain.model_copy(update={"horizon": 9})
    for proof, end in ((plain, ">"), (limited, ", to length 9>")):
        assert read_certificate(proof.write(tmp_path / "proof.json")) == proof
        assert repr(proof) == str(proof) == f"<Certificate of 1 boxes{end}"


def test_a_file_is_written_again_byte_for_byte(tmp_path):
    (path := tmp_path / "proof.json").write_text(TEXT)
    assert read_certificate(path).write(path).read_text() == TEXT


def test_any_change_to_a_network_changes_its_digest():
    one = np.ones((1, 1), np.float32)
    arrays = np.eye(2), np.array([[1.0, 2]]), one / 3, one[0], -one[0], 2 * one, 3 * one[0], one[0]
    network = Network("elman", ("0", "1"), *arrays)
    assert fingerprint(network) == STORED
    others = [replace(network, alphabet=("1", "0")), replace(network, nonlinearity="relu")]
    for name in ARRAYS.split():
        value = getattr(network, name)
        others.append(replace(network, **{name: np.nextafter(value, value + 1)}))
    assert len({fingerprint(one) for one in (network, *others)}) == 11
    assert fingerprint(graph_of(network)) == graph_of(network).digest


NOT_ONE = "not a format 1 certificate, nor format 2"
DAMAGED = {
    "cut short": (TEXT[:50], "damaged JSON"),
    "empty": ("", "damaged JSON"),
    "too deep": ("[" * 100_000, "damaged JSON"),
    "a list": ("[]", f"{NOT_ONE} (top level: Input should be"),
    "a later format": (TEXT.replace('"format":1', '"format":3'), f"{NOT_ONE} (format: "),
    "NaN": (TEXT.replace("-1.0", "NaN"), f"{NOT_ONE} (boxes.0.low.0: "),
    "a cut at NaN": (TEXT.replace('"cut"', '"at":NaN,"cut"'), f"{NOT_ONE} (boxes.0.tree.1: "),
    "a truth value": (TEXT.replace("[0,{", "[true,{"), f"{NOT_ONE} (boxes.0.tree.0: "),
    "no halves": (TEXT.replace(',"halves":[0,0]', ""), f"{NOT_ONE} (boxes.0.tree.1: "),
    "a negative state": (TEXT.replace('"state":0', '"state":-1'), f"{NOT_ONE} (boxes.0.state: "),
    "an unknown key": (TEXT.replace('"state"', '"to":0,"state"'), f"{NOT_ONE} (boxes.0.to: "),
    "a horizon in format 1": (
        TEXT.replace('"boxes"', '"horizon":3,"boxes"'),
        f"{NOT_ONE} (top level: Value error, a horizon needs format 2)",
    ),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file_is_one_line_of_bad_input(name, tmp_path):
    (path := tmp_path / "proof.json").write_text(TEXT)
    assert read_certificate(path).boxes
    text, cause = DAMAGED[name]
    path.write_text(text)
    with pytest.raises(InputError) as caught:
        read_certificate(path)
    assert str(caught.value).startswith(f"{path}: {cause}") and "\n" not in str(caught.value)
