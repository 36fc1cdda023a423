"""The few networks with which a chapter opens, trained for the reader's own setting."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from lengen_book.experiments.networks import auditing
from lengen_book.experiments.networks.experiment import Options
from lengen_core.rnn.training.train import parse_seeds
from lengen_core.runs import record
from lengen_core.runs.networks import NetworkFolder
from lengen_core.runs.setting import make_setting

_NAMES = ("language", "cell", "hidden", "recipe", "train_length", "seeds")


def own_networks(notebook: Mapping[str, Any], options: Options) -> pd.DataFrame:
    """`record`, and the prover's verdict, for a notebook's parameters `language`, `cell` and so on.

    Networks that the results hold are only read, unless papermill was given one of these
    parameters: then its caller expects them under `out`. A run that changes the chapter's tables
    and gives none of them trains no others.
    """
    own = {name: notebook[name] for name in _NAMES}
    injected = "".join(c for c in notebook.get("In", ()) if c.startswith("# Parameters\n"))
    given = any(f"\n{name} = " in injected for name in _NAMES)
    seeds = parse_seeds(own.pop("seeds"))
    setting = make_setting(**own, device=options.device if given else "cpu")
    if (
        (cache := options.cache)
        and not given
        and not NetworkFolder(cache, setting).untrained(seeds)
    ):
        return NetworkFolder(cache, setting).rows(seeds)
    if options.departures and injected and not given:
        return pd.DataFrame()
    out = options.writable("the chapter's first setting")
    record(**own, seeds=seeds, device=options.device, out=out.root)
    folder = NetworkFolder(out, make_setting(**own, device=options.device))
    if dfa := folder.setting.dfa:
        audit = partial(auditing.audited, folder.setting, target=dfa)
        folder.fill("verdicts", auditing.VERSION, seeds, audit)
    return folder.rows(seeds)
