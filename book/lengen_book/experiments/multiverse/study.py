"""Running the multiverse: every reading on the fitting seeds, and the best one on fresh seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import pandas as pd

from lengen_book.experiments.changes import changed
from lengen_book.experiments.multiverse import fitting, protocol
from lengen_book.experiments.multiverse.protocol import Axes
from lengen_book.experiments.multiverse.readings import Reading, readings, setting_of
from lengen_book.experiments.multiverse.rows import cached_rows
from lengen_book.experiments.networks.conditions import Condition, replication
from lengen_book.experiments.networks.experiment import Options
from lengen_book.experiments.networks.grid import SIZES, TINY_EPOCHS
from lengen_book.experiments.plans import named
from lengen_book.figures import display
from lengen_book.ledger.claims import Claim
from lengen_core.runs.setting import Setting

_SMALL = 3
"""How many readings the quick and tiny scales train, on one seed each."""


@dataclass(frozen=True)
class Family:
    """Some of the paper's conditions, the readings to train them under, and the ways to measure."""

    table: str
    conditions: Sequence[str]
    training: Axes
    measuring: Axes
    fitted: Sequence[str] = ()
    held_out: Sequence[str] = ()


def _within(axes: Axes, narrower: Axes) -> Axes:
    return {name: narrower.get(name, values) for name, values in axes.items()}


_RECIPES = ("baseline", "two-phase")
ELMAN = Family(
    "rnn-multiverse",
    [f"k{k}-{recipe}" for k in protocol.KS for recipe in _RECIPES],
    protocol.TRAINING,
    protocol.MEASURING,
    protocol.FITTED,
    protocol.HELD_OUT,
)
GATED = Family(
    "rnn-multiverse-gated",
    [f"{cell}-{recipe}" for cell in ("gru", "lstm") for recipe in _RECIPES],
    _within(protocol.TRAINING, protocol.GATED),
    _within(protocol.MEASURING, protocol.GATED),
    protocol.FITTED_GATED,
    protocol.HELD_OUT_GATED,
)
DYCK = Family(
    "rnn-multiverse-dyck",
    ["dyck"],
    {name: values for name, values in protocol.DYCK.items() if name != "test"},
    {"test": protocol.DYCK["test"]},
)
FAMILIES = (ELMAN, GATED, DYCK)


@dataclass
class Multiverse:
    """One run of the chapter. `claims` is the ledger, which alone holds the paper's numbers."""

    claims: Mapping[str, Claim]
    options: Options
    rows: dict[str, pd.DataFrame] = field(default_factory=dict)
    """A row for each network so far, by table."""
    edited: bool = False

    def __post_init__(self) -> None:
        held_out = (self.claims[i].keywords["of"] for f in FAMILIES for i in f.held_out)
        self.names = named(
            [*(n for f in FAMILIES for n in f.conditions), *held_out], self.options.only
        )

    def explore(self, family: Family) -> pd.DataFrame:
        """Train a family under each reading. A row for each claim about it and each reading."""
        self.edited |= family not in FAMILIES
        chosen = readings(family.training)
        chosen = chosen if self.options.scale == "paper" else chosen[:_SMALL]
        seeds = dict.fromkeys(family.conditions, protocol.SEEDS)
        counts = (
            claim
            for claim in self.claims.values()
            if claim.measure == "networks.count"
            and not claim.lacks_total
            and claim.keywords.get("among", "").strip("~") in ("", "held_out")
        )
        plan = self._train(family.table, chosen, seeds, protocol.FITTING_SEED)
        return fitting.outcomes(self.rows[family.table], plan, family.measuring, counts)

    def confirm(self, family: Family, outcomes: pd.DataFrame) -> pd.DataFrame:
        """Train the best reading of `outcomes` on fresh seeds. A row for each held-out claim."""
        if not outcomes["claim"].isin(family.fitted).any():
            return outcomes.head(0)
        best = fitting.ranked(outcomes, family.fitted).iloc[0]
        claims = [self.claims[name] for name in family.held_out]
        seeds = {c.keywords["of"]: _condition(c.keywords["of"]).seeds for c in claims}
        table, reading = f"{family.table}-held-out", best[list(family.training)].to_dict()
        plan = self._train(table, [reading], seeds, protocol.FRESH_SEED)
        measuring = {name: [best[name]] for name in family.measuring}
        return fitting.outcomes(self.rows[table], plan, measuring, claims)

    def data(self, table: str) -> str:
        """The file behind a table or figure, for a caption, which then says if it is changed."""
        is_changed = self.edited or self.options.departures
        return display.Changed("rows.csv") if is_changed else f"tables/{table}.csv"

    def show(self, name: str, frame: pd.DataFrame, *, caption: str, of: str) -> None:
        """Show a table that is made `of` a stored one, if it has rows, and write `NAME.csv`."""
        if len(frame):
            display.table(frame, caption=caption, data=self.data(of), name=name)
            self.options.export(name, frame)

    def _train(
        self, table: str, chosen: Sequence[Reading], seeds: Mapping[str, int], first: int
    ) -> pd.DataFrame:
        """Keep the rows, and return the folder of each reading and condition."""
        plan, settings = [], {}
        for name in (name for name in seeds if name in self.names):
            for reading in chosen:
                setting = self._changed(setting_of(_condition(name), reading))
                plan.append({**reading, "condition": name, "folder": setting.name})
                settings[setting.name] = name, setting
        usual = seeds if self.options.scale == "paper" else dict.fromkeys(seeds, 1)
        wanted = [
            (name, setting, first + seed)
            for name, setting in settings.values()
            for seed in range(self.options.table_seeds or usual[name])
        ]
        empty = pd.DataFrame(columns=["condition", "folder", "seed"])
        self.rows[table] = cached_rows(table, wanted, self.options) if wanted else empty
        return pd.DataFrame(plan) if plan else empty

    def _changed(self, setting: Setting) -> Setting:
        changes = dict(self.options.changes)
        sizes = {name: changes.pop(name) for name in SIZES if name in changes}
        recipe = changed(setting.recipe, changes)
        recipe = recipe.with_epochs(TINY_EPOCHS) if self.options.scale == "tiny" else recipe
        return replace(setting, recipe=recipe, **sizes)


@cache
def _condition(name: str) -> Condition:
    return replication(name)[0]
