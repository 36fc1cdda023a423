# Seconds that `make reproduce` expects a chapter to add to its wall time: see clock.py.
# To renew them, copy `shares` from the finished.json of a run on two idle cores.
paper-tables: { tiny: 8, quick: 50, paper: 1850 }
regular-languages: { paper: 80 }
crasp-length: { paper: 50 }
benchmarks: { tiny: 5, quick: 10, paper: 280 }
learnability: { tiny: 5, quick: 10, paper: 220 }
dfa-learning: { quick: 15, paper: 70 }
crasp-beyond: { paper: 40 }
puzzle: { tiny: 10, quick: 25, paper: 150 }
recipe: { tiny: 15, quick: 130, paper: 1900 }
breakdowns: { tiny: 5, quick: 15, paper: 1000 }
audit: { tiny: 5, quick: 15, paper: 600 }
multiverse: { tiny: 15, quick: 40, paper: 1300 }
your-model: { tiny: 25, quick: 25, paper: 30 }
