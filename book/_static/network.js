/* A stored network, its automaton and its proof, followed along a word. viewer.js draws them. */
const lengenNetwork = (() => {
  const sigmoid = (x) => 0.5 + 0.5 * Math.tanh(0.5 * x);

  /** The tensors of a safetensors file of float32, given in base64, by name. */
  function tensors(encoded) {
    const bytes = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
    const start = 8 + new DataView(bytes.buffer).getUint32(0, true);
    const { __metadata__, ...header } = JSON.parse(new TextDecoder().decode(bytes.slice(8, start)));
    return Object.fromEntries(Object.entries(header).map(([name, { data_offsets: [from, to] }]) =>
      [name, new Float32Array(bytes.buffer.slice(start + from, start + to))]));
  }

  function affine(matrix, bias, vector) {
    return Array.from(bias, (sum, row) => {
      for (let i = 0; i < vector.length; i++) sum += matrix[row * vector.length + i] * vector[i];
      return sum;
    });
  }

  /** PyTorch's cells. `x` and `r` are the input's and the state's terms, gate after gate. */
  const cells = {
    elman: (h, c, x, r) => [h.map((_, i) => Math.tanh(x[i] + r[i])), c],
    gru: (h, c, x, r, n) => [h.map((old, i) => {
      const fresh = Math.tanh(x[2 * n + i] + sigmoid(x[i] + r[i]) * r[2 * n + i]);
      return fresh + sigmoid(x[n + i] + r[n + i]) * (old - fresh);
    }), c],
    lstm(h, c, x, r, n) {
      const total = (gate, i) => x[gate * n + i] + r[gate * n + i];
      const kept = c.map((old, i) =>
        sigmoid(total(1, i)) * old + sigmoid(total(0, i)) * Math.tanh(total(2, i)));
      return [kept.map((value, i) => sigmoid(total(3, i)) * Math.tanh(value)), kept];
    },
  };

  /** For each prefix, the empty one too: the automaton's state, the hidden state and the logit.
   *
   * A step is `wrong` if it `errs` at a length from which the network's verdict counts.
   */
  function follow(group, seed, symbols) {
    const { weights, boxes } = group.seeds[seed], w = tensors(weights), n = w["fc.weight"].length;
    const drives = group.alphabet.map((_, symbol) => affine(
      w["rnn.weight_ih_l0"], w["rnn.bias_ih_l0"], group.alphabet.map((_, i) => +(i === symbol))));
    let h = Array(n).fill(0), c = group.cell === "lstm" ? h : [], state = 0;
    const steps = [null, ...symbols].map((symbol, length) => {
      if (length) {
        const recurrent = affine(w["rnn.weight_hh_l0"], w["rnn.bias_hh_l0"], h);
        [h, c] = cells[group.cell](h, c, drives[symbol], recurrent, n);
        state = group.moves[state][symbol];
      }
      const [logit] = affine(w["fc.weight"], w["fc.bias"], h), accepting = group.accepting[state];
      const errs = length > 0 && logit > 0 !== accepting, wrong = errs && length >= group.from;
      return { symbol, state, accepting, logit, errs, wrong, hidden: [...h, ...c] };
    });
    if (boxes) markBoxes(boxes, steps);
    return steps;
  }

  /** Set `box` on each step that enters one.
   *
   * Which half of a cut holds a state is known only to the checker's enclosures. So both halves
   * are followed, and the first leaf is taken whose box does hold the state.
   */
  function markBoxes(boxes, steps) {
    const opened = (node) => (node.halves ? node.halves.flatMap(opened) : [node]);
    const holds = ({ low, high, state }, step) =>
      state === step.state && step.hidden.every((value, i) => low[i] <= value && value <= high[i]);
    let nodes = [0];
    for (const step of steps) {
      if (step.symbol !== null)
        nodes = nodes.filter(Array.isArray).flatMap((node) => opened(node[step.symbol]));
      step.box = nodes.find((node) => Number.isInteger(node) && holds(boxes[node], step));
      if (step.box !== undefined) nodes = [boxes[step.box].tree];
    }
  }

  return { follow };
})();
