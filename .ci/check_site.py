"""Open every built page in headless Chromium, as a reader would, and list what is wrong.

The site is served on loopback under a sub-path. Each page must render its formulas, load its
images, name its downloads, keep its links alive and ask nothing of any other host. On a phone and
on a desktop it must clip nothing and keep chart text legible, and in both themes pass axe-core's
test of contrast. Each table's LaTeX must compile. `page_faults.js` holds what runs in the page.
Some paths through the site are then followed, such as from a count to its rows.
"""

import argparse
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import yaml
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import Page, sync_playwright

PREFIX = "/some/book/"
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 800}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
OFF_SCREEN = "e => (box => box.top < 0 || box.top > innerHeight)(e.getBoundingClientRect())"
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
"""The browser refuses every other host. Intercepting requests would turn off its cache."""
REPORT_REFUSALS = """addEventListener("securitypolicyviolation", (event) => {
    throw new Error(`outside request: ${event.blockedURI}`);
})"""
OPENS_WITH_A_PICTURE = re.compile(r"index\.html|chapters/.*")
CHECKS = Path(__file__).with_name("page_faults.js")


class Handler(SimpleHTTPRequestHandler):
    """Serves the site under PREFIX and nowhere else."""

    def translate_path(self, path: str) -> str:
        inside = path.removeprefix(PREFIX) if path.startswith(PREFIX) else "outside-the-book"
        return super().translate_path(f"/{inside}")

    def end_headers(self) -> None:
        self.send_header("Content-Security-Policy", POLICY)
        self.send_header("Cache-Control", "max-age=3600")
        super().end_headers()

    def log_message(self, *arguments: object) -> None:
        pass


def screenshots(page: Page, stem: Path) -> None:
    """Save the page in slices short enough to read, in both themes and on a phone."""
    for name, size, theme in (("light", DESKTOP, "light"), ("phone-dark", PHONE, "dark")):
        page.set_viewport_size(size)
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        page.wait_for_timeout(400)
        height = page.evaluate("document.documentElement.scrollHeight")
        for number, top in enumerate(range(0, height, 1800), 1):
            clip = {"x": 0, "y": top, "width": size["width"], "height": min(1800, height - top)}
            page.screenshot(path=f"{stem}-{name}-{number}.png", full_page=True, clip=clip)


def appearance(page: Page, judged: set[str] | None) -> Iterator[str]:
    """The faults of a loaded page at each width and in each theme. `judged` has the known looks.

    Each change of width or theme lays the page out again, so the order has as few as can be.
    """
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        for fault in dict.fromkeys(
            page.evaluate(
                "async () => [...await checks.inView(), ...await checks.charts(), "
                "...checks.layout()]"
            )
        ):
            yield f"at {size['width']} px, {fault}"
    page.evaluate("checks.dropGlyphs()")
    for size, themes in ((PHONE, ("light", "dark")), (DESKTOP, ("dark", "light"))):
        page.set_viewport_size(size)
        for theme in themes:
            page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
            known = None if judged is None else list(judged)
            if page.evaluate("known => checks.unjudged(known)", known):
                if not page.evaluate("'axe' in window"):
                    page.add_script_tag(content=AXE_SCRIPT)
                found = page.evaluate("known => checks.contrast(known)", known)
                yield from (f"{theme}, {fault}" for fault in dict.fromkeys(found["faults"]))
                if judged is not None:
                    judged.update(found["judged"])
    yield from (f"widened again, {fault}" for fault in page.evaluate("checks.inView()"))


