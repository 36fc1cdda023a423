"""What `verify` and `check` were asked, and what a certificate must then show."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

import numpy as np

from lengen_core.certificates.checker import claims
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet
from lengen_core.languages.dfa import DFA
from lengen_core.languages.specification import Automaton, Specification, marked
from lengen_core.rnn.labels import labels_for
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.cells import graph_of
from lengen_core.rnn.reading.graphs.graph import Graph
from lengen_core.rnn.reading.graphs.terms import Unreadable
from lengen_core.rnn.reading.weights import read_own

if TYPE_CHECKING:
    from torch import nn

    from lengen_core.rnn.reading.black_box import BlackBox

Model: TypeAlias = "Network | nn.Module | BlackBox | str | os.PathLike[str]"

ARITHMETIC = (
    "in exact arithmetic, float64, or float32 with any order of summation "
    "(not TF32, half precision or cuDNN)"
)
UNPROVABLE = "the prover needs a finite automaton"
CLAIMS = {"agreement": claims.agreement, "confinement": claims.confinement}


class Subject(NamedTuple):
    """What the checker is given. A `Network` reads its `markers` as symbols; a graph has none."""

    model: Network | Graph
    claim: claims.Claim
    min_length: int
    markers: int = 0


@dataclass(frozen=True)
class Question:
    """A claim about a language, on words that are long enough, between markers."""

    language: Any
    claim: str
    min_length: int
    bos: str | None
    eos: str | None
    alphabet: Alphabet
    task: str = "label"

    def __post_init__(self) -> None:
        if self.claim not in CLAIMS:
            raise InputError(f"unknown claim {self.claim!r}; choose {' or '.join(CLAIMS)}")
        if not isinstance(length := self.min_length, int | np.integer) or length < 0:
            raise InputError(f"min_length must be a whole number, 0 or more, not {length!r}")
        if self.markers and self.claim == "confinement":
            raise InputError("confinement cannot be claimed of a network that is fed markers")
        if self.task != "label" and (self.eos or self.claim != "agreement"):
            raise InputError(f"--task {self.task} goes with neither --eos nor confinement")

    @property
    def regular(self) -> bool:
        """Whether the language is an automaton."""
        return isinstance(self.language, Automaton)

    @property
    def binary(self) -> bool:
        """Whether it is one with two classes."""
        return isinstance(self.language, DFA | Specification)

    @property
    def markers(self) -> tuple[str, ...]:
        """Those that are fed."""
        return tuple(marker for marker in (self.bos, self.eos) if marker is not None)

    def read(self, network: Model) -> "Network | BlackBox":
        """The network as arrays, or else a module that can be run. It must fit the task."""
        model = self._read(network)
        labels_for(model, self.language, self.alphabet, self.task)
        return model

    def _read(self, network: Model) -> "Network | BlackBox":
        if isinstance(network, Network):
            return network
        if isinstance(network, str | os.PathLike):
            return read_own(network)
        from lengen_core.rnn.reading.black_box import BlackBox
        from lengen_core.rnn.reading.modules import read_module

        if not isinstance(network, BlackBox):
            if isinstance(network, type) or not hasattr(network, "state_dict"):
                kind = type(network).__name__
                hints = {"Trained": "; give its .network", "type": "; call it to build the module"}
                hint = "; load it into its module" if isinstance(network, dict) else hints.get(kind)
                raise InputError(
                    "a model is needed here: a torch.nn.Module, a Network or the path of lengen's "
                    f"weights, not a {kind}{hint or ''}"
                )
            return read_module(network, self.alphabet, bos=self.bos, eos=self.eos)
        if (network.alphabet, network.markers) != (self.alphabet, (self.bos, self.eos)):
            raise InputError("the model was set up for another alphabet, or for other markers")
        return network

    def simplest(self, model: "Network | BlackBox") -> "Network | BlackBox":
        """The `Network` that a module's trace shows, if it shows one and a proof is possible."""
        if isinstance(model, Network) or not self.regular:
            return model
        from lengen_core.rnn.reading.modules import recognised

        return recognised(model)

    def subject(self, model: "Network | BlackBox") -> Subject:
        """The claim, over the model's inputs in their order. It raises `Unreadable`."""
        claim: Callable[[Any], claims.Claim] = CLAIMS[self.claim]
        length, fed, task = int(self.min_length), len(self.markers), cast(claims.Name, self.task)
        if self.task != "label":
            claim = partial(claims.what_comes_next, task=task, outputs=model.classes)
        if not self.regular:
            raise Unreadable(UNPROVABLE, "A regular language can be given as one, or as regex:...")
        ordered = self.language.over(self.alphabet)
        if not isinstance(model, Network):
            from lengen_core.rnn.reading.graphs.reader import read_graph

            return Subject(read_graph(model), claim(ordered), length)
        if self.binary and model.classes <= 2 and self.task == "label":
            language = marked(self.language, self.bos, self.eos) if fed else self.language
            return Subject(model, claim(model.aligned(language)), length + fed, fed)
        if missing := [s for s in (*self.alphabet, *self.markers) if s not in model.alphabet]:
            raise InputError(f"the network does not read the symbol {missing[0]!r}")
        graph = graph_of(model, self.alphabet, (self.bos, self.eos))
        return Subject(graph, claim(ordered), length)

    def in_words(self, subject: Subject, horizon: int | None = None) -> str:
        """What a proof establishes."""
        length, name = self.min_length, subject.claim.name
        word = {0: "word", 1: "non-empty word"}.get(length, f"word of length {length} or more")
        if horizon is not None:
            word += f" up to length {horizon:,} (longer words are not covered)"
        if name == "confinement":
            says = (
                f"confinement: once the network accepts a {word} at or after a match, "
                "it never rejects later"
            )
        elif subject.claim.allowed:
            outputs = [*self.alphabet, "the end"][: len(subject.claim.allowed[0])]
            which = (
                "just the allowed ones are positive"
                if name == "next-set"
                else "the largest is allowed"
            )
            says = (
                f"of the network's outputs for {', '.join(outputs)}, {which}, after every {word} "
                "that one of them may follow"
            )
        elif name == "agreement" or isinstance(self.language, DFA):
            says = f"the network agrees with the language on every {word}"
        else:
            says = (
                f"the network gives the automaton's output on every {word} that has one "
                "(the others are unconstrained)"
            )
        places = {"before": self.bos, "after": self.eos}
        fed = " and ".join(f"{marker} {place} it" for place, marker in places.items() if marker)
        assumes = subject.model.assumes
        return f"{says}{fed and f', when fed {fed}'}, {ARITHMETIC}{assumes and f'. {assumes}'}"
