"""Plain words for the keys under which results are stored."""

import re

SETTINGS = {
    "sampler": ("training words", "Baseline", "Sampler of the other recipes"),
    "labels": ("labelled lengths", "Baseline", "Cross-entropy in phase 1"),
    "initial": ("initial weights", "Initial weights", "Initial weights"),
    "units": ("hidden units", "Hidden size", "Hidden size"),
    "hidden": ("hidden units", "Dyck-2", "Dyck-2"),
    "weights": ("factor on the extra losses", "Weights of the losses", "Weights of the losses"),
    "phase2_rate": ("rate of phase 2", "Phase 2", "Phase 2"),
    "protocol": ("persistence test", "Persistence", "Persistence"),
    "reference": ("states for the gaps", "The alternative margin", "The alternative margin"),
    "slack": ("widening of the box", "Box check", "Box check"),
    "test": ("test words", "Dyck-2", "Dyck-2"),
}
"""For each setting that the multiverse varies: its name, and the row of `settings.md` that has our
first choice for a baseline and for the other recipes."""

_CRITERIA = {
    "persistent": "are persistent",
    "~persistent": "are not persistent",
    "perfect": "have a persistence of exactly 1",
    "~perfect": "have a persistence below 1",
    "certified": "have a positive margin",
    "~certified": "have no positive margin",
    "boxed": "pass the box check",
    "grokked": "are 99% accurate at lengths 15 and 1,000",
    "accurate_far": "are 99% accurate at length 50,000",
    "accurate_on_pairs": "are 99% accurate on long one-edit pairs",
    "fixed_logit <= 0": "reject at a fixed point",
    "2 * tight >= hidden": "have half their dimensions tight",
    "escape > 0": "mostly err only after the accepted word",
}


def criterion(query: str) -> str:
    """What the networks that meet a query of their rows do."""
    return " and ".join(_CRITERIA.get(part, f"meet `{part}`") for part in query.split(" and "))


def named(text: str) -> str:
    """Text whose parts, between semicolons, may each start with a setting's key."""
    return re.sub(r"(?:^|(?<=; ))\w+", lambda key: SETTINGS.get(key[0], (key[0],))[0], text)
