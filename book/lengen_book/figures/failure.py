"""The picture on the front page and in the README: a network that passes its tests, and fails."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lengen_book.experiments.networks.grid import selected
from lengen_book.figures import display
from lengen_book.figures.display import COLOURS
from lengen_book.figures.tidy import from_table
from lengen_core.rnn import dynamics
from lengen_core.rnn.reading.weights import read_network
from lengen_core.runs.store import Store

IN_README = Path("book/_static/failure.png")

_CANDIDATES = (
    "k3-two-phase: perfect and certified and exact_up_to_length and wrongly == 'accepted' "
    "and train_length + 10 <= wrong_at <= train_length + 20"
)


def false_alarm(store: Store) -> pd.DataFrame:
    """A row for each symbol of one network's counterexample; none if no network is suitable.

    Of the networks that pass every test and err on a word that fits the picture, it is the one
    with the largest margin.
    """
    for row in selected(store, _CANDIDATES).nlargest(1, "margin").itertuples():
        folder = store.root / "networks" / row.folder
        audit = pd.read_csv(folder / "verdicts.csv", dtype={"counterexample": str})
        word = audit.set_index("seed")["counterexample"][row.seed]
        network = read_network(folder / f"seed-{row.seed}.safetensors")
        states = dynamics.trajectory(network, np.array([[int(symbol)] for symbol in word]))
        about = {"folder": row.folder, "seed": row.seed, "train_length": int(row.train_length)}
        steps = {"step": range(1, len(word) + 1), "symbol": list(word)}
        return pd.DataFrame(about | steps | {"logit": network.logit(states)[:, 0]})
    return pd.DataFrame()


@from_table()
def answers(table: pd.DataFrame) -> Figure:
    """The network's logit after each symbol."""
    figure, axes = plt.subplots(figsize=(6.8, 2.4))
    last, trained = table.iloc[-1], table["train_length"].iloc[0]
    low = 1.1 * table["logit"].min()
    high = max(-0.55 * low, 1.3 * last["logit"])
    axes.axvspan(0.5, trained + 0.5, color="#ececec", linewidth=0)
    axes.text(1, 0.9 * high, f"trained up to\nlength {trained}", va="top")
    axes.axhline(0, color=COLOURS["black"], linewidth=0.8)
    axes.plot(table["step"], table["logit"], ".-", color=COLOURS["blue"], linewidth=1.2)
    axes.plot(last["step"], last["logit"], "X", color=COLOURS["red"], markersize=11)
    axes.text(last["step"] - 1, 0.9 * high, "wrong: there\nis no 111", ha="right", va="top")
    axes.set_xticks(table["step"], table["symbol"])
    axes.set_yticks([low / 2, high / 2], ["no", "yes"], rotation=90, va="center")
    axes.tick_params(length=0)
    axes.set(xlim=(0.5, last["step"] + 1), ylim=(low, high), title="Has there been a 111 yet?")
    axes.set(xlabel="the string, read from left to right", ylabel="the network's answer")
    return figure


def description(table: pd.DataFrame) -> str:
    """Which network and word a picture shows."""
    return f"{table['folder'].iloc[0]}, seed {table['seed'].iloc[0]}: {''.join(table['symbol'])}"


def draw_for_readme(store: Store) -> None:
    """Write `IN_README`. The file records what it shows, so a test can hold it to the results."""
    display.style()
    table = false_alarm(store)
    answers(table).savefig(IN_README, dpi=130, metadata={"Description": description(table)})
