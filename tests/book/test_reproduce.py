import json
import re
import subprocess
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pandas as pd
import pytest

from lengen_book.figures import display
from lengen_book.site import building, chapters, clock, reproduce
from lengen_book.site.reproduce import FINISHED, compare_tables, promote
from lengen_core.errors import InputError
from lengen_core.runs.store import Store, read_record, write_record

ROOT = Path(__file__).parents[2]


def test_the_papers_own_chapters_come_first_and_those_that_share_networks_take_turns(monkeypatch):
    monkeypatch.chdir(ROOT)
    events, names = [], building.chapter_names()

    def execute(name, store, folder, kernel, scheduler):
        events.append(name)
        time.sleep(0.01)
        events.append(name)

    monkeypatch.setattr(chapters, "_kernel", lambda _: nullcontext(object()))
    monkeypatch.setattr(chapters, "_execute", execute)
    chapters.compute_chapters(names, None, None)
    assert sorted(events) == sorted(names * 2)
    assert {*events[: 2 * len(chapters.PAPERS_OWN)]} == {*chapters.PAPERS_OWN}
    sharing = {name for name in names if "run_grid(" in Path(f"notebooks/{name}.ipynb").read_text()}
    turns = [name for name in events if name in sharing]
    assert len(sharing) > 5 and turns[::2] == turns[1::2]


def notebooks(**sources):
    Path("notebooks").mkdir()
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for name, source in sources.items():
        cells = [nbformat.v4.new_code_cell(source)]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, f"notebooks/{name}.ipynb")


def test_a_failed_chapter_stops_its_neighbour_and_starts_no_other(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    waits = "import os, time\nwhile not os.path.exists('begun'): time.sleep(0.05)\n1 / 0"
    endless = "open('begun', 'w')\nimport time\nwhile True: time.sleep(1)"
    notebooks(a=endless, b=waits, c="open('late', 'w')")
    with pytest.raises(InputError, match=r"b\.ipynb: failed"):
        chapters.read_chapters("abc", Store.create("results"), Path("pages"), Path("out"))
    assert "ZeroDivisionError" in capsys.readouterr().err and not Path("late").exists()


@pytest.fixture
def minutes(tmp_path, monkeypatch):
    """An empty folder to work in, and a function that lets so many minutes pass."""
    now = [0]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=lambda: 60 * sum(now)))
    return now.append


@pytest.mark.parametrize(("scale", "sittings"), [("paper", [60, 60]), ("tiny", [60])])
def test_only_paper_scale_resumes_and_records_each_sitting(minutes, monkeypatch, scale, sittings):
    def compute_chapters(names, store, *_):
        minutes(1)
        if not calls:
            calls.append((store.root / "kept").touch())
            raise KeyboardInterrupt

    def commit():
        for command in ("init -q", "-c user.name=a -c user.email=a@b commit -qm a --allow-empty"):
            subprocess.run(["git", *command.split()], check=True)
        return subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()

    calls, commits = [], [commit()]
    monkeypatch.setattr(reproduce, "chapter_names", list)
    monkeypatch.setattr(reproduce, "compute_chapters", compute_chapters)
    monkeypatch.setattr(reproduce, "finish", lambda store, whole: calls.append(whole and store))
    with pytest.raises(KeyboardInterrupt):
        reproduce.compute(scale)
    assert not Path("_build", scale, FINISHED).exists()
    commits.append(commit())
    store = reproduce.compute(scale)
    record = read_record(store.root / FINISHED)
    assert (record["sittings"], record["seconds"]) == (sittings, sum(sittings))
    assert record["commits"] == commits[-len(sittings) :]
    assert (store.root / "kept").exists() == (scale == "paper") and calls[-1] == store


def test_the_papers_own_tables_are_the_start_of_a_paper_scale_run(minutes, monkeypatch):
    asked = []
    monkeypatch.setattr(reproduce, "chapter_names", lambda: ["audit", "paper-tables"])
    monkeypatch.setattr(reproduce, "compute_chapters", lambda names, *_: asked.extend(names))
    monkeypatch.setattr(reproduce, "finish", lambda store, whole: asked.append(whole))
    Store.create(Path("_build/paper"), "paper").put_table(
        "rnn-networks", pd.DataFrame({"a": [1]}), 0
    )
    store = reproduce.compute("paper", papers_own=True)
    assert not store.has_table("rnn-networks")  # an earlier sitting's is not whole
    assert asked == ["paper-tables", False] and store.root == Path("_build/paper").absolute()
    with pytest.raises(InputError, match="not a finished paper-scale run"):
        promote(store.root, Path("results"))


