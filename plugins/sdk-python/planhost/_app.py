"""The module that componentize-py imports. All of it runs at build time, and the component is what it leaves."""

import gc
import importlib
import logging

from . import _host, _imports
from ._exports import Exports
from ._plugin import Plugin

# Too common to compile again in every call; `sysconfig` also looks for files when it is imported.
_COMMON = ("_strptime", "sysconfig", "encodings.ascii", "encodings.latin_1", "encodings.utf_8_sig")

logging.basicConfig(level=logging.DEBUG, format="%(message)s", handlers=[_host.LogHandler()])

_plugin = getattr(importlib.import_module("plugin"), "plugin", None)
if not isinstance(_plugin, Plugin):
    raise TypeError("src/plugin.py must set `plugin = Plugin(...)`")
_exports = Exports(_plugin)

for _name in _COMMON:
    importlib.import_module(_name)
_imports.seal()
# A collection that visited the snapshot's objects would copy their pages in every call.
gc.collect()
gc.freeze()


class Actions:
    """componentize-py finds the exports by this name."""

    describe = staticmethod(_exports.describe)
    invoke = staticmethod(_exports.invoke)
    cleanup = staticmethod(_exports.cleanup)
