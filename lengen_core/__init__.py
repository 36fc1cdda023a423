"""Length generalisation: learn automata, train small RNNs, and prove them right.

The main verbs are here, each imported when it is first used. `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
