"""What the prose pages get from a store: the ledger, the status tables and computed numbers.

A page asks for each by a MyST substitution, such as `{{ ledger_counts }}` or `{{ ours["id"] }}`.
"""

import html
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args
from urllib.parse import urlencode

from lengen_book.experiments.multiverse.study import ELMAN
from lengen_book.experiments.networks.grid import ROWS
from lengen_book.figures import display, failure, networks
from lengen_book.figures.display import data_link, named_table, viewer_address
from lengen_book.figures.downloads import as_csv
from lengen_book.ledger.alternatives import Readings, with_alternatives
from lengen_book.ledger.anchors import setting_anchor
from lengen_book.ledger.claims import SOURCES, Row, ledger_table, linked_claim, rows_file
from lengen_book.ledger.findings import Correlation, Count, Estimate
from lengen_book.ledger.measures import benchmarks as benchmark_measures
from lengen_book.ledger.measures import networks as network_measures
from lengen_book.ledger.verdicts import LEVEL, Verdict
from lengen_book.site.clock import FINISHED
from lengen_core.runs.store import NotRun, Store, provenance, read_record


def counted_rows(rows: Iterable[Row]) -> dict[str, bytes]:
    """The rows behind each finding as CSV, by their path under `data/`."""
    found = ((row.claim, row.finding.rows) for row in rows if row.finding)
    return {rows_file(claim): as_csv(table) for claim, table in found if table is not None}


def from_ledger(
    store: Store, rows: Sequence[Row], chapter_seconds: Mapping[str, float]
) -> dict[str, Any]:
    """Every substitution that the book's pages may use."""
    readings = Readings.of(store, {row.claim.id: row.claim for row in rows})
    rows = with_alternatives(rows, store, readings)
    differing = [row for row in rows if row.verdict == "differs" and not row.claim.repeats]
    return {
        "scale": str(store.scale),
        "scale_notice": _scale_notice(store),
        "failure": _failure(store) if store.has_table(ROWS) else "",
        "verdicts_by_k": _verdicts_by_k(store) if store.has_table(ROWS) else "",
        "ledger_counts": _counts(store, rows),
        "ledger": {source: _source_table(source, rows) for source in SOURCES},
        "differing": ledger_table(
            differing, f"All {len(differing)} claims that differ.", root="", name="differing"
        ),
        "held_out": _held_out(readings),
        "claims_on": dict(Counter(setting_anchor(s) for row in rows for s in row.claim.settings)),
        "ours": {row.claim.id: _to_ledger(row, row.ours) for row in rows},
        "theirs": {row.claim.id: row.claim.value for row in rows},
        "verdict": {row.claim.id: _to_ledger(row, row.label) for row in rows},
        "value": _values(store) | readings.values(),
        "status": _status(store, chapter_seconds),
    }


def _to_ledger(row: Row, text: str) -> str:
    return f'<a href="ledger.html#claim-{row.claim.id}">{text}</a>'


def _failure(store: Store) -> str:
    if (table := failure.false_alarm(store)).empty:
        return ""
    folder, seed, length = table.iloc[0][["folder", "seed", "train_length"]]
    caption = (
        "This recurrent network was trained to say whether a string of bits contains "
        f"<code>111</code>. It is right on every string of up to {length} bits, and passes the "
        "test described below. On this one, of "
        f"{len(table)} bits, it sees a <code>111</code> that is not there. "
        f'<a href="{html.escape(viewer_address(folder, seed, "".join(table["symbol"])))}">Try it '
        "on strings of your own.</a>"
    )
    alt = (
        "A network's answer after each bit of a string with no 111. It stays on the side of no "
        "through the training length and beyond, and crosses to yes at the last bit."
    )
    display.style()
    return display.named_figure("failure", failure.answers(table), caption, alt)


def _verdicts_by_k(store: Store) -> str:
    caption = (
        "Our prover's verdicts on networks that detect $k$ ones in a row; like the paper, we did "
        "not run $k=11$. The first three panels have every two-phase network that is "
        "persistent and margin-certified. The last is our own way of training, described below, "
        "which was run at five values of $k$. The numbers in the bars count networks."
    )
    alt = (
        "Four panels of stacked bars of the shares proved, unknown and refuted, for each k. "
        "Networks from our reconstruction of the paper's recipe are almost all proved never to "
        "forget a match at the start, but forget later ones, or are wrong on some word, ever "
        "more often as k grows. Networks from our recipe are mostly proved right."
    )
    file = f"tables/{ROWS}.csv"
    origin = f'<span class="lengen-source">Data: {data_link(file, file, "data/")}.</span>'
    display.style()
    figure = networks.headline(store)
    return display.named_figure("verdicts-by-k", figure, display.inline(caption), alt, origin)


