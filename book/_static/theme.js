/* What the theme lacks on a phone and in the search. */

// On a phone the contents are in a drawer, which a link to the same page would leave open.
addEventListener("click", ({ target }) => target.closest?.("dialog a[href]")?.closest("dialog").close());

// What is too wide for its column is rearranged, so that nothing has to be scrolled into view.
addEventListener("load", async () => {
  const article = document.querySelector("article"), SENTENCES = 120, PHONE = 500;
  if (!article) return;
  const tooWide = (part) => part.getBoundingClientRect().width > part.parentElement.clientWidth + 1
    || part.scrollWidth > part.clientWidth + 1;

  /** Each row becomes a block under its name, and each cell repeats its column's heading. */
  function stack(table) {
    table.classList.remove("lengen-stacked");
    const cells = [...table.querySelectorAll("td")];
    const prose = article.clientWidth < PHONE && cells.some((cell) => cell.textContent.length > SENTENCES);
    if (!prose && !tooWide(table)) return;
    table.classList.add("lengen-stacked");
    for (const cell of table.querySelector(".lengen-heading") ? [] : cells) {
      const heading = Object.assign(document.createElement("span"), { className: "lengen-heading" });
      heading.innerHTML = table.rows[0].cells[cell.cellIndex].innerHTML;
      cell.classList.toggle("long", cell.innerText.length > 24);
      cell.prepend(heading);
    }
  }

  /** An automaton is drawn from left to right. Swapping its axes makes it run downwards. */
  function turn(svg) {
    const swap = () => {
      const { x, y, width, height } = svg.viewBox.baseVal;
      svg.setAttribute("viewBox", [y, x, height, width].join(" "));
      svg.setAttribute("width", height);
      svg.classList.toggle("lengen-turned");
    };
    if (svg.children.length > 1) svg.innerHTML = `<g>${svg.innerHTML}</g>`;
    if (svg.matches(".lengen-turned")) swap();
    if (tooWide(svg) && svg.viewBox.baseVal.height < svg.viewBox.baseVal.width) swap();
  }

  let width;
  function fit() {
    width = article.clientWidth;
    article.querySelectorAll("table:has(thead):not(.lengen-ledger *)").forEach(stack);
    article.querySelectorAll('svg[aria-label^="Automaton"]').forEach(turn);
    article.dataset.fitted = width;
  }
  await window.MathJax?.startup?.promise;
  fit();
  if (article.querySelector(".lengen-stacked, .lengen-turned")) document.querySelector(":target")?.scrollIntoView();
  article.addEventListener("toggle", fit, true);
  new ResizeObserver(() => width !== article.clientWidth && requestAnimationFrame(fit)).observe(article);
});

// A search result quotes a page's text, or a term's definition. Each formula passes through as one
// character, so that the quotation never cuts it, and is then typeset.
addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return;
  const summary = Search.makeSearchSummary, FIRST = 0xe000;
  Search.makeSearchSummary = (html, words, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    const definition = anchor?.startsWith("#term-") && page.querySelector(`[id="${anchor.slice(1)}"] ~ dd`);
    page.querySelector("[role=main]").replaceChildren(definition || page.querySelector("article"));
    for (const part of page.querySelectorAll("div.math")) part.replaceWith(" … ");
    for (const part of page.querySelectorAll(".cell_input, .lengen-source, #jb-print-docs-body")) part.remove();
    for (const part of page.querySelectorAll("td, th, br")) part.after(" ");
    const formulas = [...page.querySelectorAll("span.math")].map((part, i) => {
      part.replaceWith(String.fromCharCode(FIRST + i));
      return part;
    });
    const quoted = summary(page.documentElement.outerHTML, ...(definition ? [[]] : [words, anchor]))
      ?? document.createElement("p");
    quoted.replaceChildren(...quoted.textContent.split(/([\ue000-\uf8ff])/).map(
      (text, i) => (i % 2 ? formulas[text.charCodeAt(0) - FIRST] : text)));
    const typeset = () => MathJax.startup.promise.then(() => MathJax.typesetPromise([quoted]));
    if (document.readyState === "complete") typeset();
    else addEventListener("load", typeset);
    return quoted;
  };
});
