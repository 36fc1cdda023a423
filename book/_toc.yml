format: jb-book
root: index
parts:
  - caption: Introduction
    chapters:
      - file: why
      - file: findings
      - file: viewer
      - file: glossary
      - file: notation
  - caption: How long must training strings be?
    chapters:
      - file: chapters/regular-languages
      - file: chapters/interpolator
      - file: chapters/length-complexity
      - file: chapters/grammars
      - file: chapters/dfa-learning
  - caption: "Transformers: C-RASP"
    chapters:
      - file: chapters/crasp
      - file: chapters/crasp-one-layer
      - file: chapters/crasp-polytopes
      - file: chapters/crasp-witnesses
      - file: chapters/crasp-length
      - file: chapters/crasp-transformers
      - file: chapters/learnability
      - file: chapters/crasp-beyond
  - caption: Recurrent networks
    chapters:
      - file: chapters/puzzle
      - file: chapters/mechanism
      - file: chapters/recipe
      - file: chapters/breakdowns
      - file: chapters/multiverse
      - file: settings
  - caption: Proofs
    chapters:
      - file: chapters/proofs
      - file: chapters/audit
      - file: chapters/provable
      - file: chapters/benchmarks
      - file: chapters/your-model
  - caption: The record
    chapters:
      - file: chapters/paper-tables
      - file: ledger
      - file: open-problems
  - caption: Manual
    chapters:
      - file: manual/install
      - file: manual/tutorial
      - file: manual/learn
      - file: manual/crasp
      - file: manual/transformers
      - file: manual/train
      - file: manual/verify
      - file: manual/extract
      - file: manual/measure
      - file: manual/chapters
      - file: manual/sweeps
      - file: manual/timings
      - file: manual/architecture
  - caption: Reference
    chapters:
      - file: api
        sections:
          - file: api/languages
          - file: api/interpolator
          - file: api/crasp
          - file: api/transformers
          - file: api/rnn
          - file: api/certificates
          - file: api/runs
      - file: status
      - file: bibliography
