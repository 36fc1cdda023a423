"""The network viewer in Chromium, opened from a disk, against PyTorch and the checker's claim."""

import json
import shutil
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
from playwright.sync_api import sync_playwright

from lengen_book.experiments.networks.grid import rows_of
from lengen_book.site.viewer import write_viewer
from lengen_core.certificates import check
from lengen_core.rnn.reading.weights import read_network
from lengen_core.runs.store import Store
from lengen_core.specs import parse_automaton

ROOT = Path(__file__).parents[2]
CONDITIONS = (
    "k3-two-phase k3-baseline gru-two-phase lstm-two-phase provable-long-k8 provable-long-gru "
    "provable-long-lstm provable-long-k3 provable-long-mod-3 provable-long-tomita-3"
)
LAYERS = {"elman": torch.nn.RNN, "gru": torch.nn.GRU, "lstm": torch.nn.LSTM}
STORE = Store.open(ROOT / "results")
WORD = "".join(np.random.default_rng(0).choice(["0", "1"], 300))


def data(site, name):
    text = (site / "viewer" / f"{name}.js").read_text(encoding="utf-8")
    return json.loads(f"[{text.partition('(')[2].rpartition(')')[0]}]")[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    write_viewer(STORE, site := tmp_path_factory.mktemp("site"), CONDITIONS)
    scripts = (ROOT / "book" / "_static" / name for name in ("network.js", "viewer.js"))
    tags = "".join(f'<script src="{script.as_uri()}"></script>' for script in scripts)
    (site / "viewer.html").write_text(f'<meta charset="utf-8">{tags}<div id="viewer"></div>')
    return site


@pytest.fixture(scope="module")
def visit(site):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")

    def visit(folder=site, **query):
        page.goto("about:blank")  # or the same address would be a reload
        page.goto(f"{(folder / 'viewer.html').as_uri()}?{urlencode(query)}")
        page.evaluate("lengenViewer.ready")
        return page

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        yield visit


def pytorch_logits(row, word):
    tensors = safetensors.torch.load_file(
        STORE.root / "networks" / row.folder / f"seed-{row.seed}.safetensors"
    )
    size = int(row.hidden)
    model = torch.nn.ModuleDict({"rnn": LAYERS[row.cell](2, size), "fc": torch.nn.Linear(size, 1)})
    model.double().load_state_dict(tensors)
    symbols = torch.eye(2, dtype=torch.float64)[[int(symbol) for symbol in word]]
    return model["fc"](model["rnn"](symbols)[0])[:, 0].tolist()


@pytest.mark.parametrize("condition", CONDITIONS.split())
def test_a_typed_word_gets_pytorchs_logits_and_the_automatons_answers(visit, condition):
    row, word = rows_of(STORE, condition).iloc[1], WORD[:60]
    page = visit(network=row.folder, seed=row.seed)
    page.fill("textarea", word)
    steps, dfa = page.evaluate("lengenViewer.steps()")[1:], parse_automaton(row.language)
    assert [s["logit"] for s in steps] == pytest.approx(pytorch_logits(row, word), abs=1e-9)
    assert [s["accepting"] for s in steps] == [dfa.accepts(word[: i + 1]) for i in range(len(word))]
    page.click("[name=back]")
    assert f"After 59 of 60 symbols the automaton is in state {steps[-2]['state']} " in (
        page.inner_text("[data-part=now]")
    )


def test_a_failure_opens_on_its_error_and_a_proof_is_followed_to_the_end(visit, site):
    examples = data(site, "index")["examples"]
    assert {e["kind"] for e in examples} == {"false alarm", "forgotten match", "proof"}
    page = visit(word=WORD)
    for example in sorted(examples, key=lambda example: example["kind"] != "proof"):
        page.select_option("[name=example]", index=examples.index(example))
        page.wait_for_selector("[data-part=views]")
        steps = page.evaluate("lengenViewer.steps()")
        if example["kind"] == "proof":
            assert not any(step["wrong"] for step in steps)
            assert steps[0]["box"] == 0 and any(s["box"] is not None for s in steps[-50:]), example
        else:
            assert steps[-1]["wrong"], example
            assert steps[-1]["accepting"] != (example["kind"] == "false alarm")


@pytest.mark.parametrize("condition", ["k3-two-phase", "gru-two-phase", "lstm-two-phase"])
def test_each_refuted_network_has_a_word_and_one_that_forgets_opens_on_that(visit, site, condition):
    rows = rows_of(STORE, condition).query("refuted")
    seeds = data(site, rows.folder.iloc[0])["seeds"]
    shown = []
    for row in rows.itertuples():
        (kind, word), *_ = seeds[str(row.seed)]["words"].items()
        accepts = [logit > 0 for logit in pytorch_logits(row, word)]
        assert accepts[-1] != ("111" in word)
        if kind == "forgotten match":
            assert any(accepts[word.index("111") + 2 :]) and not accepts[-1]
            shown.append((row.wrongly, row.seed, word))
    assert len(shown) == (rows["forgot"] == "refuted").sum()
    _, seed, word = min(shown)  # one whose stored word is a false alarm, if there is one
    assert visit(network=rows.folder.iloc[0], seed=seed).input_value("textarea") == word


@pytest.mark.parametrize("word", ["0110", "01" * 1500], ids=["short", "too long for an address"])
def test_a_typed_word_stays(visit, word):
    first, second = rows_of(STORE, "k3-two-phase").query("refuted").head(2).itertuples()
    page = visit(network=first.folder, seed=first.seed)
    page.fill("textarea", word)
    page.reload()
    page.evaluate("lengenViewer.ready")
    page.select_option("[name=seed]", str(second.seed))
    page.wait_for_selector("[data-part=views]")
    assert page.input_value("textarea") == word
    page.locator("[data-part=words] button").first.click()
    assert page.evaluate("lengenViewer.steps()")[-1]["wrong"]


def test_an_unknown_seed_or_network_is_named(visit):
    folder = rows_of(STORE, "k3-baseline").folder.iloc[0]
    assert "no seed 999" in visit(network=folder, seed=999).inner_text("[data-part=about]")
    assert "no network lost" in visit(network="lost").inner_text("[data-part=about]")


@pytest.mark.parametrize("message", ["Loading the network", "Could not load"])
def test_a_network_that_has_not_loaded_shows_no_other(visit, message):
    page, folder = visit(), rows_of(STORE, "k3-baseline").folder.iloc[0]
    outcome = "" if message.startswith("Loading") else "script.onerror()"
    page.evaluate(f"() => {{ document.head.append = (script) => {{ {outcome} }} }}")
    page.select_option("[name=setting]", folder)
    page.fill("textarea", "0111")
    assert message in page.inner_text("[data-part=about]")
    assert page.is_hidden("[data-part=views]")


def test_the_charts_follow_their_column(visit):
    page = visit()
    for width in (600, 350):  # the window stays as it is, as when the contents slide in
        page.evaluate(f"document.getElementById('viewer').style.width = '{width}px'")
        page.wait_for_selector(f'[data-part=logits][width="{width}"]', timeout=5000)


def test_an_error_before_the_training_length_is_reported(visit):
    row = rows_of(STORE, "k3-baseline").query("proved and errors_up_to_length > 0").iloc[0]
    tried = (format(number, f"0{n}b") for n in range(1, 9) for number in range(2**n))
    word = next(w for w in tried if (pytorch_logits(row, w)[-1] > 0) != ("111" in w))
    about = visit(network=row.folder, seed=row.seed, word=word).inner_text("[data-part=about]")
    assert "On this word it errs after" in about and "no error" not in about


def test_a_foreign_symbol_is_named_and_nothing_stale_is_shown(visit):
    page = visit(word="01")
    page.fill("textarea", "01<b>")
    assert "Symbol 3, “<”, is not one of 0, 1" in page.inner_text("[data-part=about]")
    assert page.is_hidden("[data-part=views]")


@pytest.fixture
def copy(tmp_path):
    """A store with one proved network's folder."""
    folder = rows_of(STORE, "provable-long-k3").folder.iloc[0]
    store = Store.create(tmp_path / "store", "paper")
    for part in ("certificates", f"networks/{folder}"):
        shutil.copytree(STORE.root / part, store.root / part)
    shutil.rmtree(store.root / "tables", ignore_errors=True)
    (store.root / "tables").symlink_to(STORE.root / "tables")
    return store, folder


def rewritten(store, change):
    path = store.root / "certificates" / "provable-long-k3-seed-0.json"
    proof = json.loads(path.read_bytes())
    path.write_text(json.dumps(proof | change(proof)))
    return path


def test_a_proof_of_format_2_is_followed_through_its_cuts(copy, site, visit):
    def with_cuts(proof):
        def cut(node):
            return {"cut": 0, "at": 0.25, "halves": [node, node]}

        boxes = [box | {"tree": list(map(cut, box["tree"]))} for box in proof["boxes"]]
        return {"format": 2, "boxes": boxes}

    store, folder = copy
    before = visit(network=folder, seed=0, word=WORD).evaluate("lengenViewer.steps()")
    network = read_network(store.root / "networks" / folder / "seed-0.safetensors")
    assert check(rewritten(store, with_cuts), network, parse_automaton("contains:111"))
    write_viewer(store, other := site / "format-2", "provable-long-k3")
    shutil.copy(site / "viewer.html", other)
    page = visit(other, network=folder, seed=0, word=WORD)
    path = [step["box"] for step in page.evaluate("lengenViewer.steps()")]
    assert path == [step["box"] for step in before] and len({*path}) > 3
    assert "Path through the proof's" in page.inner_text("[data-part=proof]")


@pytest.mark.parametrize(
    "change", [{}, {"format": 2, "horizon": 9}, {"claim": "confinement"}, {"network": "another"}]
)
def test_only_this_networks_proof_for_every_word_is_drawn(copy, tmp_path, change):
    store, folder = copy
    rewritten(store, lambda proof: change)
    write_viewer(store, tmp_path, "provable-long-k3")
    assert ("boxes" in data(tmp_path, folder)["seeds"]["0"]) == (not change)
    assert len(data(tmp_path, "index")["examples"]) == (not change)


@pytest.mark.parametrize("change", ["three classes", "two classes", "a start state"])
def test_a_network_that_the_page_would_misread_is_left_out(copy, tmp_path, change):
    store, folder = copy
    for path in (store.root / "networks" / folder).glob("*.safetensors"):
        tensors = safetensors.numpy.load(path.read_bytes())
        if logits := {"three classes": 3, "two classes": 2}.get(change):
            tensors |= {n: tensors[n].repeat(logits, axis=0) for n in ("fc.weight", "fc.bias")}
        else:
            tensors["h0"] = tensors["fc.weight"][0]
        safetensors.numpy.save_file(tensors, path)
    write_viewer(store, tmp_path, "provable-long-k3")
    assert data(tmp_path, "index") == {"settings": [], "examples": []}
