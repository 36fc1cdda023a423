# The chapters that take one core, and the parameters that `make reproduce` gives them at its two
# small scales.
# Paper scale, and whatever a scale leaves out, is the notebook's own default.

regular-languages:
  census_states: &census { tiny: [4, 4, 2], quick: [8, 6, 4] }

interpolator: {}

length-complexity:
  learner_states: { tiny: 2 }
  census_states: *census
  tree_states: { tiny: 3 }
  lemma_sizes:
    tiny: { binary automata: 2, unary automata: 3, C-RASP¹: 2 }

grammars:
  targets:
    tiny:
      0ⁿ1ⁿ: S -> 0 S 1 | ε
      Dyck-1: S -> 0 S 1 S | ε
  instances: &instances
    tiny: [0/100 01/00 110/11, 100/1 0/100 1/00, 001/0 01/011 01/101 10/001]

dfa-learning:
  trial_seeds: { tiny: 2 }
  limit_states: { tiny: [4, 8] }
  limit_words: { tiny: [800, 1600] }
  limit_seeds: { tiny: 1, quick: 1 }

crasp: {}

crasp-one-layer:
  max_precision: &one-layer { tiny: 6 }

crasp-polytopes:
  word_lengths:
    tiny:
      2/3 1/3: [6, 12]
      3/4 1/2 1/3: [6, 12]
      4/5 3/5 1/2 1/4: [6, 12]
      5/6 2/3 1/2 2/5 1/5: [6, 12]
    quick:
      2/3 1/3: [30, 60, 120]
      3/4 1/2 1/3: [30, 60]
      4/5 3/5 1/2 1/4: [18, 36]
      5/6 2/3 1/2 2/5 1/5: [12, 24]
  round_trip_length: { tiny: 6, quick: 9 }
  path_length: { tiny: 3, quick: 7 }
  path_samples: { tiny: 10, quick: 100 }
  max_lines: { tiny: 3, quick: 5 }

crasp-witnesses:
  pairs: { tiny: 12, quick: 150 }

crasp-length:
  max_precisions: { tiny: [5, 5, 4], quick: [12, 7, 5] }
  further:
    tiny: [[3, 7]]
    quick: [[3, 7]]
  proof_pairs: { tiny: 1, quick: 12 }
  census_states: *census
  instances: *instances
  one_layer_precision: *one-layer

crasp-transformers:
  train_lengths: { tiny: [2, 10], quick: [2, 6, 10, 16] }
  table_seeds: { tiny: 2, quick: 3 }
  changes: { tiny: { epochs: 150 } }

learnability:
  only: { tiny: [parity, third], quick: [contains-01, third] }
  train_lengths: { tiny: [6], quick: [6] }
  table_seeds: { tiny: 1, quick: 1 }
  changes: { tiny: { epochs: 5, test_length: 20, test_words: 16 } }

crasp-beyond:
  bias_precision: { tiny: 2, quick: 3 }
  deep_precision: { tiny: 3, quick: 5 }
  sample_sizes: { tiny: [4, 64], quick: [4, 64, 1024] }
  sample_targets: { tiny: 4, quick: 20 }

benchmarks:
  flare_tasks:
    tiny: [repeat-01]
    quick: [parity, cycle-navigation]
  flare_words: { tiny: 300 }
  flare_test_words: { tiny: 20 }
  flare_seeds: { tiny: 1, quick: 1 }
  noisy_targets: { tiny: 1, quick: 4 }
  noisy_words: { tiny: 200 }
  noisy_wrong: { tiny: 4 }
  table_seeds: { tiny: 1, quick: 2 }
  only:
    tiny: [deletang/parity, other/S3]
    quick: [deletang/parity, deletang/cycle-navigation, flare/dyck-2-3, other/A5]
  cells: { tiny: [elman] }

your-model:
  changes: { tiny: { steps: 5 } }
  steps: { tiny: 5 }
  timeout: { tiny: 8.0 }
