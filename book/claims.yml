# The sources' claims. `value` is the source's own figure or statement; `measure` names the function
# of lengen_book.ledger.measures.AREA that computes ours, and `with` gives its keywords. The other
# keys are explained in lengen_book/ledger/claims.py.
format: 1
claims:
  - id: gold-limit
    source: chen2025
    where: Prior results
    claim: The interpolator identifies any function of an encoding system from long enough strings
    value: for every encoding system
    measure: theory.gold_limit
    chapter: interpolator
  - id: dfa-bound
    source: chen2025
    where: Proposition on regular languages
    claim: Length that determines a DFA of $c$ states
    value: at most $2c-2$
    measure: theory.dfa_bound
    chapter: regular-languages
  - id: interpolator-optimal
    source: chen2025
    where: Theorem on the interpolator
    claim: No learner needs shorter strings than the minimum-complexity interpolator
    value: it attains the length complexity
    measure: theory.interpolator_optimal
    chapter: length-complexity
  - id: equivalence-lemma
    source: chen2025
    where: Lemma on equivalence
    claim: A computable length bound exists exactly when equivalence is decidable
    value: if and only if
    measure: theory.equivalence_lemma
    chapter: length-complexity
  - id: grammar-unbounded
    source: chen2025
    where: Proposition on grammars
    claim: Length that determines a context-free grammar
    value: no computable bound
    measure: theory.grammar_unbounded
    chapter: grammars
  - id: one-layer-bound
    source: chen2025
    where: Theorem on C-RASP¹
    claim: Length that determines a one-layer program of precision $T$
    value: $O(T^2)$
    measure: crasp.one_layer_bound
    chapter: crasp-one-layer
  - id: two-layer-bound
    source: chen2025
    where: Main theorem
    claim: Length that determines a two-layer program with $K$ heads
    value: $O(T^{O(K)})$
    measure: crasp.two_layer_bound
    chapter: crasp-length
  - id: strings-are-test-functions
    source: chen2025
    where: Test functions
    claim: Strings and discrete test functions correspond
    value: one to one
    measure: crasp.strings_are_test_functions
    chapter: crasp-polytopes
  - id: activation-polytopes
    source: chen2025
    where: Step 1
    claim: The activations of test functions form a union of convex polytopes
    value: $2^{k-1}$ polytopes
    measure: crasp.activation_polytopes
    chapter: crasp-polytopes
    sampled: true
  - id: schema-rearrangement
    source: chen2025
    where: Step 1
    claim: Any test function can be rearranged into a schema with the same activations
    value: one of $2^{k-1}$ schemas
    measure: crasp.schema_rearrangement
    chapter: crasp-polytopes
    sampled: true
  - id: face-precision
    source: chen2025
    where: Step 1
    claim: Size of the integer coefficients of the polytopes' faces
    value: polynomial in $K$ and $T$
    measure: crasp.face_precision
    chapter: crasp-polytopes
    note: The degree grows with every $k$ tried, which speaks against the claim but cannot refute it. The main theorem holds either way.
  - id: vertex-margin
    source: chen2025
    where: Step 2
    claim: Margin of a vertex on a face that it does not lie on
    value: at least about $(p\sqrt{k})^{-k}$
    measure: crasp.vertex_margin
    chapter: crasp-witnesses
    sampled: true
  - id: centre-margin
    source: chen2025
    where: Step 3
    claim: Margin of the centre of $P$ on each face
    value: at least $(p\sqrt{k})^{-k}/\lvert V\rvert$
    measure: crasp.centre_margin
    chapter: crasp-witnesses
    sampled: true
  - id: discretisation
    source: chen2025
    where: Step 3
    claim: Error in the activations when a test function becomes a string of length $n$
    value: at most $\mathrm{poly}(K,T)/n$
    measure: crasp.discretisation
    chapter: crasp-witnesses
    sampled: true
  - id: rasp-l-conjecture
    source: chen2025
    where: Introduction
    claim: Transformers usually length-generalise on functions with a short RASP program
    value: conjectured
    measure: crasp.rasp_l_conjecture
    chapter: crasp-transformers
    note: One small architecture on four one-layer targets. The conjecture does not say how accurate counts as generalising.
    sampled: true
  - id: bias-terms
    source: chen2025
    where: Future directions
    claim: Length bounds for programs with bias terms
    value: left open
    measure: crasp.bias_terms
    chapter: crasp-beyond
  - id: three-layers
    source: chen2025
    where: Future directions
    claim: Length bounds for three layers
    value: left open
    measure: crasp.three_layers
    chapter: crasp-beyond
  - id: sampled-training
    source: chen2025
    where: Future directions
    claim: Length generalisation from sampled training sets
    value: left open
    measure: crasp.sampled_training
    chapter: crasp-beyond
  - id: puzzle-rate
    source: bugaud2026
    where: Section 1
    claim: Baseline networks that are persistent at $k=3$
    value: ~80%
    measure: networks.count
    with: {of: k3-baseline, meets: persistent, among: ~held_out}
    chapter: puzzle
    settings: [Persistence, Baseline, Initial weights]
  - id: puzzle-bimodal
    source: bugaud2026
    where: Section 1
    claim: 'Baseline outcomes are bimodal: the rest fail entirely'
    value: bimodal
    measure: networks.bimodal
    chapter: puzzle
    settings: [Persistence, Baseline, Initial weights]
    note: We ask that nine in ten of those that fail have a persistence of at most 5%.
    undefined: failing entirely
  - id: puzzle-radius
    source: bugaud2026
    where: Section 1
    claim: Persistence against spectral radius
    value: r = -0.22
    measure: networks.diagnostic
    with: {x: spectral_radius}
    chapter: puzzle
    settings: [Persistence, Baseline, Initial weights]
  - id: puzzle-danger
    source: bugaud2026
    where: Section 1
    claim: Persistence against eigenvalue danger
    value: r = -0.17
    measure: networks.diagnostic
    with: {x: danger}
    chapter: puzzle
    settings: [Eigenvalue danger, Baseline, Initial weights]
    note: Ours is the largest spectral radius of the Jacobian at a fixed point.
    undefined: the score
  - id: puzzle-saturation
    source: bugaud2026
    where: Section 1
    claim: Persistence against accept-state saturation
    value: r = -0.06
    measure: networks.diagnostic
    with: {x: saturation}
    chapter: puzzle
    settings: [Saturation, Baseline, Initial weights]
    undefined: saturation
  - id: puzzle-extraction
    source: bugaud2026
    where: Section 1
    claim: Networks whose extracted automaton is perfect can still fail
    value: 7 such networks
    measure: networks.extraction_misleads
    chapter: puzzle
    settings: [Extraction]
    note: The paper does not say how many of its networks have a perfect automaton.
  - id: puzzle-expanding
    source: bugaud2026
    where: Section 1
    claim: The contraction condition $\sigma_{\max}<1$ is violated
    value: violated
    measure: networks.singular_values
    with: {low: 1}
    chapter: puzzle
    settings: [Baseline, Initial weights]
    repeats: puzzle-sigma
  - id: puzzle-sigma
    source: bugaud2026
    where: Section 1
    claim: Range of $\sigma_{\max}(W_{hh})$
    value: 2 to 4.2
    measure: networks.singular_values
    with: {low: 2, high: 4.2}
    chapter: puzzle
    settings: [Baseline, Initial weights]
    note: We ask that nine in ten networks lie in the range.
  - id: table1-baseline-persistent
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, baseline: persistent, second batch'
    value: 94/100
    measure: networks.count
    with: {of: k3-baseline, meets: persistent, among: held_out}
    chapter: puzzle
    settings: [Persistence, Baseline, Initial weights]
    note: Seeds 100 to 199. The paper's text and Table 2 give about 80% for the same setting, which we set beside seeds 0 to 99.
  - id: table1-baseline-margin
    source: bugaud2026
    where: Table 1, Figure 1A
    claim: '$k=3$, baseline: margin-certified'
    value: 75/100
    measure: networks.count
    with: {of: k3-baseline, meets: certified, among: held_out}
    chapter: puzzle
    settings: ['Tight dimensions, margin', The alternative margin, Baseline, Initial weights]
  - id: table1-baseline-margin-false
    source: bugaud2026
    where: Table 1, Figure 1A
    claim: '$k=3$, baseline: false positives (margin-certified, yet not persistent)'
    value: 1 FP
    measure: networks.count
    with: {of: k3-baseline, meets: ~persistent, among: held_out and certified}
    chapter: puzzle
    settings: ['Tight dimensions, margin', The alternative margin, Persistence, Baseline, Initial weights]
    counts: 1/75
    also: {'gaps over random trails': {among: held_out and orbit_certified}}
  - id: table1-baseline-box
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, baseline: pass the sampled box check'
    value: 3/100
    measure: networks.count
    with: {of: k3-baseline, meets: boxed, among: held_out}
    chapter: puzzle
    settings: [Box check, Baseline, Initial weights]
    note: Ours is the margin's box, widened by 0.05.
    undefined: the box or its slack
  - id: table1-baseline-box-false
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, baseline: false positives (passing the box check, yet not persistent)'
    value: 2 FP
    measure: networks.count
    with: {of: k3-baseline, meets: ~persistent, among: held_out and boxed}
    chapter: puzzle
    settings: [Box check, Persistence, Baseline, Initial weights]
    counts: 2/3
    undefined: the box or its slack
  - id: table1-baseline-both
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, baseline: box check and margin'
    value: 0/100
    measure: networks.count
    with: {of: k3-baseline, meets: boxed and certified, among: held_out}
    chapter: puzzle
    settings: [Box check, 'Tight dimensions, margin', Baseline, Initial weights]
    undefined: the box or its slack
  - id: table1-baseline-both-false
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, baseline: pass both checks and are not persistent'
    value: 0 FP
    measure: networks.count
    with: {of: k3-baseline, meets: boxed and certified and ~persistent, among: held_out}
    chapter: puzzle
    settings: [Box check, 'Tight dimensions, margin', Persistence, Baseline, Initial weights]
    repeats: table1-baseline-both
    counts: 0/100
    undefined: the box or its slack
  - id: table1-two-phase-persistent
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, two-phase: persistent'
    value: 100/100
    measure: networks.count
    with: {of: k3-two-phase, meets: persistent, among: held_out}
    chapter: puzzle
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: table1-two-phase-margin
    source: bugaud2026
    where: Table 1, Figure 1A
    claim: '$k=3$, two-phase: margin-certified'
    value: 100/100
    measure: networks.count
    with: {of: k3-two-phase, meets: certified, among: held_out}
    chapter: puzzle
    settings: ['Tight dimensions, margin', Sampler of the other recipes, Trails, Phase 2]
  - id: table1-two-phase-margin-false
    source: bugaud2026
    where: Table 1, Figure 1A
    claim: '$k=3$, two-phase: false positives (margin-certified, yet not persistent)'
    value: 0 FP
    measure: networks.count
    with: {of: k3-two-phase, meets: ~persistent, among: held_out and certified}
    chapter: puzzle
    settings: ['Tight dimensions, margin', Persistence, Sampler of the other recipes, Trails, Phase 2]
    repeats: table1-two-phase-persistent
    counts: 0/100
  - id: table1-two-phase-box
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, two-phase: pass the sampled box check'
    value: 65/100
    measure: networks.count
    with: {of: k3-two-phase, meets: boxed, among: held_out}
    chapter: puzzle
    settings: [Box check, Sampler of the other recipes, Trails, Phase 2]
    note: Ours is the margin's box, widened by 0.05.
    undefined: the box or its slack
  - id: table1-two-phase-box-false
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, two-phase: false positives (passing the box check, yet not persistent)'
    value: 0 FP
    measure: networks.count
    with: {of: k3-two-phase, meets: ~persistent, among: held_out and boxed}
    chapter: puzzle
    settings: [Box check, Persistence, Sampler of the other recipes, Trails, Phase 2]
    repeats: table1-two-phase-persistent
    counts: 0/65
    undefined: the box or its slack
  - id: table1-two-phase-both
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, two-phase: box check and margin'
    value: 65/100
    measure: networks.count
    with: {of: k3-two-phase, meets: boxed and certified, among: held_out}
    chapter: puzzle
    settings: [Box check, 'Tight dimensions, margin', Sampler of the other recipes, Trails, Phase 2]
    repeats: table1-two-phase-box
    undefined: the box or its slack
  - id: table1-two-phase-both-false
    source: bugaud2026
    where: Table 1
    claim: '$k=3$, two-phase: pass both checks and are not persistent'
    value: 0 FP
    measure: networks.count
    with: {of: k3-two-phase, meets: boxed and certified and ~persistent, among: held_out}
    chapter: puzzle
    settings: [Box check, 'Tight dimensions, margin', Persistence, Sampler of the other recipes, Trails, Phase 2]
    repeats: table1-two-phase-persistent
    counts: 0/100
    undefined: the box or its slack
  - id: figure1-baseline
    source: bugaud2026
    where: Figure 1B
    claim: '$k=3$, baseline: mean margin'
    value: '+4.7'
    measure: networks.mean_margin
    with: {of: k3-baseline}
    chapter: puzzle
    settings: ['Tight dimensions, margin', The alternative margin, Baseline, Initial weights]
    size: 100
    also: {'gaps over random trails': {column: orbit_margin}}
  - id: figure1-two-phase
    source: bugaud2026
    where: Figure 1B
    claim: '$k=3$, two-phase: mean margin'
    value: '+13.5'
    measure: networks.mean_margin
    with: {of: k3-two-phase}
    chapter: puzzle
    settings: ['Tight dimensions, margin', The alternative margin, Sampler of the other recipes, Trails, Phase 2]
    size: 100
    also: {'gaps over random trails': {column: orbit_margin}}
  - id: mechanism-theorem
    source: bugaud2026
    where: Theorem 1
    claim: A state in an invariant, accepting set is accepted for ever
    value: theorem
    measure: networks.confinement
    chapter: mechanism
    settings: [Box check]
    note: The chapter proves it. It says nothing of words without the pattern.
  - id: mechanism-equation
    source: bugaud2026
    where: Equation 1
    claim: Saturation bounds the gap when pre-activations keep one sign
    value: inequality
    measure: networks.gap_bound
    chapter: mechanism
    settings: ['Tight dimensions, margin']
  - id: mechanism-slope
    source: bugaud2026
    where: Section 2.1
    claim: The slope of tanh at 3
    value: at most 0.0099
    measure: networks.slope_of_tanh
    with: {at: 3, most: 0.0099}
    chapter: mechanism
  - id: mechanism-preconditions
    source: bugaud2026
    where: Abstract
    claim: Two-phase networks whose tight dimensions all meet the same-sign precondition
    value: 100/100
    measure: networks.preconditions
    chapter: mechanism
    settings: ['Tight dimensions, margin', Gap loss]
    note: Ours is that of equation 1, on a sampled orbit.
    undefined: its preconditions
  - id: mechanism-predicted
    source: bugaud2026
    where: Section 2.1
    claim: Gaps predicted from weights against measured gaps
    value: r = +0.743
    measure: networks.predicted_gaps
    chapter: mechanism
    settings: ['Tight dimensions, margin', Baseline, Initial weights]
    note: Over baselines; the chapter shows that two-phase networks reach the paper's figure. The test treats the dimensions of one network as independent, and gives the source 20 networks of 12.
    size: 240
    undefined: the point at which the slope is taken
  - id: mechanism-f1
    source: bugaud2026
    where: Section 2.1
    claim: F1 of the prediction of tight dimensions
    value: '0.872'
    measure: networks.predicted_tight
    note: Over baselines.
    also: {'two-phase networks': {recipe: two-phase}}
    chapter: mechanism
    settings: ['Tight dimensions, margin', Baseline, Initial weights]
    undefined: the point at which the slope is taken
  - id: mechanism-proposition
    source: bugaud2026
    where: Proposition 2
    claim: The margin bounds the logit on its box
    value: proposition
    measure: networks.margin_bound
    chapter: mechanism
    settings: ['Tight dimensions, margin']
  - id: mechanism-rescued
    source: bugaud2026
    where: Section 2.2
    claim: Failing networks that one clamp makes persistent
    value: 6/10
    measure: networks.rescued
    chapter: mechanism
    settings: [Clamping]
    note: We try every dimension at three values.
    undefined: the clamps that it tried
  - id: mechanism-broken
    source: bugaud2026
    where: Section 2.2
    claim: Persistent networks that one clamp breaks
    value: 3/10
    measure: networks.broken
    chapter: mechanism
    settings: [Clamping]
    note: We try every tight dimension.
    undefined: the clamps that it tried
  - id: mechanism-init-dimension
    source: bugaud2026
    where: Section 4
    claim: Initialisation against tightness, per dimension
    value: '|r| < 0.07'
    measure: networks.initial_dimensions
    chapter: mechanism
    settings: ['Tight dimensions, margin', Baseline, Initial weights]
    size: 240
    undefined: which property of the initial weights it used
  - id: mechanism-init-model
    source: bugaud2026
    where: Section 4
    claim: Initialisation against tightness, per network
    value: '|r| < 0.20'
    measure: networks.diagnostic
    with: {x: initial_radius, y: tight}
    chapter: mechanism
    settings: ['Tight dimensions, margin', Baseline, Initial weights]
    undefined: which property of the initial weights it used
  - id: table2-k3-baseline
    source: bugaud2026
    where: Table 2
    claim: '$k=3$, baseline: persistent'
    value: 80%
    measure: networks.count
    with: {of: k3-baseline, meets: persistent, among: ~held_out}
    chapter: recipe
    settings: [Persistence, Baseline, Initial weights]
    repeats: puzzle-rate
  - id: table2-k3-two-phase
    source: bugaud2026
    where: Table 2
    claim: '$k=3$, two-phase: persistent'
    value: 200/200
    measure: networks.count
    with: {of: k3-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
    repeats: table1-two-phase-persistent
  - id: table2-k3-certified
    source: bugaud2026
    where: Table 2
    claim: '$k=3$, two-phase: margin-certified'
    value: 100/100
    measure: networks.count
    with: {of: k3-two-phase, meets: certified, among: ~held_out}
    chapter: recipe
    settings: ['Tight dimensions, margin', Sampler of the other recipes, Trails, Phase 2]
    repeats: table1-two-phase-margin
  - id: table2-k5-baseline
    source: bugaud2026
    where: Table 2
    claim: '$k=5$, baseline: persistent'
    value: 30%
    measure: networks.count
    with: {of: k5-baseline, meets: persistent, among: ~held_out}
    chapter: recipe
    settings: [Persistence, Baseline, Initial weights]
  - id: table2-k5-two-phase
    source: bugaud2026
    where: Table 2
    claim: '$k=5$, two-phase: persistent'
    value: 200/200
    measure: networks.count
    with: {of: k5-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: table2-k5-certified
    source: bugaud2026
    where: Table 2
    claim: '$k=5$, two-phase: margin-certified'
    value: 20/20
    measure: networks.count
    with: {of: k5-two-phase, meets: certified, among: ~held_out}
    chapter: recipe
    settings: ['Tight dimensions, margin', Sampler of the other recipes, Trails, Phase 2]
  - id: table2-k8-baseline
    source: bugaud2026
    where: Table 2
    claim: '$k=8$, baseline: persistent'
    value: 15%
    measure: networks.count
    with: {of: k8-baseline, meets: persistent, among: ~held_out}
    chapter: recipe
    settings: [Persistence, Baseline, Initial weights]
  - id: table2-k8-two-phase
    source: bugaud2026
    where: Table 2
    claim: '$k=8$, two-phase: persistent'
    value: 99/100
    measure: networks.count
    with: {of: k8-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: table2-k8-certified
    source: bugaud2026
    where: Table 2
    claim: '$k=8$, two-phase: margin-certified'
    value: 20/20
    measure: networks.count
    with: {of: k8-two-phase, meets: certified, among: ~held_out}
    chapter: recipe
    settings: ['Tight dimensions, margin', Sampler of the other recipes, Trails, Phase 2]
  - id: table2-k12-baseline
    source: bugaud2026
    where: Table 2
    claim: '$k=12$, baseline: persistent'
    value: 0/20
    measure: networks.count
    with: {of: k12-baseline, meets: persistent, among: ~held_out}
    chapter: recipe
    settings: [Persistence, Baseline, Initial weights]
  - id: table2-k12-two-phase
    source: bugaud2026
    where: Table 2
    claim: '$k=12$, two-phase: persistent (a $k$ not used for tuning)'
    value: 20/20
    measure: networks.count
    with: {of: k12-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: table2-k12-certified
    source: bugaud2026
    where: Table 2
    claim: '$k=12$, two-phase: margin-certified'
    value: 20/20
    measure: networks.count
    with: {of: k12-two-phase, meets: certified, among: ~held_out}
    chapter: recipe
    settings: ['Tight dimensions, margin', Sampler of the other recipes, Trails, Phase 2]
  - id: table2-gru-baseline
    source: bugaud2026
    where: Table 2
    claim: 'GRU, baseline: persistent'
    value: 3/20
    measure: networks.count
    with: {of: gru-baseline, meets: persistent}
    chapter: recipe
    settings: [Persistence, Baseline, Initial weights]
  - id: table2-gru-two-phase
    source: bugaud2026
    where: Table 2
    claim: 'GRU, two-phase: persistent'
    value: 16/20
    measure: networks.count
    with: {of: gru-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: table2-gru-certified
    source: bugaud2026
    where: Table 2
    claim: 'GRU, two-phase: margin-certified'
    value: 1/20
    measure: networks.count
    with: {of: gru-two-phase, meets: certified}
    chapter: recipe
    settings: ['Tight dimensions, margin', Sampler of the other recipes, Trails, Phase 2]
    note: Ours reads $h$ as for an Elman cell.
    undefined: the margin of a gated cell
  - id: table2-lstm-baseline
    source: bugaud2026
    where: Table 2
    claim: 'LSTM, baseline: persistent'
    value: 3/20
    measure: networks.count
    with: {of: lstm-baseline, meets: persistent}
    chapter: recipe
    settings: [Persistence, Baseline, Initial weights]
  - id: table2-lstm-two-phase
    source: bugaud2026
    where: Table 2
    claim: 'LSTM, two-phase: persistent'
    value: 17/20
    measure: networks.count
    with: {of: lstm-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: table2-lstm-certified
    source: bugaud2026
    where: Table 2
    claim: 'LSTM, two-phase: margin-certified'
    value: 0/20
    measure: networks.count
    with: {of: lstm-two-phase, meets: certified}
    chapter: recipe
    settings: ['Tight dimensions, margin', Sampler of the other recipes, Trails, Phase 2]
    note: Ours reads $h$ as for an Elman cell.
    undefined: the margin of a gated cell
  - id: table2-dyck
    source: bugaud2026
    where: Table 2
    claim: 'Dyck-2, baseline: accurate at 16 times the training length'
    value: 20/20
    measure: networks.count
    with: {of: dyck, meets: accurate_on_pairs}
    chapter: recipe
    settings: [Dyck-2, One-edit pairs]
    note: Half our test words are balanced and half are one edit from it. On uniform words, always rejecting is right.
    undefined: its test words
  - id: table2-regex-baseline
    source: bugaud2026
    where: Table 2
    claim: '42 patterns, baseline: persistent'
    value: varies
    note: We count this as confirmed if some networks are persistent and some are not.
    measure: networks.varies
    with: {of: regex-baseline}
    chapter: recipe
    settings: [Persistence, The 42 patterns, Baseline, Initial weights]
  - id: table2-regex-two-phase
    source: bugaud2026
    where: Table 2
    claim: '42 patterns, two-phase: persistent'
    value: 350/350
    measure: networks.count
    with: {of: regex-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, The 42 patterns, Sampler of the other recipes, Trails, Phase 2]
    note: The paper does not list its patterns; ours were drawn at random before training.
  - id: table2-regex-certified
    source: bugaud2026
    where: Table 2
    claim: '42 patterns, two-phase: margin-certified'
    value: 349/350
    measure: networks.count
    with: {of: regex-two-phase, meets: certified}
    chapter: recipe
    settings: ['Tight dimensions, margin', The 42 patterns, Sampler of the other recipes, Trails, Phase 2]
  - id: table2-regex-false
    source: bugaud2026
    where: Section 3.2
    claim: '42 patterns: false positives (margin-certified, yet not persistent)'
    value: 0 FP
    measure: networks.count
    with: {of: regex-two-phase, meets: ~persistent, among: certified}
    chapter: recipe
    settings: ['Tight dimensions, margin', Persistence, The 42 patterns, Sampler of the other recipes, Trails, Phase 2]
    repeats: table2-regex-two-phase
    counts: 0/349
  - id: figure2-k4
    source: bugaud2026
    where: Figure 2A, Section 4
    claim: '$k=4$, two-phase: persistent'
    value: 200/200
    measure: networks.count
    with: {of: k4-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: figure2-k6
    source: bugaud2026
    where: Figure 2A
    claim: '$k=6$, two-phase: persistent'
    value: '>= 99/100'
    measure: networks.count
    with: {of: k6-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: figure2-k7
    source: bugaud2026
    where: Figure 2A
    claim: '$k=7$, two-phase: persistent'
    value: '>= 99/100'
    measure: networks.count
    with: {of: k7-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: figure2-k9
    source: bugaud2026
    where: Figure 2A
    claim: '$k=9$, two-phase: persistent'
    value: '>= 99/100'
    measure: networks.count
    with: {of: k9-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: figure2-k10
    source: bugaud2026
    where: Figure 2A
    claim: '$k=10$, two-phase: persistent'
    value: '>= 99/100'
    measure: networks.count
    with: {of: k10-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: length-50000
    source: bugaud2026
    where: Section 1
    claim: Two-phase networks that are accurate on uniform words of length 50,000
    value: '>= 99/100'
    measure: networks.count
    with: {of: 'k?-two-phase k1?-two-phase', meets: accurate_far}
    chapter: recipe
    settings: ['Length 50,000', Sampler of the other recipes, Trails, Phase 2]
    note: The paper gives the length and its overall rate. Always accepting passes this test.
    undefined: a rate at this length
  - id: length-million
    source: bugaud2026
    where: Abstract
    claim: Certified networks with 100% accuracy on uniform words of length 1,000,000
    value: 10/10
    measure: networks.million
    chapter: recipe
    settings: ['Tight dimensions, margin']
    note: Always accepting passes this test.
  - id: transfer-pytorch
    source: bugaud2026
    where: Section 3.2
    claim: 'The PyTorch replication: persistent'
    value: 99/100
    measure: networks.count
    with: {of: pytorch-two-phase, meets: persistent}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: transfer-gated-alike
    source: bugaud2026
    where: Section 3.2
    claim: GRU and LSTM differ under the recipe
    value: not significantly
    measure: networks.gated_alike
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
  - id: transfer-tight-elman
    source: bugaud2026
    where: Section 3.2
    claim: 'Elman: tight dimensions against persistence'
    value: r = +0.59
    measure: networks.tight_correlation
    with: {of: k3-baseline regex-baseline}
    chapter: recipe
    settings: [Tightness against persistence, The 42 patterns, Baseline, Initial weights]
    note: Over the baselines for $k=3$ and for the patterns.
    undefined: the networks over which it correlates
  - id: transfer-tight-gru
    source: bugaud2026
    where: Section 3.2
    claim: 'GRU: tight dimensions against persistence'
    value: r = +0.31
    measure: networks.tight_correlation
    with: {of: gru-baseline regex-gru-baseline}
    chapter: recipe
    settings: [Tightness against persistence, Patterns for gated cells, Baseline, Initial weights]
    note: Over the baselines for $k=3$ and for the patterns.
    undefined: the networks over which it correlates
  - id: transfer-tight-lstm
    source: bugaud2026
    where: Section 3.2
    claim: 'LSTM: tight dimensions against persistence'
    value: r = +0.23
    measure: networks.tight_correlation
    with: {of: lstm-baseline regex-lstm-baseline}
    chapter: recipe
    settings: [Tightness against persistence, Patterns for gated cells, Baseline, Initial weights]
    note: Over the baselines for $k=3$ and for the patterns.
    undefined: the networks over which it correlates
  - id: phases-interfere
    source: bugaud2026
    where: Section 3
    claim: Dropping cross-entropy (CE) for phase 2 gives a larger margin than keeping it
    value: prevents CE from interfering
    measure: networks.interference
    also: {'the number of tight dimensions': {column: tight}, 'the margin over random trails': {column: orbit_margin}}
    chapter: recipe
    settings: ['Tight dimensions, margin', The alternative margin, Cross-entropy in phase 1, Phase 2]
    note: We ask for a larger margin without cross-entropy than with it, on the same seeds, after the same phase 1 and at the paper's rate; Wilcoxon's test.
  - id: table3-baseline-grokking
    source: bugaud2026
    where: Table 3
    claim: '$k=3$, baseline: grokking'
    value: ~80/100
    measure: networks.count
    with: {of: k3-baseline, meets: grokked, among: ~held_out}
    chapter: recipe
    settings: [Grokking, Baseline, Initial weights]
    undefined: grokking
  - id: table3-baseline-persistent
    source: bugaud2026
    where: Table 3
    claim: '$k=3$, baseline: no error in any persistence trial'
    value: ~80/100
    measure: networks.count
    with: {of: k3-baseline, meets: perfect, among: ~held_out}
    chapter: recipe
    settings: [Persistence, Baseline, Initial weights]
    repeats: puzzle-rate
  - id: table3-trail-grokking
    source: bugaud2026
    where: Table 3
    claim: '$k=3$, with the trail loss: grokking'
    value: 87/100
    measure: networks.count
    with: {of: k3-trail, meets: grokked, among: ~held_out}
    chapter: recipe
    settings: [Grokking, 'Table 3, "RT aux"', Trail loss]
    undefined: grokking
  - id: table3-trail-persistent
    source: bugaud2026
    where: Table 3
    claim: '$k=3$, with the trail loss: no error in any persistence trial'
    value: 78/100
    measure: networks.count
    with: {of: k3-trail, meets: perfect, among: ~held_out}
    chapter: recipe
    settings: [Persistence, 'Table 3, "RT aux"', Trail loss]
  - id: table3-prefix-gap-grokking
    source: bugaud2026
    where: Table 3
    claim: '$k=3$, prefix and gap losses: grokking'
    value: 100/100
    measure: networks.count
    with: {of: k3-prefix-gap, meets: grokked, among: ~held_out}
    chapter: recipe
    settings: [Grokking, 'Table 3, "prefix + gap"']
    undefined: grokking
  - id: table3-prefix-gap-persistent
    source: bugaud2026
    where: Table 3
    claim: '$k=3$, prefix and gap losses: no error in any persistence trial'
    value: 99/100
    measure: networks.count
    with: {of: k3-prefix-gap, meets: perfect, among: ~held_out}
    chapter: recipe
    settings: [Persistence, 'Table 3, "prefix + gap"']
  - id: table3-two-phase-grokking
    source: bugaud2026
    where: Table 3
    claim: '$k=3$, two-phase: grokking'
    value: 100/100
    measure: networks.count
    with: {of: k3-two-phase, meets: grokked, among: ~held_out}
    chapter: recipe
    settings: [Grokking, Sampler of the other recipes, Trails, Phase 2]
    undefined: grokking
  - id: table3-two-phase-persistent
    source: bugaud2026
    where: Table 3
    claim: '$k=3$, two-phase: no error in any persistence trial'
    value: 100/100
    measure: networks.count
    with: {of: k3-two-phase, meets: perfect, among: ~held_out}
    chapter: recipe
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
    repeats: table1-two-phase-persistent
  - id: table3-half-space
    source: bugaud2026
    where: Table 3
    claim: '$k=3$, prefix and gap losses: a fixed point in the wrong half-space'
    value: 1 wrong half-space
    measure: networks.count
    with: {of: k3-prefix-gap, meets: fixed_logit <= 0}
    chapter: recipe
    settings: [Fixed points, 'Table 3, "prefix + gap"']
    counts: 1/100
  - id: ablation-gap
    source: bugaud2026
    where: Section 3.1
    claim: Without the gap loss
    value: dimensions stay loose
    measure: networks.looser_without_gap_loss
    chapter: recipe
    settings: ['Tight dimensions, margin', Gap loss]
    note: We ask for fewer tight dimensions than under the full recipe, by a rank test.
  - id: ablation-projection
    source: bugaud2026
    where: Section 3.1
    claim: Without the projection loss
    value: the margin can be negative
    measure: networks.occurs_without
    with: {loss: projection, meets: ~certified}
    chapter: recipe
    settings: ['Tight dimensions, margin', Projection loss]
    note: We count this as confirmed if it is more frequent than under the full recipe, by Fisher's test.
  - id: ablation-trail
    source: bugaud2026
    where: Section 3.1
    claim: Without the trail loss
    value: trajectories can escape
    measure: networks.occurs_without
    with: {loss: trail, meets: ~perfect}
    chapter: recipe
    settings: [Persistence, Trail loss]
    note: We count this as confirmed if it is more frequent than under the full recipe, by Fisher's test.
  - id: ablation-each
    source: bugaud2026
    where: Figure 2B
    claim: Each of the three losses (gap, projection, trail), by the networks that succeed without it
    value: is necessary
    measure: networks.each_loss_needed
    chapter: recipe
    settings: ['Tight dimensions, margin', Persistence, Gap loss, Projection loss, Trail loss]
    note: Counts are of networks with a persistence of exactly 1 and a positive margin; Fisher's test against the full recipe.
    also: {'success as persistence alone': {success: persistent}, 'success as the margin alone': {success: certified}}
  - id: absorbing-mod-3-baseline
    source: bugaud2026
    where: Section 3.3
    claim: 'Modular counting, baseline: persistent'
    value: 80-100%
    measure: networks.count
    with: {of: mod-3-baseline-mixed, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, Baselines with no absorbing state]
    note: With the mixed sampler, since uniform words of one of these languages are all rejected.
    undefined: success on these languages
  - id: absorbing-mod-3-two-phase
    source: bugaud2026
    where: Section 3.3
    claim: 'Modular counting, two-phase: persistent'
    value: 0%
    measure: networks.count
    with: {of: mod-3-two-phase, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, No absorbing state]
    undefined: success on these languages
  - id: absorbing-last-2-baseline
    source: bugaud2026
    where: Section 3.3
    claim: 'Words that end in `11`, baseline: persistent'
    value: 80-100%
    measure: networks.count
    with: {of: last-2-baseline-mixed, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, Baselines with no absorbing state]
    note: With the mixed sampler, since uniform words of one of these languages are all rejected.
    undefined: success on these languages
  - id: absorbing-last-2-two-phase
    source: bugaud2026
    where: Section 3.3
    claim: 'Words that end in `11`, two-phase: persistent'
    value: 0%
    measure: networks.count
    with: {of: last-2-two-phase, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, No absorbing state]
    undefined: success on these languages
  - id: absorbing-alternating-baseline
    source: bugaud2026
    where: Section 3.3
    claim: 'Alternating, baseline: persistent'
    value: 80-100%
    measure: networks.count
    with: {of: alternating-baseline-mixed, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, Baselines with no absorbing state]
    note: With the mixed sampler, since uniform words of one of these languages are all rejected.
    undefined: success on these languages
  - id: absorbing-alternating-two-phase
    source: bugaud2026
    where: Section 3.3
    claim: 'Alternating, two-phase: persistent'
    value: 0%
    measure: networks.count
    with: {of: alternating-two-phase, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, No absorbing state]
    undefined: success on these languages
  - id: gated-regex-gru-baseline
    source: bugaud2026
    where: Section 3.3
    claim: 'GRU on patterns, baseline: persistent'
    value: 7/60
    measure: networks.count
    with: {of: regex-gru-baseline, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, Patterns for gated cells, Baseline, Initial weights]
    note: The paper does not list its patterns.
    also: {'success as persistence and rejecting long pattern-free words': {meets: persistent and pattern_free}, 'success as proved right': {meets: proved}}
  - id: gated-regex-gru
    source: bugaud2026
    where: Section 3.3
    claim: 'GRU on patterns, two-phase: persistent'
    value: 8/60
    measure: networks.count
    with: {of: regex-gru-two-phase, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, Patterns for gated cells, Sampler of the other recipes, Trails, Phase 2]
    note: The paper does not list its patterns.
    also: {'success as persistence and rejecting long pattern-free words': {meets: persistent and pattern_free}, 'success as proved right': {meets: proved}}
  - id: gated-regex-lstm
    source: bugaud2026
    where: Section 3.3
    claim: 'LSTM on patterns, two-phase: persistent'
    value: 0/60
    measure: networks.count
    with: {of: regex-lstm-two-phase, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, Patterns for gated cells, Sampler of the other recipes, Trails, Phase 2]
    note: The paper does not list its patterns.
    also: {'success as persistence and rejecting long pattern-free words': {meets: persistent and pattern_free}, 'success as proved right': {meets: proved}}
  - id: basins-exist
    source: bugaud2026
    where: Section 3.3
    claim: At $k=5$ networks with many tight dimensions and a positive margin can fail
    value: 5 such networks
    measure: networks.basins
    chapter: breakdowns
    settings: [Narrow basins]
    note: We count baselines and two-phase networks with half their dimensions tight that are mostly right at the end of the accepted word and err later.
    undefined: how many tight dimensions are many
  - id: basins-steps
    source: bugaud2026
    where: Section 3.3
    claim: The steps after which those networks fail
    value: 27 to 82
    measure: networks.basins
    with: {within: [27, 82]}
    chapter: breakdowns
    settings: [Narrow basins, Escape]
    note: Over the paper's recipes and their variants at $k=5$. We ask that nine in ten lie in the range.
    undefined: how many tight dimensions are many
  - id: small-certified
    source: bugaud2026
    where: Section 3.3
    claim: '$k=6$, $H=11$: margin-certified'
    value: 21/30
    measure: networks.count
    with: {of: k6-h11-two-phase, meets: certified}
    chapter: breakdowns
    settings: ['Tight dimensions, margin', Sampler of the other recipes, Trails, Phase 2]
    note: The paper does not name the recipe; this is two-phase, and the chapter shows the baseline too.
    also: {'the baseline': {of: k6-h11-baseline}}
  - id: small-persistent
    source: bugaud2026
    where: Section 3.3
    claim: '$k=6$, $H=11$: persistent'
    value: 0/30
    measure: networks.count
    with: {of: k6-h11-two-phase, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
    also: {'the baseline': {of: k6-h11-baseline}}
  - id: roomy-two-phase
    source: bugaud2026
    where: Abstract
    claim: False positives of the margin at $H\ge4k$, two-phase
    value: 0 FP
    measure: networks.false_positives
    with: {of: 'k?-two-phase k1?-two-phase k*-4k-two-phase k3-h32-two-phase pytorch-two-phase'}
    chapter: breakdowns
    settings: ['Tight dimensions, margin', Persistence, Sampler of the other recipes, Trails, Phase 2, Hidden size]
    note: The paper's total is the hundred networks of its Table 1.
    repeats: table1-two-phase-persistent
    counts: 0/100
  - id: roomy-all
    source: bugaud2026
    where: Section 3.3
    claim: False positives of the margin at $H\ge4k$, all variants of the paper's recipes
    value: 0 FP
    measure: networks.false_positives
    with: {of: 'k[0-9]* pytorch-*'}
    chapter: breakdowns
    settings: ['Tight dimensions, margin', Persistence, Sampler of the other recipes, Trails, Phase 2, Hidden size]
    note: The paper does not say among how many networks, and its own Table 1 has a false positive among the baselines. Ours are far more frequent among baselines than under the recipe; the chapter splits them.
  - id: capacity-time
    source: bugaud2026
    where: Section 4
    claim: Doubling phase 2 at $k=9$ and 10 with $H=4k$
    value: the same failures
    measure: networks.more_time
    also: {'failure as a persistence below 1': {success: perfect}, 'failure as a negative margin': {success: certified}}
    chapter: breakdowns
    settings: [Persistence, Hidden size, Phase 2]
  - id: capacity-units
    source: bugaud2026
    where: Section 4
    claim: Raising $H$ from $4k$ to $5k$ at $k=9$ and 10
    value: ends the failures
    measure: networks.more_units
    chapter: breakdowns
    settings: [Persistence, Hidden size]
  - id: capacity-wide-baseline
    source: bugaud2026
    where: Section 4
    claim: '$k=3$, $H=32$, baseline: persistent'
    value: 22/30
    measure: networks.count
    with: {of: k3-h32-baseline, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, Baseline, Initial weights]
  - id: capacity-wide-two-phase
    source: bugaud2026
    where: Section 4
    claim: '$k=3$, $H=32$, two-phase: persistent'
    value: 50/50
    measure: networks.count
    with: {of: k3-h32-two-phase, meets: persistent}
    chapter: breakdowns
    settings: [Persistence, Sampler of the other recipes, Trails, Phase 2]
