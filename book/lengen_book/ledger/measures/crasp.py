"""The slides' claims about C-RASP, measured on the stored tables."""

import pandas as pd

from lengen_book.experiments.crasp.bound import polynomial_bound
from lengen_book.ledger.findings import COUNTED, Checked, Illustrated, Statement
from lengen_core.runs.store import Store


def _read(store: Store, name: str) -> tuple[pd.DataFrame, str]:
    return store.table(f"crasp_{name}"), f"tables/crasp_{name}.csv"


def _first(rows: pd.DataFrame) -> str | None:
    """The first of some offending rows, in words."""
    return next(
        (", ".join(f"{k} = {v}" for k, v in row.items()) for _, row in rows.iterrows()), None
    )


def _listed(values: "pd.Series[int]") -> str:
    return ", ".join(map(str, values))


def one_layer_bound(store: Store) -> Checked:
    """N(T) against 2T², the least constant that T = 1 allows."""
    table, data = _read(store, "one_layer")
    t, length = table["precision"], table["length"]
    ours = "exactly $2T$, proved for every $T$" if (length == 2 * t).all() else _listed(length)
    fault, how = _first(table[length > 2 * t**2]), "`length` against `precision`"
    return Checked(f"T = {t.max()}", ours, fault, data, rows=table, how=how)


def two_layer_bound(store: Store) -> Checked:
    """N(K, T) against our polynomial bound, which implies the slides'."""
    table, data = _read(store, "two_layer")
    proofs, _ = _read(store, "polynomial")
    exact = table[table["exact"]]
    largest = exact.sort_values("precision").groupby("heads").last()
    bounds = [polynomial_bound(k, t) for k, t in table[["heads", "precision"]].to_numpy().tolist()]
    ours = "; ".join(f"$N({k}, {row.precision})$ = {row.length}" for k, row in largest.iterrows())
    if (proofs["proof_holds"] == proofs["pairs"]).all():
        ours += "; proved $O(K^6 T^{10})$ among programs of at most $K$ heads"
    up_to = f"T = {largest['precision'][2]} for K = 2"
    fault, how = _first(table[table["length"] > bounds]), "the last `exact` row for each `heads`"
    return Checked(up_to, ours, fault, data, rows=table.assign(bound=bounds), how=how)


def strings_are_test_functions(store: Store) -> Checked:
    """Every word has a path of its own, and is that path's discretisation."""
    table, data = _read(store, "round_trips")
    row = table.iloc[0]
    faulty = table[table[["different_paths", "recovered"]].min(axis=1) < table["words"]]
    ours = f"{row['words']:,} words, {row['different_paths']:,} paths"
    up_to, how = f"length {row['longest_word']}", "`words` against `different_paths`"
    return Checked(up_to, ours, _first(faulty), data, rows=table, how=how)


def activation_polytopes(store: Store) -> Statement:
    """Sampled points of the simplices are reached, and paths land in the simplices."""
    table, data = _read(store, "rearrangement")
    total = table.sum()
    holds = total["reached"] == total["points"] and total["rearranged"] == total["paths"]
    ours = (
        f"proved, with simplices; {total['reached']:,} of {total['points']:,} sampled points "
        f"reached, $k \\le {table['k'].max()}$"
    )
    holds = bool(holds and (table["schemas"] == 2 ** (table["k"] - 1)).all())
    return Statement(holds, ours, data, rows=table, how="sum `reached` and `points`")


def schema_rearrangement(store: Store) -> Statement:
    """The paths of all short words, and random ones, keep their activations when rearranged."""
    table, data = _read(store, "rearrangement")
    done, paths = table["rearranged"].sum(), table["paths"].sum()
    ours = f"proved; {done:,} of {paths:,} paths rearranged, $k \\le {table['k'].max()}$"
    return Statement(
        bool(done == paths), ours, data, rows=table, how="sum `rearranged` and `paths`"
    )


def face_precision(store: Store) -> Statement:
    """The degree in T of the largest integer on the boundary. Finitely many k cannot refute it."""
    table, data = _read(store, "faces")
    k, degree = table["k"], table["boundary_degree"]
    ours = (
        f"about $T^d$, with $d$ from {degree.iloc[0]:.1f} at $k = {k.iloc[0]}$ "
        f"to {degree.iloc[-1]:.1f} at $k = {k.iloc[-1]}$"
    )
    return Statement(None, ours, data, rows=table, how="`boundary_degree`, by `k`")


def _on_pairs(store: Store, smaller: str, larger: str) -> Statement:
    table, data = _read(store, "witnesses")
    holds = table[smaller] <= table[larger] + 1e-12  # the logarithms are rounded
    ours = f"proved; holds on {holds.sum():,} of {len(table):,} random pairs"
    rows = table.filter(["first", "second", "heads", "precision", "k", smaller, larger])
    how = f"The column `{COUNTED}` marks those whose `{smaller}` is at most `{larger}`"
    return Statement(bool(holds.all()), ours, data, rows=rows.assign(counted=holds), how=how)


def vertex_margin(store: Store) -> Statement:
    """The least margin of a vertex of P against (p√k)^−k."""
    return _on_pairs(store, "log_vertex_bound", "log_vertex_margin")


def centre_margin(store: Store) -> Statement:
    """The least margin of the centre of P against (p√k)^−k / |V|."""
    return _on_pairs(store, "log_centre_bound", "log_centre_margin")


def discretisation(store: Store) -> Statement:
    """n times the error in an activation against (3k+1)(2T²+2)."""
    return _on_pairs(store, "discretisation_error", "discretisation_bound")


def rasp_l_conjecture(store: Store) -> Statement:
    """Transformers trained past the exact bound. The conjecture names no criterion of success."""
    table, data = _read(store, "transformers")
    runs = table[(table["learner"] == "transformer") & (table["train_length"] >= table["bound"])]
    tested = runs["test_length"].max()
    runs = runs.assign(counted=runs["right_to"] == tested)
    ours = (
        f"trained to $2T$ or more, {runs[COUNTED].sum()} of {len(runs)} are right "
        f"on every word to length {tested}; mean accuracy there {runs['accuracy'].mean():.1%}"
    )
    how = f"The column `{COUNTED}` marks those right to the test length; the mean of `accuracy`"
    return Statement(None, ours, data, rows=runs, how=how)


def _stacks(store: Store, name: str) -> Illustrated:
    table, data = _read(store, name)
    kind, t = "exactly" if table["exact"].all() else "at least", table["precision"]
    ours = f"one head a layer: {kind} {_listed(table['length'])} for $T$ = {t.min()} to {t.max()}"
    return Illustrated(ours, data, rows=table, how="`length`, by `precision`")


def bias_terms(store: Store) -> Illustrated:
    """The length complexity of two layers of one head with bias terms."""
    return _stacks(store, "bias")


def three_layers(store: Store) -> Illustrated:
    """The length complexity of three layers of one head."""
    return _stacks(store, "three_layers")


def sampled_training(store: Store) -> Illustrated:
    """How often the largest random training sets give the target exactly."""
    table, data = _read(store, "sampled")
    largest = table[table["words"] == table["words"].max()]
    parts = (
        f"{rows['exact'].sum()} of {len(rows)} ({name})" for name, rows in largest.groupby("source")
    )
    ours = f"targets found from {largest['words'].max():,} words: {', '.join(parts)}"
    return Illustrated(ours, data, rows=largest, how="count `exact`, by `source`")