def test_the_clock_says_what_to_expect_and_follows_a_slower_machine(minutes, monkeypatch, capsys):
    monkeypatch.setattr(clock, "expected_shares", lambda *_: {"a": 600, "b": 1200, "c": 4200})
    with clock.Clock("abc", "paper", Path("notes.json"), "commit") as timed:
        assert "about 100 min" in capsys.readouterr().out
        with timed.running("a"), timed.running("b"):
            minutes(60)
    assert timed.record["shares"] == {"a": 1800, "b": 1800, "c": 0}
    assert (
        timed.progress() == "Overall: 30% done, 2 of 3 chapters, 60 min spent, about 130 min left"
    )
    assert timed.progress() in capsys.readouterr().out


def test_the_stored_results_come_from_one_commit_in_about_the_expected_time():
    record = read_record(ROOT / "results" / FINISHED)
    (commit,) = record["commits"]
    assert re.fullmatch("[0-9a-f]{40}", commit)
    expected = clock.expected_shares(record["shares"], "paper")
    assert sum(expected.values()) == pytest.approx(record["seconds"], rel=0.1)


def test_a_chapter_gets_its_scale_and_its_progress_leaves_the_page(tmp_path, monkeypatch, capsys):
    sources = [
        'results: str = ""\nout: str = ""\nmax_precision: int = 30',
        "import sys\nprint('1/2 cases', file=sys.stderr)\nprint(results, out, max_precision)",
    ]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    cells[0].metadata["tags"] = ["parameters"]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    monkeypatch.chdir(tmp_path)
    Path("notebooks").mkdir()
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, "notebooks/crasp-one-layer.ipynb")
    chapters.compute_chapters(["crasp-one-layer"], Store.create("fresh", "tiny"), Path("pages"))
    (output,) = json.loads(Path("pages/crasp-one-layer.ipynb").read_bytes())["cells"][-1]["outputs"]
    assert output["text"] == ["fresh fresh 6\n"]
    assert "crasp-one-layer: 1/2 cases" in capsys.readouterr().err


def test_chapters_that_share_a_kernel_share_no_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = (
        "import os\nprint(os.environ['LENGEN_CHAPTER'], 'left' in globals(), len(In))\nleft = 1"
    )
    notebooks(a=source, b=source, c=source)
    chapters.read_chapters("abc", Store.create("results"), Path("pages"), Path("out"))
    for name in "abc":
        (output,) = json.loads(Path(f"pages/{name}.ipynb").read_bytes())["cells"][0]["outputs"]
        assert output["text"] == [f"{name} False 2\n"]


@pytest.mark.parametrize("made", ["networks/a/seed-0.safetensors", "tables/t.json", "rows.csv"])
def test_the_book_fails_if_a_chapter_had_to_compute(tmp_path, monkeypatch, made):
    monkeypatch.setattr(chapters, "_kernel", nullcontext)
    monkeypatch.setattr(chapters, "_execute", lambda *given: write_record(given[4] / made, {}))
    arguments = ["puzzle"], Store.create(tmp_path / "results"), tmp_path, tmp_path / "out"
    if made == "rows.csv":
        chapters.read_chapters(*arguments)
        assert (tmp_path / "out" / "puzzle" / made).exists()
    else:
        with pytest.raises(InputError, match="chapter puzzle had to compute"):
            chapters.read_chapters(*arguments)


def test_rows_are_compared_without_their_run_times(tmp_path):
    fresh, stored = Store.create(tmp_path / "a", "quick"), Store.create(tmp_path / "b", "paper")
    fresh.put_table("t", pd.DataFrame({"c": [1, 2], "n": [0, 3], "seconds": [1, 1]}), 0)
    stored.put_table("t", pd.DataFrame({"c": [1, 2, 3], "n": [0, 2, None], "seconds": 7}), 0)
    assert compare_tables(fresh, stored).to_numpy().tolist() == [["t", 2, 1, 3]]


@pytest.mark.parametrize(
    ("scale", "finished"), [("paper", False), ("quick", True), ("paper", True)]
)
def test_only_a_finished_paper_scale_run_is_promoted(tmp_path, scale, finished):
    fresh = Store.create(tmp_path / "build" / "fresh", scale).root
    results = Store.create(tmp_path / "results", "paper").root
    (results / "old").touch()
    (fresh / "progress.log").touch()
    if finished:
        write_record(fresh / FINISHED, {})
    if finished and scale == "paper":
        promote(fresh, results)
        assert {path.name for path in results.iterdir()} == {"store.json", FINISHED}
        assert (tmp_path / "build" / "results-previous" / "old").exists()
    else:
        with pytest.raises(InputError, match="not a finished paper-scale run"):
            promote(fresh, results)
        assert (results / "old").exists()


def test_text_in_a_table_stays_text(monkeypatch):
    shown = []
    monkeypatch.setattr(display, "show_html", shown.append)
    frame = pd.DataFrame({"word": ["<script>", "0*1*"], "n": [1, 20000], "x": [0.5, None]})
    display.table(frame, caption="`a<b` and $c$", data="tables/t.csv")
    for part in ("&lt;script&gt;", "<td>0*1*</td>", "<td>20,000</td>", "<code>a&lt;b</code>"):
        assert part in shown[0]
