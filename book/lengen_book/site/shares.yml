# Seconds that `make reproduce` expects a chapter to add to its wall time: see clock.py.
# To renew them, copy `shares` from the finished.json of a run on two idle cores.
regular-languages: { paper: 73 }
length-complexity: { quick: 7, paper: 8 }
grammars: { quick: 12, paper: 13 }
dfa-learning: { quick: 14, paper: 83 }
crasp-polytopes: { tiny: 6, quick: 6, paper: 20 }
crasp-witnesses: { tiny: 5, quick: 4, paper: 11 }
crasp-length: { quick: 4, paper: 40 }
crasp-transformers: { quick: 4, paper: 18 }
learnability: { tiny: 4, quick: 7, paper: 260 }
crasp-beyond: { paper: 35 }
puzzle: { tiny: 8, quick: 24, paper: 168 }
mechanism: { tiny: 5, quick: 4, paper: 7 }
recipe: { tiny: 18, quick: 137, paper: 2152 }
breakdowns: { tiny: 10, quick: 20, paper: 754 }
multiverse: { tiny: 12, quick: 23, paper: 1273 }
proofs: { quick: 12, paper: 162 }
audit: { tiny: 5, quick: 20, paper: 323 }
benchmarks: { quick: 7, paper: 384 }
your-model: { tiny: 14, quick: 22, paper: 37 }
paper-tables: { tiny: 10, quick: 54, paper: 2074 }
