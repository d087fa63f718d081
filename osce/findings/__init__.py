"""The catalogue of findings: everything that a committee may be told, with its threshold, wording and advice.

Each `about_` module has the entries on one subject. An entry is a function from a finding's fields to its words.
"""

import pkgutil
from importlib import import_module

# A stored finding may be of any kind, so every entry is registered as soon as the package is used.
for module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")
