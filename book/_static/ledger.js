/* Filters and sorting for the ledger's page. Their values live in the address. */
addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("ledger-filters");
  if (!form) return;
  const figures = [...document.querySelectorAll(".lengen-ledger")];
  const verdicts = ["differs", "agrees", "inconclusive", "not comparable", "checked", "illustrated", "not run",
    "repeats another"];

  /** The leading figure of a cell, with counts and percentages as shares; NaN for words. */
  function figureOf(cell) {
    const [, first, trials, percent] = cell.firstChild?.textContent.match(
      /^[r|\s=~<>≥≤]*([-+]?[\d.]+)(?:\/(\d+)|(?:-\d+)?(%)|$)/) ?? [];
    return first / (trials ?? (percent ? 100 : 1));
  }

  /** Text as it is compared: "$k = 12$" and "k=12" are the same, and so are "Table 1" and "table1". */
  const plain = (text) => text.toLowerCase().replace(/\$/g, "").replace(/\s*=\s*/g, "=")
    .replace(/\b(table|figure|section|phase|step|theorem|equation|proposition)\s+(?=\d)/g, "$1");
  /** A word of the query may be a part of a word, but not of a number. */
  const pattern = (word) =>
    new RegExp(word.replace(/[^\w]/g, "\\$&").replace(/^\d/, "(?<!\\d)$&").replace(/\d$/, "$&(?!\\d)"));

  const settingLinks = (part) => [...part.querySelectorAll('a[href*="#setting-"]')];
  const rows = figures.flatMap((figure) => [...figure.querySelectorAll("tbody tr")].map((tr) => ({
    tr,
    figure,
    paper: figure.id.replace("table-ledger-", ""),
    text: plain([tr.querySelector("a[data-text]").dataset.text, ...settingLinks(tr).map((a) => a.text)].join(" | ")),
    settings: settingLinks(tr).map((a) => a.hash.slice(1)),
    claim: tr.cells[0].textContent,
    theirs: figureOf(tr.cells[1]),
    ours: figureOf(tr.cells[2]),
    verdict: tr.querySelector(".repeats") ? verdicts.length - 1
      : verdicts.findIndex((name) => tr.querySelector(".verdict").textContent.startsWith(name)),
  })));
  const columns = ["claim", "theirs", "ours", "verdict"];
  const options = (pairs) => pairs.map(([value, text]) => `<option value="${value}">${text}</option>`).join("");
  const papers = figures.map((figure) => [figure.id.replace("table-ledger-", ""),
    figure.closest("section").querySelector("h2").firstChild.textContent]);
  const settings = [...new Map(settingLinks(document).map((a) => [a.hash.slice(1), a.innerHTML]))].sort();
  form.innerHTML = `
    <label>Paper <select name="paper">${options([["", "both"], ...papers])}</select></label>
    <label>Verdict <select name="verdict">${options([["", "any"], ...verdicts.map((v) => [v, v])])}</select></label>
    <label>Our setting <select name="setting">${options([["", "any"], ...settings])}</select></label>
    <label>Claim or place <input name="text" type="search" placeholder="Table 1, k=12"></label>
    <label>Sort by <select name="sort">${options([["", "place"], ...columns.flatMap(
      (name) => [[name, name], [`-${name}`, `${name}, reversed`]])])}</select></label>
    <p class="wide" role="status"></p>`;
  const fields = form.elements;

  function compare(key, sign) {
    if (key === "claim") return (a, b) => sign * a.claim.localeCompare(b.claim, "en", { numeric: true });
    return (a, b) => isNaN(a[key]) - isNaN(b[key]) || sign * (a[key] - b[key]) || 0;
  }

  function show() {
    const { paper, verdict, setting, text, sort } = Object.fromEntries(new FormData(form));
    const words = plain(text).split(/[\s,]+/).map(pattern);
    const key = sort?.replace("-", ""), sign = key === sort ? 1 : -1;
    for (const row of key ? rows.toSorted(compare(key, sign)) : rows) {
      row.tr.hidden = Boolean(paper && paper !== row.paper || verdict && verdict !== verdicts[row.verdict])
        || Boolean(setting && !row.settings.includes(setting)) || !words.every((word) => word.test(row.text));
      row.tr.parentNode.append(row.tr);
    }
    const shown = rows.filter((row) => !row.tr.hidden);
    for (const figure of figures) {
      figure.closest("section").hidden = !shown.some((row) => row.figure === figure);
      figure.querySelectorAll("th").forEach((th, i) => {
        th.ariaSort = columns[i] !== key ? null : sign > 0 ? "ascending" : "descending";
      });
    }
    form.querySelector("p").textContent = `${shown.length} of ${rows.length} rows`;
  }

  function changed() {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}`);
    show();
  }

  /** Take the filters from the address, unless they hide what it points to. */
  function restore() {
    const query = new URLSearchParams(location.search), target = document.querySelector(":target");
    for (const field of fields) {
      field.value = query.get(field.name) ?? "";
      if (field.selectedIndex < 0) field.value = "";
    }
    show();
    if (target?.closest("[hidden]")) {
      for (const name of ["paper", "verdict", "setting", "text"]) {
        fields[name].value = "";
        query.delete(name);
      }
      history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}${location.hash}`);
      show();
    }
    target?.scrollIntoView();
  }

  for (const figure of figures)
    figure.querySelectorAll("th").forEach((th, i) => {
      th.innerHTML = `<button type="button">${th.innerHTML}</button>`;
      th.firstChild.onclick = () => {
        fields.sort.value = fields.sort.value === columns[i] ? `-${columns[i]}` : columns[i];
        changed();
      };
    });
  form.oninput = changed;
  form.onsubmit = (event) => event.preventDefault();
  addEventListener("popstate", restore);
  addEventListener("hashchange", restore);
  restore();
});
