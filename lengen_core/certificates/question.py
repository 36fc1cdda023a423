"""What `verify` and `check` were asked, what a certificate must then show, and the answer."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from lengen_core.certificates.checker import claims
from lengen_core.certificates.checker.certificate import Certificate
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet
from lengen_core.languages.dfa import DFA
from lengen_core.languages.specification import Automaton, Specification, marked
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


@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true only if the verdict is `proved`."""

    verdict: Literal["proved", "refuted", "unknown"]
    reason: str
    """What was proved, how the counterexample fails, or why the search stopped and what to try."""
    counterexample: str | None = None
    shortest: bool = False
    """Whether every shorter word was tried and found right."""
    certificate: Certificate | None = None
    network: str = ""
    """What the network was taken to be."""
    seconds: float = field(default=0.0, compare=False)
    """Processor time, the check included."""
    proved_to: int | None = None
    """Where only a horizon is proved: the length up to which every word is right."""
    horizon_certificate: Certificate | None = None
    """The proof of `proved_to`, for a model with a state of fixed size."""
    checked_to: int | None = None
    """For a one-layer transformer: the length up to which every word is right in float64."""

    def __bool__(self) -> bool:
        return self.verdict == "proved"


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

    def __post_init__(self) -> None:
        if self.claim not in CLAIMS:
            raise InputError(f"unknown claim {self.claim!r}; choose {' or '.join(CLAIMS)}")
        if not isinstance(length := self.min_length, int | np.integer) or length < 0:
            raise InputError(f"min_length must be a whole number, 0 or more, not {length!r}")
        if self.markers and self.claim == "confinement":
            raise InputError("confinement cannot be claimed of a network that is fed markers")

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
        """The network as arrays, or else a module that can be run and perhaps traced."""
        if isinstance(network, Network):
            return network
        if isinstance(network, str | os.PathLike):
            return read_own(network)
        from lengen_core.rnn.reading.black_box import BlackBox
        from lengen_core.rnn.reading.modules import read_module

        if not isinstance(network, BlackBox):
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
        claim, length, fed = CLAIMS[self.claim], int(self.min_length), len(self.markers)
        if not self.regular:
            raise Unreadable(UNPROVABLE)
        if not isinstance(model, Network):
            from lengen_core.rnn.reading.graphs.reader import read_graph

            return Subject(read_graph(model), claim(self.language), length)
        if self.binary and len(model.head_bias) <= 2:
            language = marked(self.language, self.bos, self.eos) if fed else self.language
            return Subject(model, claim(model.aligned(language)), length + fed, fed)
        if missing := [s for s in (*self.alphabet, *self.markers) if s not in model.alphabet]:
            raise InputError(f"the network does not read the symbol {missing[0]!r}")
        graph = graph_of(model, self.alphabet, (self.bos, self.eos))
        return Subject(graph, claim(self.language), length)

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