def behaviour(site: Path, base: str, page: Page) -> Iterator[str]:
    """What the theme got wrong once: the drawer, the copy button and the search's quotations."""
    if not (site / "manual" / "tutorial.html").exists():
        return
    page.set_viewport_size(PHONE)
    page.goto(f"{base}manual/tutorial.html")
    page.evaluate("document.addEventListener('copy', e => window.copied = e.target.value)")
    page.locator(".highlight-console .copybtn").first.click()
    if not re.fullmatch(r"cat > [^$]*\nEND\nlengen learn .*\n?", page.evaluate("copied")):
        yield "the copy button copies prompts or output"
    page.click(".secondary-toggle")
    page.locator("dialog[open] a").last.click()
    if page.locator("dialog[open]").count():
        yield "the contents drawer stays open after a link is followed"
    if (site / "notation.html").exists():
        page.goto(f"{base}search.html?q=witness")
        page.wait_for_selector(".search .context mjx-container")
        page.wait_for_load_state("networkidle")
        if raw := re.search(r"\\[(\[].{0,40}", page.inner_text("#search-results")):
            yield f"search.html: raw TeX: {raw[0]}"
        page.add_script_tag(path=CHECKS)
        page.evaluate("checks.content()")
        yield from (f"search.html: {fault}" for fault in appearance(page, set()))


def searching(site: Path, base: str, page: Page) -> Iterator[str]:
    """A term's definition comes first, and no quotation is of the page's buttons."""
    if not (site / "glossary.html").exists():
        return
    for term in ("certificate", "C-RASP", "margin", "parity"):
        page.goto(f"{base}search.html?q={term}")
        page.get_by_text("Search finished").wait_for()
        page.wait_for_load_state("networkidle")
        quoted = page.locator(".search .context").all_inner_texts()
        first = page.locator(".search li a").first.get_attribute("href") or ""
        if term != "parity" and ("glossary.html#term-" not in first or len(quoted[0]) < 60):
            yield f"search.html: the first result for {term} is not its definition"
        if any(".ipynb" in text[:20] for text in quoted):
            yield f"search.html: a result for {term} quotes the page's buttons"


def filters(site: Path, base: str, page: Page) -> Iterator[str]:
    """The ledger shows just the rows that a text, a count or a setting promises."""
    if not all((site / name).exists() for name in ("ledger.html", "settings.html")):
        return
    page.set_viewport_size(DESKTOP)
    page.goto(f"{base}ledger.html")
    rows = page.locator(".lengen-ledger tbody tr:visible")
    claims = yaml.safe_load((site / "data" / "claims.yml").read_bytes())["claims"]
    for text, key, wanted in (
        ("k=12", "claim", r"k=12\b"),
        ("k = 1", "claim", r"k=1\b"),
        ("Table 1", "where", r"Table 1\b"),
        ("table2-k5-two-phase", "id", "table2-k5-two-phase"),
    ):
        page.fill("[name=text]", text)
        if rows.count() != sum(bool(re.search(wanted, claim[key])) for claim in claims):
            yield f"ledger.html: the text {text} gives {rows.count()} rows"
    page.fill("[name=text]", "")
    fragile = rows.filter(has_text="Fragile:").evaluate_all(
        "all => all.map(row => [row.querySelector('a[id]').id, "
        "row.querySelector('[href*=\"#setting-\"]').hash])"
    )
    for badge in (page.locator(f"a.verdict.{kind}").last for kind in ("agrees", "not-comparable")):
        if not badge.count():
            continue
        name = badge.inner_text()
        badge.click()
        page.wait_for_load_state()
        page.wait_for_timeout(800)  # the page scrolls smoothly
        if rows.count() != int(name.rpartition(" ")[2]) or rows.first.evaluate(OFF_SCREEN):
            yield f"ledger.html: {name} leads to {rows.count()} rows, or leaves them out of view"
    for claim, setting in {setting: (claim, setting) for claim, setting in fragile}.values():
        page.goto(f"{base}settings.html")
        page.goto(base + (page.locator(f"{setting} small a").get_attribute("href") or ""))
        if not page.locator(f"#{claim}").is_visible():
            yield f"settings.html: {setting} does not lead back to {claim}"


def recount(site: Path, base: str, page: Page) -> Iterator[str]:
    """Each count in the findings stands in the table that it links to."""

    def numbers(text: str) -> set[str]:
        return set(re.findall(r"\d+", text.replace(",", "")))

    if not (site / "findings.html").exists():
        return
    page.goto(f"{base}findings.html")
    counts = page.locator("a.lengen-count").evaluate_all(
        """all => Promise.all(all.map(async (link) => {
            const chapter = new DOMParser().parseFromString(
                await (await fetch(link.href)).text(), "text/html");
            const table = chapter.querySelector(link.hash);
            for (const part of table?.querySelectorAll("td, br") ?? []) part.after(" ");
            return [link.text, link.hash, table?.textContent ?? ""];
        }))"""
    )
    for count, name, table in counts:
        if not numbers(count) <= numbers(table):
            yield f"findings.html: {count} is not in {name}"


