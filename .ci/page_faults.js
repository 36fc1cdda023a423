/* What check_site.py runs in each page. Every function returns a list of faults. */
const checks = (() => {
  const all = (query) => [...document.querySelectorAll(query)];
  const shown = (element) => element.checkVisibility({ visibilityProperty: true });
  const named = (element) => `<${element.localName}> ${(element.closest(".math")?.querySelector("math")
    ?? element).textContent.trim().replace(/\s+/g, " ").slice(0, 60)}`;
  const LEAST_PIXELS = 11;

  /** Once for a page: formulas, images and downloads. It also unfolds what is folded. */
  async function content() {
    const faults = [];
    // axe-core cannot judge what is scrolled or slid out of sight, and would be asked on every page.
    document.head.insertAdjacentHTML("beforeend", `<style>
      * { transition: none !important; scroll-behavior: auto !important }
      #pst-back-to-top { display: block !important; position: static !important; transform: none !important }
      #pst-skip-link { position: static !important; transform: none !important }
      @media (min-width: 1200px) {
        .bd-sidebar-primary { position: static !important; max-height: none !important; overflow: visible !important }
      }</style>`);
    await window.MathJax?.startup?.promise;
    await lengenViewer.ready;
    for (const e of all("article details")) e.open = true;
    const linked = document.querySelector('[id^="claim-"], [id^="setting-"], dt.sig[id]');
    if (linked) location.hash = linked.id;
    for (const e of all("[data-mjx-error]")) faults.push(`bad formula: ${e.dataset.mjxError}`);
    for (const e of all("article .math"))
      if (!e.querySelector("mjx-container")) faults.push(`formula not rendered: ${e.textContent}`);
    for (const { math } of window.MathJax?.startup?.document?.math ?? [])
      if (/\\\\[a-z]{2}/.test(math)) faults.push(`doubled backslash: ${math}`);
    const cited = all(".citation p").map(({ textContent: text }) =>
      `${text.split(/,| and /)[0]} ${text.match(/\b(19|20)\d\d[a-z]?(?=\.(\s|$))/)?.[0]}`);
    for (const name of cited.filter((name, i) => cited.indexOf(name) < i)) faults.push(`two works are cited as ${name}`);
    for (const e of all("article img"))
      if (!e.alt || e.src.endsWith(e.alt.replaceAll("../", ""))) faults.push("image has no alt text");
    for (const e of all("article table.dataframe")) faults.push(`table without downloads: ${named(e)}`);
    for (const e of all(".sig"))
      if (/~|<\w|dtype\[|Annotated\[/.test(e.textContent)) faults.push(`raw type text: ${named(e)}`);
    for (const figure of all(".lengen-figure:not(.lengen-opening), .lengen-table")) {
      const links = [...figure.querySelectorAll('figcaption a[download]:not([download=""])')];
      const drawn = figure.matches(".lengen-figure"), what = named(figure.querySelector("figcaption"));
      const [csv, other] = ["csv", drawn ? "svg" : "tex"].map(
        (kind) => links.find((a) => a.download.endsWith(`.${kind}`)));
      if (!csv || !other || /(^|-)(figure|table)\.csv$/.test(csv.download))
        faults.push(`no named download: ${what}`);
      else if (/^(?:[^\n]*,)?(?:\d*|Unnamed[^,]*)[,\n]/.test(await (await fetch(csv.href)).text()))
        faults.push(`a column of ${csv.download} has no name`);
    }
    return faults;
  }

  /** For each width: no table, automaton or formula has a part that must be scrolled into view. */
  async function inView() {
    const faults = [], article = document.querySelector("article");
    while (article && +article.dataset.fitted !== article.clientWidth) await new Promise(requestAnimationFrame);
    for (const e of all('article :is(td, th, svg[aria-label^="Automaton"], div.math svg)').filter(shown))
      if (e.getBoundingClientRect().right > article.getBoundingClientRect().right + 1)
        faults.push(`out of view: ${named(e.closest("table") ?? e)}`);
    for (const e of all("div.math mjx-container > svg").filter(shown))
      if (e.getBoundingClientRect().width < 0.75 * e.width.baseVal.value) faults.push(`shrunk too far: ${named(e)}`);
    for (const e of innerWidth > 1000 ? all(".lengen-stacked") : []) faults.push(`too wide for a desktop: ${named(e)}`);
    return faults;
  }

  /** On a desktop: the first screen has a question and a picture, and no code. */
  function opening() {
    const top = (e) => e ? e.getBoundingClientRect().top + scrollY : Infinity, faults = [];
    const first = (query) => all(`article ${query}`).find(shown);
    if (!first("section > p > strong:first-child")?.textContent.endsWith("?")) faults.push("it opens with no question");
    if (top(first("figure")) > 0.6 * innerHeight) faults.push("its first screen has no picture");
    if (top(first(".cell_input")) < innerHeight) faults.push("its first screen has code");
    if (!first("a.lengen-term")) faults.push("no term leads to the glossary");
    return faults;
  }

  /** For each width: nothing is cut off, and what is too wide lies in a box that scrolls. */
  function layout() {
    const faults = [], { scrollWidth, clientWidth } = document.documentElement;
    const article = document.querySelector("article, .bd-search-container");
    const edges = article.getBoundingClientRect(), scrolls = new Set();
    if (scrollWidth > clientWidth + 1) faults.push("the page is wider than the screen");
    for (const e of article.querySelectorAll(":not(svg *, mjx-assistive-mml, mjx-assistive-mml *, option)")) {
      if (!shown(e) || e.matches(".visually-hidden, .sd-sr-only, select, input")) continue;
      const { overflowX, overflowY } = getComputedStyle(e), box = e.getBoundingClientRect();
      const [wide, tall] = [e.scrollWidth > e.clientWidth + 1, e.scrollHeight > e.clientHeight + 2];
      if (!(e instanceof SVGElement) && (wide && /hidden|clip/.test(overflowX) || tall && /hidden|clip/.test(overflowY)))
        faults.push(`clipped: ${named(e)}`);
      const inside = scrolls.has(e.parentElement), cell = e.matches("svg") && e.closest(".lengen-ledger td");
      if (inside || /auto|scroll/.test(overflowX)) scrolls.add(e);
      if (!inside && box.width && (box.right > edges.right + 1 || box.left < edges.left - 1))
        faults.push(`outside a scrolling box: ${named(e)}`);
      if (cell && box.right > cell.getBoundingClientRect().right + 1)
        faults.push(`outside its cell: ${named(e)}`);
      if (e.matches(".verdict") && box.right > clientWidth) faults.push("a verdict is off the screen");
    }
    return faults;
  }

  /** The sizes of an SVG file's labels, as shares of its width. Matplotlib scales 100-unit glyphs. */
  async function labels(address) {
    const svg = new DOMParser().parseFromString(await (await fetch(address)).text(), "image/svg+xml");
    const glyphs = [...svg.querySelectorAll('[id^="text_"] > g[transform*="scale"]')].map(
      (g) => 100 * g.getAttribute("transform").match(/scale\(([\d.]+)/)[1]);
    const texts = [...svg.querySelectorAll("text")].map(
      (text) => parseFloat(text.closest("[font-size]")?.getAttribute("font-size") ?? 16));
    return [...glyphs, ...texts].map((size) => size / svg.documentElement.viewBox?.baseVal.width);
  }

  /** For each width: every chart's smallest label, as it is rendered. */
  async function charts() {
    const faults = [], small = (pixels, what) =>
      pixels >= LEAST_PIXELS || faults.push(`chart text of ${pixels.toFixed(1)} px: ${what}`);
    for (const image of all("article img").filter(shown)) {
      await new Promise(requestAnimationFrame); // a <picture> chooses its source
      await image.decode().catch(() => faults.push(`image not loaded: ${image.src.slice(0, 80)}`));
      // The library shows a result as a bitmap whose text is 10 points at 200 dots an inch.
      const bitmap = image.currentSrc.startsWith("data:image/png");
      const sizes = bitmap ? [10 / 72 * 200 / image.naturalWidth] : await labels(image.currentSrc);
      if (!sizes.length) faults.push(`no text can be measured in ${image.currentSrc.slice(0, 80)}`);
      small(Math.min(...sizes) * image.getBoundingClientRect().width, image.alt.slice(0, 50));
    }
    for (const text of all("article svg text:not(.math *)").filter((e) => e.textContent && shown(e))) {
      const { a, b } = text.getScreenCTM(), box = text.getBoundingClientRect();
      const frame = text.closest("svg").getBoundingClientRect();
      small(parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b), text.textContent);
      if (Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom) > 1)
        faults.push(`clipped: ${named(text)}`);
    }
    return faults;
  }

  /** Empty each formula's drawing, which keeps its size. axe-core judges none, but walks them all. */
  function dropGlyphs() {
    for (const e of all("mjx-container > svg, mjx-assistive-mml")) e.replaceChildren();
  }

  /** Text whose look is not in `known`, as up to three elements for each look.
   *
   * Contrast depends on the colour and font of a text and on the layers behind it. axe-core takes
   * seconds for a page, and the book has far fewer looks than texts, so it judges each look once.
   */
  function looks(known) {
    const found = new Map(), layers = new Map(), seen = new Set(known);
    function behind(e) {
      if (e && !layers.has(e)) {
        const { backgroundColor, backgroundImage, opacity, filter } = getComputedStyle(e);
        const layer = [backgroundColor, backgroundImage.slice(0, 40), opacity, filter].join();
        layers.set(e, behind(e.parentElement) + (layer === "rgba(0, 0, 0, 0),none,1,none" ? "" : layer));
      }
      return layers.get(e) ?? "";
    }
    for (const e of all("body :not(svg *, mjx-container *, script, style, option)")) {
      const hasText = [...e.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && /[\p{L}\p{N}]/u.test(node.data));
      if (!(hasText || e.matches("input, select, textarea")) || !shown(e)) continue;
      const { color, fontSize, fontWeight } = getComputedStyle(e);
      const look = [color, fontSize, fontWeight, behind(e)].join(), { right, width } = e.getBoundingClientRect();
      if (!seen.has(look) && width > 1 && right > 0) found.set(look, [...(found.get(look) ?? []), e].slice(0, 3));
    }
    return found;
  }

  /** For each width and theme: axe-core's faults, and the looks that it could judge. */
  async function contrast(known) {
    const found = looks(known ?? []);
    if (!found.size) return { faults: [], judged: [] };
    const { passes, violations } = await axe.run(known ? [...found.values()].flat() : document,
      { runOnly: ["color-contrast"], elementRef: true, selectors: false });
    const [good, bad] = [passes, violations].map((rules) => rules.flatMap((rule) => rule.nodes));
    const decided = new Set([...good, ...bad].map((node) => node.element));
    return {
      faults: bad.map(({ element, any: [{ data }] }) =>
        `contrast ${data.contrastRatio} of ${data.fgColor} on ${data.bgColor}: ${named(element)}`),
      judged: [...found].filter(([, elements]) => elements.some((e) => decided.has(e))).map(([look]) => look),
    };
  }

  return { content, inView, opening, layout, charts, dropGlyphs, contrast, unjudged: (known) => looks(known ?? []).size };
})();
