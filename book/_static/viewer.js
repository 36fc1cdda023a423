/* The page "See a network fail". Its data are the scripts that lengen_book.site.viewer writes. */
const lengenViewer = (() => {
  const LONGEST = 50000, loaded = new Map(), received = new Map();
  const TEMPLATE = `
    <form class="lengen-controls" autocomplete="off">
      <label class="wide">Example <select name="example"></select></label>
      <label class="wide">Or any setting <select name="setting"></select></label>
      <label>Seed <select name="seed"></select></label>
      <label class="wide">Word <textarea name="word" rows="2" spellcheck="false"
        autocapitalize="none"></textarea></label>
      <div class="wide" data-part="words"></div>
      <p class="wide" data-part="about" role="status"></p>
      <label class="wide">Symbols read <input name="step" type="range" min="0" value="0"></label>
      <div class="wide">
        <button type="button" name="back">Back</button>
        <button type="button" name="next">Next</button>
        <button type="button" name="play">Play</button>
        <button type="button" name="error">First error</button>
      </div>
    </form>
    <div data-part="views">
      <p data-part="now" role="status"></p>
      <svg data-part="logits" role="img" aria-label="The logit after each symbol"></svg>
      <div class="lengen-scroll" tabindex="0"><table data-part="tape"></table></div>
      <p data-part="automaton"></p>
      <svg data-part="units" role="img" aria-label="Each unit of the hidden state"></svg>
      <p data-part="proof"></p>
    </div>`;
  let root, fields, group, steps, timer, typed, requests = 0;
  const part = (name) => root.querySelector(`[data-part="${name}"]`);
  const answer = (accepts) => (accepts ? "accepts" : "rejects");
  const escaped = (text) => new Option(text).innerHTML;
  const label = (x, y, text, anchor = "middle") =>
    `<text x="${x}" y="${y}" text-anchor="${anchor}">${text}</text>`;

  function load(name) {
    if (!loaded.has(name))
      loaded.set(name, new Promise((resolve, reject) => {
        const script = Object.assign(document.createElement("script"), {
          src: `viewer/${name}.js`,
          onload: () => resolve(received.get(name)),
          onerror() {
            loaded.delete(name);
            reject(new Error(`Could not load viewer/${name}.js.`));
          },
        });
        document.head.append(script);
      }));
    return loaded.get(name);
  }

  function fail(error) {
    stop();
    steps = null;
    part("about").textContent = error.message;
    part("views").hidden = true;
  }

  /** Show a network. A word that the reader chose stays; any other gives way to a counterexample. */
  async function choose(folder, seed, kind, notice = "") {
    fields.setting.value = folder;
    fields.seed.replaceChildren();
    part("words").replaceChildren();
    group = null;
    fail(new Error("Loading the network…"));
    const mine = ++requests, found = await load(folder).catch((error) => error);
    if (mine !== requests) return; // another was chosen meanwhile
    if (found instanceof Error) return fail(found);
    group = found;
    const seeds = Object.entries(group.seeds);
    fields.seed.append(...seeds.map(([number, { verdict, forgets, boxes }]) => new Option(
      `${number}: ${verdict}${forgets ? ", forgets" : ""}${boxes ? ", proof stored" : ""}`, number)));
    const [usual] = seeds.find(([, network]) => network.verdict === "refuted") ?? seeds[0];
    fields.seed.value = Object.hasOwn(group.seeds, seed) ? seed : usual;
    if (seed != null && fields.seed.value !== `${seed}`)
      notice = `This setting has no seed ${seed}, so this is seed ${usual}. `;
    const { words } = group.seeds[fields.seed.value];
    part("words").append(...Object.keys(words).map((name) => Object.assign(
      document.createElement("button"),
      { type: "button", textContent: `Show its ${name}`, onclick: () => offer(words[name]) })));
    fields.example.value = `${folder} ${fields.seed.value} ${kind}`;
    if (typed && !words[kind]) return read(notice);
    offer(words[kind] ?? Object.values(words)[0] ?? (fields.word.value || "0110110111010010"), notice);
  }

  function offer(word, notice) {
    typed = false;
    fields.word.value = word;
    read(notice);
  }

  function read(notice = "") {
    stop();
    remember();
    const word = fields.word.value.replace(/\s/g, ""), network = group.seeds[fields.seed.value];
    const symbols = [...word].map((symbol) => group.alphabet.indexOf(symbol));
    if (symbols.includes(-1))
      return fail(new Error(`Symbol ${symbols.indexOf(-1) + 1}, “${[...word][symbols.indexOf(-1)]}”,
        is not one of ${group.alphabet.join(", ")}.`));
    if (symbols.length > LONGEST) return fail(new Error(`At most ${LONGEST} symbols can be shown.`));
    steps = lengenNetwork.follow(group, fields.seed.value, symbols);
    const early = steps.findIndex((step) => step.errs && !step.wrong), first = firstError();
    const verdict = {
      proved: `proved right on every word from length ${group.from} on`,
      refuted: "wrong on some word",
      unknown: "neither proved right nor refuted",
    }[network.verdict];
    part("about").textContent = [
      `${notice}For ${group.language} this network is ${verdict}.`,
      network.forgets && !network.words["forgotten match"] && "It can forget, but this build did not find the word again.",
      early >= 0 && `On this word it errs after ${early} symbols. Its verdict leaves that out, since it
        was trained on no word shorter than ${group.from}.`,
      steps[first]?.wrong && `${early >= 0 ? "From that length on" : "On this word"} it first errs after ${first} symbols.`,
      first < 0 && "It makes no error on this word.",
    ].filter(Boolean).join(" ");
    fields.error.disabled = first < 0;
    fields.step.max = symbols.length;
    part("views").hidden = false;
    go(symbols.length);
  }

  /** The first step that counts against the verdict, or else the first that errs at all. */
  function firstError() {
    const counted = steps.findIndex((step) => step.wrong);
    return counted < 0 ? steps.findIndex((step) => step.errs) : counted;
  }

  /** Keep the network and the word for a reload, and in the address if it has room. */
  function remember() {
    const query = new URLSearchParams({ network: fields.setting.value, seed: fields.seed.value });
    const word = fields.word.value, [usual] = Object.values(group.seeds[fields.seed.value].words);
    if ((typed || word !== usual) && word.length <= 2000) query.set("word", word);
    history.replaceState({ word }, "", `?${query}`);
  }

  function go(to) {
    if (!steps) return;
    fields.step.value = to;
    const at = +fields.step.value, { accepting, logit, state, errs } = steps[at];
    part("now").innerHTML = `After ${at} of ${steps.length - 1} symbols the automaton is in state
      ${state} and ${answer(accepting)}. The logit is ${logit.toPrecision(4)}, so the network
      ${answer(logit > 0)}. ${errs ? '<strong class="verdict differs">wrong</strong>' : ""}`;
    part("automaton").innerHTML = "States, the accepting ones ringed twice: " + group.accepting.map(
      (ringed, q) => `<span class="state ${ringed ? "accepting" : ""}"
        aria-current="${q === state}">${q}</span>`).join(" ");
    drawLogits(at);
    drawTape(at);
    drawUnits(at);
  }

  /** Size a chart in pixels, so that its text never shrinks, and return its scales. */
  function frame(svg, height, last, reach) {
    const width = root.clientWidth;
    svg.setAttribute("width", width);
    svg.setAttribute("height", height);
    const x = (i) => 44 + ((width - 56) * i) / Math.max(last, 1);
    const y = (value) => 10 + ((height - 44) * (1 - value / reach)) / 2;
    const axis = [-reach, 0, reach].map((value) => label(36, y(value) + 4, value, "end")).join("");
    return { x, y, axis: `${axis}<path class="rule" d="M${x(0)} ${y(0)}H${width - 12}"/>` };
  }

  function drawLogits(at) {
    const last = steps.length - 1, svg = part("logits");
    const reach = Math.ceil(steps.reduce((most, step) => Math.max(most, Math.abs(step.logit)), 1));
    const { x, y, axis } = frame(svg, 200, last, reach);
    const side = steps.map(({ accepting }, i) => i < 1 ? ""
      : `H${x(i - 0.5)}V${y(accepting ? -reach : reach)}`).join("");
    const errors = steps.map(({ errs, logit }, i) =>
      errs ? `M${x(i) - 4} ${y(logit) - 4}l8 8m0 -8l-8 8` : "").join("");
    svg.innerHTML = `<path class="side" d="M${x(0)} ${y(0)}${side}H${x(last)}V${y(0)}Z"/>${axis}
      <polyline class="line" points="${steps.map(({ logit }, i) => [x(i), y(logit)]).join(" ")}"/>
      <path class="errors" d="${errors}"/><path class="rule" d="M${x(at)} ${y(reach)}V${y(-reach)}"/>
      <circle cx="${x(at)}" cy="${y(steps[at].logit)}" r="4"/>${label(x(0), 184, 0)}
      ${label(x(last), 184, last || "", "end")}
      ${label(root.clientWidth / 2, 192, "logit, by symbols read")}`;
  }

  function drawTape(at) {
    const count = Math.max(3, Math.floor((root.clientWidth - 70) / 52));
    const from = Math.max(0, Math.min(at - (count >> 1), steps.length - count));
    const lines = {
      read: (_, i) => i,
      symbol: ({ symbol }) => escaped(group.alphabet[symbol] ?? ""),
      state: ({ state }) => state,
      logit: ({ logit, errs }) => (errs ? `<strong>${logit.toFixed(1)}×</strong>` : logit.toFixed(1)),
      ...(group.seeds[fields.seed.value].boxes && { box: ({ box }) => box ?? "·" }),
    };
    part("tape").innerHTML = Object.entries(lines).map(([name, text]) =>
      `<tr><th scope="row">${name}</th>${steps.slice(from, from + count).map((step, i) =>
        `<td aria-current="${from + i === at}">${text(step, from + i)}</td>`).join("")}</tr>`).join("");
  }

  function drawUnits(at) {
    const { boxes, verdict } = group.seeds[fields.seed.value], { hidden, box } = steps[at];
    const { low = [], high = [] } = boxes?.[box] ?? {}, svg = part("units");
    const reach = Math.ceil(Math.max(1, ...[...hidden, ...low, ...high].map(Math.abs)) - 0.05);
    const { x, y, axis } = frame(svg, 150, hidden.length, reach), width = 0.7 * (x(1) - x(0));
    const walls = low.map((least, i) => `<rect class="box" x="${x(i + 0.15)}" y="${y(high[i]) - 2}"
      width="${width}" height="${y(least) - y(high[i]) + 4}"/>`);
    const dots = hidden.map((value, i) => `<circle cx="${x(i + 0.5)}" cy="${y(value)}" r="2.5"/>`);
    const name = group.cell === "lstm" ? "hidden state by unit: h, then c" : "hidden state by unit";
    svg.innerHTML = axis + walls.join("") + dots.join("") + label(root.clientWidth / 2, 142, name);
    const path = steps.slice(0, at + 1).flatMap((step) => step.box ?? []);
    part("proof").textContent = !boxes
      ? verdict === "proved" ? "Its proof is not in this page; lengen verify makes it again." : "It has no proof."
      : `Path through the proof's ${boxes.length} boxes: ${path.length > 12 ? "… → " : ""}
        ${path.slice(-12).join(" → ")}. ${box === undefined ? "The state is on its way to the next."
        : `The state is in box ${box}, whose sides are drawn around the units.`}`;
  }

  function stop() {
    timer = clearInterval(timer);
    fields.play.textContent = "Play";
  }

  function play() {
    if (timer || !steps) return stop();
    if (fields.step.value === fields.step.max) go(0);
    fields.play.textContent = "Pause";
    timer = setInterval(() =>
      (fields.step.value === fields.step.max ? stop() : go(+fields.step.value + 1)), 350);
  }

  async function start() {
    root.innerHTML = TEMPLATE;
    fields = root.querySelector("form").elements;
    const { settings, examples } = await load("index"), query = new URLSearchParams(location.search);
    if (!settings.length) throw new Error("These results hold no networks.");
    fields.setting.append(...settings.map(({ label, folder }) => new Option(label, folder)));
    fields.example.append(...examples.map(({ label, folder, seed, kind }) =>
      new Option(label, `${folder} ${seed} ${kind}`)));
    fields.example.onchange = () => {
      const { folder, seed, kind } = examples[fields.example.selectedIndex];
      choose(folder, seed, kind);
    };
    fields.setting.onchange = () => choose(fields.setting.value);
    fields.seed.onchange = () => choose(fields.setting.value, fields.seed.value);
    fields.word.oninput = () => {
      typed = true;
      if (group) read();
    };
    fields.step.oninput = () => go(fields.step.value);
    fields.back.onclick = () => go(fields.step.value - 1);
    fields.next.onclick = () => go(+fields.step.value + 1);
    fields.error.onclick = () => steps && go(firstError());
    fields.play.onclick = play;
    new ResizeObserver(() => requestAnimationFrame(() => go(fields.step.value))).observe(root);
    const word = history.state?.word ?? query.get("word"), asked = query.get("network");
    typed = word !== null;
    fields.word.value = word ?? "";
    const { folder, seed, kind } = examples[0] ?? settings[0];
    await (settings.some((setting) => setting.folder === asked) ? choose(asked, query.get("seed"))
      : choose(folder, seed, typed ? null : kind, asked ? `There is no network ${asked}, so this is another. ` : ""));
  }

  const ready = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve)).then(() =>
    (root = document.getElementById("viewer")) && start().catch(fail));
  return { ready, load, receive: (name, data) => received.set(name, data), steps: () => steps };
})();