def evidence(site: Path, base: str, page: Page) -> Iterator[str]:
    """From a verdict to its table: the ledger's filters, their address and its fixed header."""
    if not all((site / name).exists() for name in ("ledger.html", "chapters/recipe.html")):
        return
    page.goto(f"{base}ledger.html")
    rows = page.locator(".lengen-ledger tbody tr:visible")
    everything = rows.count()
    page.select_option("[name=paper]", "bugaud2026")
    page.fill("[name=text]", "table 2")
    page.select_option("[name=verdict]", rows.locator(".verdict").first.inner_text())
    chosen = rows.all_inner_texts()
    page.goto(page.url)
    verdicts = set(rows.locator(".verdict").all_inner_texts())
    if not 0 < len(chosen) == rows.count() < everything or len(verdicts) != 1:
        yield "ledger.html: the filters do not filter, or the address does not keep them"
    rows.last.evaluate("row => row.scrollIntoView({block: 'end', behavior: 'instant'})")
    if page.locator(".lengen-ledger thead:visible").evaluate(OFF_SCREEN):
        yield "ledger.html: the header scrolls away"
    rows.get_by_text("our table").first.click()
    page.wait_for_url("**/chapters/*")
    page.evaluate("MathJax.startup.promise")
    page.wait_for_timeout(1500)  # the page scrolls smoothly
    if page.locator(":target").evaluate(OFF_SCREEN):
        yield f"ledger.html: the link to {page.url.removeprefix(base)} lands elsewhere"


def without_scripts(site: Path, base: str, page: Page) -> Iterator[str]:
    """With JavaScript off, a phone shows every verdict of the ledger, and no formula as TeX."""
    if not (site / "ledger.html").exists() or not (browser := page.context.browser):
        return
    with browser.new_page(viewport=PHONE, java_script_enabled=False) as plain:
        plain.goto(f"{base}ledger.html")
        rows, verdicts = (plain.locator(f".lengen-ledger tbody {e}") for e in ("tr", ".verdict"))
        in_view = "all => all.filter(e => e.offsetWidth && e.getBoundingClientRect().right < 375)"
        if not 0 < rows.count() == verdicts.evaluate_all(f"{in_view}.length"):
            yield "ledger.html: without JavaScript, not every verdict is in view"
        raw = "all => all.some(e => parseFloat(getComputedStyle(e).fontSize))"
        if plain.locator(".lengen-ledger .math").evaluate_all(raw):
            yield "ledger.html: without JavaScript, formulas show as TeX"


def going_back(site: Path, base: str, page: Page) -> Iterator[str]:
    """The polytope has a legend, and after Back it is the one that its controls describe."""
    if not (site / "chapters" / "crasp-polytopes.html").exists():
        return
    page.goto(f"{base}chapters/crasp-polytopes.html")
    slider, picture = (
        page.locator(".crasp-sliders input").last,
        page.locator(".crasp-sliders > svg"),
    )
    if not picture.locator(".legend").count():
        yield "chapters/crasp-polytopes.html: the figure with sliders has no legend"
    slider.press("ArrowLeft")
    page.goto(f"{base}bibliography.html")
    page.go_back()
    page.wait_for_timeout(200)
    shown = picture.inner_html()
    slider.dispatch_event("input")
    if picture.inner_html() != shown:
        yield "chapters/crasp-polytopes.html: after Back the picture does not match its controls"


