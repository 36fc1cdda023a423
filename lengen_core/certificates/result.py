"""The answer of `verify`, and how it shows itself."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from lengen_core.certificates.checker.certificate import Certificate
from lengen_core.display import Summarised, new_figure, quoted
from lengen_core.languages.automaton import Automaton

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BARS, _WIDTH = "▁▂▃▄▅▆▇█", 40


@dataclass(frozen=True, repr=False)
class Verification(Summarised):
    """What `verify` found. It is true only if the verdict is `proved`."""

    verdict: Literal["proved", "refuted", "unknown"]
    reason: str
    """What was proved, how the counterexample fails, or why the search stopped and what to try."""
    counterexample: str | None = None
    shortest: bool = False
    """Whether every shorter word is known to be right."""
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
    right_up_to: int | None = None
    """Short of a proof: the greatest length known right, by a horizon or by trying every word."""
    wrong_at: int | None = None
    """The counterexample's length. If it is `shortest`, this is the first wrong length."""
    family: str | None = None
    """The counterexample with its repeats as powers, such as `1 0^1514`."""
    margins: dict[int, float] = field(default_factory=dict, compare=False)
    """By how much the answer is right after some prefixes of the counterexample, by length."""

    min_length: int = 1
    """Short of a proof: the least length that was asked about."""

    automaton: Automaton | None = field(default=None, compare=False)
    """The language, if it is one."""

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def summary(self) -> list[str]:
        """The verdict, the wrong word, where the first error lies, and the rest of the reason."""
        answer, *limits = self.reason.split(". ")
        lines = [f"{self.verdict}: {answer}"]
        if (word := self.counterexample) is not None:
            short = self.family and len(self.family) < min(len(word) - 8, 200)
            shown = self.family if short else quoted(word)
            least = "the shortest" if self.shortest else "a shorter one may exist"
            lines.append(f"counterexample: {shown} ({least})")
        return [*lines, *filter(None, [self.bracket]), *limits]

    @property
    def bracket(self) -> str:
        """What is known of the first wrong length, in words."""
        start = f" from length {self.min_length:,}" * (self.min_length > 1)
        right = f"right on every word{start} up to length {self.right_up_to or 0:,}"
        wrong = f"wrong at {self.wrong_at or 0:,}"
        known = [right] * bool(self.right_up_to)
        known += [f"right in float64 up to {self.checked_to or 0:,}"] * bool(self.checked_to)
        known += [wrong] * (self.wrong_at is not None)
        where = f"{self.wrong_at:,}" if self.shortest else "not known"
        return f"first wrong length: {where} ({', '.join(known)})" if known else ""

    @property
    def sparkline(self) -> str:
        """The margins as a row of bars, each the least of its stretch, and x where it is wrong."""
        margins = list(self.margins.values())
        size, top = -(-len(margins) // _WIDTH), max([*margins, 1e-30])
        least = (min(margins[at : at + size]) for at in range(0, len(margins), size or 1))
        return "".join(_BARS[int(7.99 * low / top)] if low > 0 else "x" for low in least)

    def picture(self) -> "Figure | Automaton | None":
        """The margin along the counterexample, or else the language's automaton."""
        if not self.margins:
            return self.automaton
        figure, last = new_figure(), max(self.margins)
        (axes,), marker = figure.axes, "." * (len(self.margins) < 80)
        axes.axhline(0, color="0.4", linewidth=0.8)
        axes.plot(list(self.margins), list(self.margins.values()), marker=marker)
        axes.plot(last, self.margins[last], "X", color="C3", label=f"wrong at length {last:,}")
        axes.set(xlabel="symbols of the counterexample read", ylabel="margin (positive is right)")
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.legend(frameon=False)
        return figure
