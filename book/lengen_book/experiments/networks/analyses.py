"""Tables computed from stored networks: those for k = 3, unless a table says otherwise."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lengen_book.experiments.networks import auditing, diagnostics
from lengen_book.experiments.networks.extraction import extract_dfa
from lengen_book.experiments.networks.grid import networks_of, selected
from lengen_core.certificates import verify
from lengen_core.languages import contains, from_regex
from lengen_core.languages.alphabets import BRACKETS
from lengen_core.rnn import box, dynamics, sampling
from lengen_core.rnn.evaluation import PERSISTENT, accuracy, all_words
from lengen_core.rnn.margin import margin
from lengen_core.rnn.network import Network
from lengen_core.rnn.training.shapes import Shape
from lengen_core.runs import measuring
from lengen_core.runs.restarts import NO_HURRY
from lengen_core.runs.store import NotRun, Store

TARGET = contains("111")
LENGTH, MILLION = 15, 1_000_000
FAILING = 0.5
"""The persistence under which the clamping experiment counts a network as failing."""
_EARLY_EFFORT = 2.0


def _networks(store: Store, name: str, query: str = "") -> Iterator[tuple[Any, Network]]:
    try:
        return networks_of(store, name, query)
    except NotRun:
        return iter(())


def _initial(row: Any, network: Network) -> dict[str, Any]:
    """The weights from which a network's training started."""
    shape = Shape("elman", network.hidden, network.alphabet)
    return shape.split(shape.initial(row.seed, getattr(row, "initial", "uniform")))


def _explored(store: Store, recipe: str) -> Iterator[tuple[Any, Network]]:
    """The k = 3 networks that are not held out for Table 1."""
    return _networks(store, f"k3-{recipe}", "~held_out")


def _both(store: Store) -> Iterator[tuple[dict[str, Any], Any, Network]]:
    for recipe in ("baseline", "two-phase"):
        for row, network in _explored(store, recipe):
            yield {"recipe": recipe, "seed": row.seed}, row, network


def _draw(walk: sampling.Walk, count: int) -> sampling.Symbols:
    return sampling.draw(TARGET, walk, count, np.random.default_rng(0))


def standard_diagnostics(store: Store) -> pd.DataFrame:
    """The four diagnostics that the paper rejects, for each baseline network."""
    rows, every = [], all_words(2, LENGTH)
    words = _draw(sampling.training_walk(TARGET, LENGTH, "balanced"), 256)
    truth = sampling.labels(TARGET, every)[-1]
    for row, network in _explored(store, "baseline"):
        extracted = extract_dfa(network, words)
        rows.append(
            {
                "seed": row.seed,
                "persistence": row.persistence,
                "tight": row.tight,
                "spectral_radius": diagnostics.spectral_radius(network.weight_hh),
                "sigma_max": np.linalg.norm(network.weight_hh, 2),
                "danger": diagnostics.eigenvalue_danger(network, TARGET),
                "saturation": diagnostics.saturation(network, TARGET),
                "extracted_states": extracted.states,
                "extraction_accuracy": np.mean(sampling.labels(extracted, every)[-1] == truth),
                "dfa_perfect": int(extracted.distinguish(TARGET, LENGTH) is None),
                "initial_radius": diagnostics.spectral_radius(_initial(row, network)["weight_hh"]),
            }
        )
    return pd.DataFrame(rows).round(6)


def dimensions(store: Store) -> pd.DataFrame:
    """`diagnostics.suppression` for each dimension, with its input weights at initialisation."""
    frames = []
    for labels, row, network in _both(store):
        push = np.ptp(_initial(row, network)["weight_ih"], axis=1)
        frame = diagnostics.suppression(network, TARGET).reset_index()
        frames.append(frame.assign(**labels, initial_push=push.astype(float)))
    return pd.concat(frames, ignore_index=True).round(9)


def confinement(store: Store) -> pd.DataFrame:
    """Proposition 2 against the box's corners, and Theorem 1 against sampled trajectories."""
    rows, words = [], _draw(sampling.continued_walk(TARGET, LENGTH, 40), 128)
    detection = sampling.labels(TARGET, words).argmax(0)
    for labels, row, network in _both(store):
        found = margin(network, TARGET)
        choices = all_words(2, min(network.hidden, 16)).T.astype(bool)
        choices = choices[:, np.arange(network.hidden) % 16]  # only some corners of a larger box
        corners = network.logit(np.where(choices, found.high, found.low))
        (low, high), states = box.widened(found), dynamics.trajectory(network, words)
        inside = ((low <= states) & (states <= high)).min(axis=2)
        entered = np.logical_or.accumulate(inside)
        rows.append(
            labels
            | {
                "margin": found.value,
                "least_corner": corners.min(),
                "invariant": int(row.box_exact and row.box_logit > 0),
                "inside_at_detection": inside[detection, np.arange(len(detection))].mean(),
                "entered": int(entered[-1].sum()),
                "rejections_after_entering": int((entered & (network.logit(states) <= 0)).sum()),
            }
        )
    return pd.DataFrame(rows).round(9)