def latex(site: Path) -> Iterator[str]:
    """Every table's LaTeX compiles, and fits its page at full size. One run takes them all."""
    texts = {p.name: p.read_text(encoding="utf-8") for p in sorted(site.glob("files/*.tex"))}
    if not shutil.which("pdflatex"):
        print("No pdflatex on PATH: the tables' LaTeX is not compiled.")
        return
    documents: dict[str, list[str]] = {}
    for name, text in texts.items():
        preamble, body, _ = re.split(r"\\(?:begin|end)\{document\}", text)
        documents.setdefault(preamble, []).append(rf"\typeout{{TABLE {name}}}{body}\clearpage")
        if r"\resizebox" in body:
            yield f"{name}: the table is shrunk"
    for preamble, bodies in documents.items():
        with tempfile.TemporaryDirectory() as folder:
            whole = "\n".join([preamble, r"\begin{document}", *bodies, r"\end{document}"])
            Path(folder, "tables.tex").write_text(whole, encoding="utf-8")
            command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "tables.tex"]
            run = subprocess.run(command, cwd=folder, capture_output=True)
        if run.returncode:
            yield f"a table's LaTeX does not compile: {run.stdout[-500:].decode(errors='replace')}"
        for log in run.stdout.decode(errors="replace").split("TABLE ")[1:]:
            if re.search(r"Overfull \\hbox \(\d{2,}", log):
                yield f"{log.split()[0]}: a cell is too wide for its column"


def check(site: Path, base: str, page: Page, shots: Path | None, every_text: bool) -> Iterator[str]:
    """Every fault of the site, as `page: fault`."""
    faults: list[str] = []
    page.add_init_script(REPORT_REFUSALS)
    page.on("pageerror", lambda error: faults.append(f"script error: {error.message}"))
    page.on("response", lambda r: faults.append(f"missing: {r.url}") if r.status >= 400 else None)
    names = [path.relative_to(site).as_posix() for path in sorted(site.rglob("*.html"))]
    links: dict[str, set[str]] = {}
    anchors: dict[str, set[str]] = {}
    judged = None if every_text else set[str]()
    for name in (name for name in names if not name.startswith(("_", "data/"))):
        if 'http-equiv="Refresh"' in (site / name).read_text(encoding="utf-8"):
            continue
        page.set_viewport_size(DESKTOP)
        page.goto(base + name)
        page.add_script_tag(path=CHECKS)
        if OPENS_WITH_A_PICTURE.fullmatch(name):
            faults += page.evaluate("checks.opening()")
        faults += page.evaluate("checks.content()")
        faults += list(appearance(page, judged))
        links[name] = set(page.evaluate("[...document.links].map(a => a.href)"))
        anchors[name] = set(page.evaluate("[...document.querySelectorAll('[id]')].map(e => e.id)"))
        if shots:
            page.reload()
            screenshots(page, shots / name.removesuffix(".html").replace("/", "-"))
        yield from (f"{name}: {fault}" for fault in faults)
        faults.clear()
    for visit in (behaviour, searching, evidence, filters, recount, without_scripts, going_back):
        yield from visit(site, base, page)
    yield from [*faults, *latex(site)]
    if not links:
        yield f"{site}: holds no page"
    for name, targets in links.items():
        for link in sorted(t for t in targets if urlsplit(t).netloc == urlsplit(base).netloc):
            target, anchor = map(unquote, urlsplit(link.removeprefix(base))[2::2])
            lost = anchor and target in anchors and anchor not in anchors[target]
            if lost or not (site / target).exists():
                yield f"{name}: dead link: {link.removeprefix(base)}"


def main() -> int:
    """Check a site; the exit status is 1 if anything is wrong."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, nargs="?", default=Path("_build/html"))
    parser.add_argument("--screenshots", type=Path, help="a folder for pictures of the pages")
    parser.add_argument("--every-text", action="store_true", help="give axe-core whole pages")
    arguments = parser.parse_args()
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None:
        parser.error("no Chromium on PATH; install it or set CHROMIUM")
    handler = functools.partial(Handler, directory=arguments.site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        base = f"http://127.0.0.1:{server.server_port}{PREFIX}"
        faults = list(
            check(arguments.site, base, page, arguments.screenshots, arguments.every_text)
        )
        server.shutdown()
    print(*faults, f"{arguments.site}: {len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
