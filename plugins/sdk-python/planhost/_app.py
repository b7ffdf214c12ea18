"""The module that componentize-py imports. All of it runs at build time, and the component is what it leaves."""

import gc
import importlib
import logging

from . import _host, _imports
from ._exports import Exports
from ._plugin import Plugin

# Imported lazily by the standard library, and too common to compile again in every call.
_COMMON = ("_strptime", "encodings.ascii", "encodings.latin_1", "encodings.utf_8_sig")

logging.basicConfig(level=logging.DEBUG, format="%(message)s", handlers=[_host.LogHandler()])

_module = importlib.import_module("plugin")
_plugin = getattr(_module, "plugin", None)
if not isinstance(_plugin, Plugin):
    raise TypeError("src/plugin.py must set `plugin = Plugin(...)`")
_exports = Exports(_plugin)

for _name in _COMMON:
    importlib.import_module(_name)
_imports.seal(_module)
# A collection that visited the snapshot's objects would copy their pages in every call.
gc.collect()
gc.freeze()


class Actions:
    """componentize-py finds the exports by this name."""

    describe = staticmethod(_exports.describe)
    invoke = staticmethod(_exports.invoke)
    cleanup = staticmethod(_exports.cleanup)