def _held_out(readings: Readings) -> str:
    if (best := readings.confirmed.get(ELMAN.table)) is None:
        return ""
    found, values = best.set_index("claim"), readings.values()
    cells = [
        [
            linked_claim(row.claim, root=""),
            html.escape(row.claim.value),
            f"{row.ours}: {row.verdict}",
            "{successes}/{trials}: {verdict}".format(**found.loc[row.claim.id]),
        ]
        for row in readings.first
    ]
    caption = (
        f"Numbers that were not used in the fit. Not differing: {values['first_alike']} under "
        f"the first reconstruction, and {values['held_out_alike']} under the best fit. Here we "
        'test by our own definition the claims that the ledger calls "not comparable".'
    )
    headings = ["Claim", "Theirs", "First reconstruction", "Best fit"]
    return named_table("held-out", headings, cells, caption)


def _badges(rows: Sequence[Row], source: str) -> str:
    counts = Counter(r.verdict for r in rows if r.claim.source == source and not r.claim.repeats)
    badges = " ".join(
        f'<a class="verdict {verdict.replace(" ", "-")}" href="ledger.html?'
        f'{html.escape(urlencode({"paper": source, "verdict": verdict}))}#ledger-filters">'
        f"{verdict}: {counts[verdict]}</a>"
        for verdict in get_args(Verdict)
        if counts[verdict]
    )
    return f"<p>{SOURCES[source]}: {badges}</p>"


def _counts(store: Store, rows: Sequence[Row]) -> str:
    tested = sum(
        isinstance(row.finding, Count | Correlation | Estimate)
        for row in rows
        if row.verdict != "not comparable" and not row.claim.repeats
    )
    chance = (
        f"<p><small>We test {tested} of the claims statistically, so chance alone would make up to "
        f"{LEVEL * tested:.0f} of them differ, on average. Another "
        f"{sum(bool(row.claim.repeats) for row in rows)} claims rest on the same evidence as "
        "others, and are not counted.</small></p>"
    )
    return "".join(_badges(rows, source) for source in SOURCES) + (_scale_notice(store) or chance)


def _scale_notice(store: Store) -> str:
    return (
        f"<p><strong>This copy was computed at {store.scale} scale</strong>, on too few runs to "
        "judge a sampled claim, so its numbers need not bear out its words. <code>make book</code> "
        "shows the paper-scale runs.</p>"
    ) * (store.scale != "paper")


def _source_table(source: str, rows: Sequence[Row]) -> str:
    caption = f"The column Theirs holds the figures and statements of {SOURCES[source]}."
    own = [row for row in rows if row.claim.source == source]
    return ledger_table(own, caption, root="", full=True, name=f"ledger-{source}")


def _values(store: Store) -> dict[str, str]:
    values, known = {}, network_measures.VALUES | benchmark_measures.VALUES
    for name, compute in known.items():
        try:
            values[name] = str(compute(store))
        except NotRun:
            values[name] = "(not run)"
    return values


def _status(store: Store, chapter_seconds: Mapping[str, float]) -> dict[str, str]:
    machines: dict[str, int] = {_machine(provenance(0)): 1}
    seconds: Counter[tuple[str, int]] = Counter()
    finished: dict[tuple[str, int], str] = {}
    for path in sorted([*store.root.glob("tables/*.json"), *store.root.glob("networks/*/*.json")]):
        record = json.loads(path.read_bytes())
        record = record.get("provenance", record)
        name = f"tables/{path.stem}.csv"
        what = data_link(name, path.stem, "data/") if "text_columns" in record else "all training"
        key = what, machines.setdefault(_machine(record), len(machines) + 1)
        seconds[key] += record["seconds"]
        finished[key] = max(finished.get(key, ""), record["finished"][:10])
    results = [
        [what, f"{seconds[what, machine]:,.1f}", f"<time>{html.escape(day)}</time>", str(machine)]
        for (what, machine), day in finished.items()
    ]
    chapters = [
        [f'<a href="chapters/{name}.html">{name}</a>', f"{seconds:.0f}"]
        for name, seconds in chapter_seconds.items()
    ]
    return {
        "run": _run(store),
        "machines": named_table(
            "set-ups",
            ["Set-up", "Hardware and versions"],
            [[str(number), html.escape(text)] for text, number in machines.items()],
            "Set-up 1 built these pages.",
        ),
        "chapters": named_table(
            "chapter-times", ["Chapter", "Seconds"], chapters, "Wall time, two at a time."
        ),
        "results": named_table(
            "result-times",
            ["Result", "Seconds", "Finished", "Set-up"],
            results,
            "The time to compute each result.",
        ),
    }


def _run(store: Store) -> str:
    record = read_record(path) if (path := store.root / FINISHED).exists() else {}
    if not record.get("commits"):
        return ""
    commits = " and ".join(f"`{commit}`" for commit in record["commits"])
    sittings = "one sitting" if (count := len(record["sittings"])) == 1 else f"{count} sittings"
    return (
        f"`make reproduce SCALE={store.scale}` computed these at commit {commits}. It took "
        f"{record['seconds'] / 60:.0f} min of wall time, in {sittings}."
    )


def _machine(record: Mapping[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    return f"{record['processor']}, {record['system']}; {versions}"
