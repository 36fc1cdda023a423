"""Results are one line at a prompt, and a few lines with a picture in a notebook."""

import base64
import re

from lengen_core import classify, learn
from lengen_core.display import Summarised, new_figure
from lengen_core.languages import Sample, contains, tomita


def test_a_fit_shows_its_size_and_its_automaton():
    found = learn(Sample.complete(contains("11"), 5))
    assert repr(found) == "<Interpolation: states: 3 (proved least)>"
    assert "unique: yes" in found._repr_html_() and found.program.to_svg() in found._repr_html_()


def test_a_program_is_shown_as_text():
    found = learn(Sample.of({"1": True, "0": False, "01": False}), "crasp1")
    assert f"<pre>{found.program}</pre>" in found._repr_html_()


def test_a_classification_shows_its_witness_beside_the_states_that_it_names():
    found = classify(tomita(5))
    assert repr(found) == "<Classification: not in C-RASP; its minimal automaton has 4 states>"
    assert "witness: " in found._repr_html_() and tomita(5).to_svg() in found._repr_html_()


def test_text_stays_text_and_a_figure_becomes_an_image():
    class Result(Summarised):
        def summary(self):
            return ['<i>"a"' + " long" * 99, "<script>"]

        def picture(self):
            return new_figure()

    shown = Result()._repr_html_()
    assert len(repr(Result())) < 200 and "<i>" not in shown and "<script>" not in shown
    assert base64.b64decode(re.search('base64,(.*?)"', shown)[1]).startswith(b"\x89PNG")