def clamping(store: Store) -> pd.DataFrame:
    """Every single clamp in the first ten failing and the first ten succeeding baselines."""
    positives = _draw(sampling.continued_walk(TARGET, LENGTH, 500), 256)
    free = sampling.walks_to(TARGET, LENGTH + 50, ~sampling.arrays(TARGET)[1])[0]
    negatives, rows = _draw(free, 256), []
    everyone = list(_networks(store, "k3-baseline"))
    failing = [pair for pair in everyone if pair[0].persistence < FAILING][:10]
    succeeding = [pair for pair in everyone if pair[0].persistence >= PERSISTENT][:10]
    for row, network in failing + succeeding:
        tight = margin(network, TARGET).tight
        for d, value in itertools.product(range(network.hidden), (-1.0, 0.0, 1.0)):
            kept = diagnostics.clamped_logits(network, positives, LENGTH, d, value)
            alarms = diagnostics.clamped_logits(network, negatives, LENGTH, d, value)
            rows.append(
                {"seed": row.seed, "before": row.persistence, "dimension": d, "value": value}
                | {"tight": int(tight[d]), "after": (kept > 0).all(0).mean()}
                | {"pattern_free_right": (alarms[-1] <= 0).mean()}
            )
    columns = "seed before dimension value tight after pattern_free_right"
    return pd.DataFrame(rows, columns=columns.split())


def million(store: Store) -> pd.DataFrame:
    """The first ten margin-certified two-phase networks on words of a million symbols."""
    count, length = {"paper": (100, MILLION), "quick": (16, MILLION)}.get(
        store.scale or "", (16, 99)
    )
    certified = (pair for pair in networks_of(store, "k3-two-phase") if pair[0].margin > 0)
    rows = [
        {"seed": row.seed, "length": length, "uniform_words": count}
        | {"uniform": accuracy(network, TARGET, "uniform", length, count)}
        | {"rejected": accuracy(network, TARGET, "rejected", length, 16)}
        for row, network in itertools.islice(certified, 10)
    ]
    return pd.DataFrame(rows, columns=["seed", "length", "uniform_words", "uniform", "rejected"])


def controls(store: Store) -> pd.DataFrame:
    """The measures of networks that ignore their input: all weights zero, and one output bias."""
    rows = []
    for k in (3, 12):
        shape = Shape("elman", 4 * k, TARGET.alphabet)
        always = shape.network(np.eye(1, shape.size, shape.size - 1, dtype=np.float32)[0])
        row = measuring.measure_network(always, contains("1" * k))
        rows.append({"control": f"always accept, k = {k}", **row})
    shape = Shape("elman", 4, BRACKETS)
    never = shape.network(-np.eye(1, shape.size, shape.size - 1, dtype=np.float32)[0])
    return pd.DataFrame([*rows, {"control": "always reject", **measuring.measure_dyck(never, 16)}])


def equal_terms(store: Store) -> pd.DataFrame:
    """The prover's verdict on each recipe at k = 5, from length 1 and from the training length."""
    rows, target = [], contains("11111")
    for name in ("k5-baseline-mixed", "prefix-k5", "k5-phase-one", "k5-two-phase"):
        for row, network in _networks(store, name, "seed < 20"):
            for least in (1, row.train_length):
                verdict = row.verdict
                if least != row.min_length and (verdict, row.min_length) != ("proved", 1):
                    verdict = auditing.decided(network, target, least).verdict
                rows.append((name, row.seed, least, verdict))
    return pd.DataFrame(rows, columns=["condition", "seed", "min_length", "verdict"])


def early_matches(store: Store) -> pd.DataFrame:
    """Confinement after a match that ends by the `latest` symbol, the training length.

    The networks are the persistent, certified two-phase ones at each k. `forgot` is their verdict
    after any match, and a proof of that covers the early ones.
    """
    rows, passing = [], "certified and persistent"
    for name in selected(store, f"k?-two-phase k1?-two-phase: {passing}")["condition"].unique():
        for row, network in networks_of(store, name, passing):
            verdict, word, ones = row.forgot, None, row.language.removeprefix("contains:")
            if verdict != "proved":
                found = verify(
                    network,
                    from_regex(f".{{0,{row.train_length - len(ones)}}}{ones}.*"),
                    claim="confinement",
                    min_length=int(row.min_length),
                    timeout=NO_HURRY,
                    effort=_EARLY_EFFORT,
                )
                verdict, word = found.verdict, found.counterexample
            rows.append((name, row.seed, row.train_length, row.forgot, verdict, word or ""))
    columns = "condition seed latest forgot verdict counterexample"
    return pd.DataFrame(rows, columns=columns.split())
