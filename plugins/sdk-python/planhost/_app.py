"""The module that componentize-py imports. What it leaves is the same for every plugin.

That component is itself a plugin, whose actions build the author's. `planhost build` calls `build`, and keeps the
memory that the call leaves as the new component's. From then on, the exports are the author's plugin.
"""

import gc
import importlib
import logging

from wit_world.imports import planhost_plugin_types as wit

from . import _files, _host
from ._builder import Builder, archive
from ._exports import Exports, Values

# Too common to compile again in every call; `sysconfig` also looks for files when it is imported.
_COMMON = ("_strptime", "base64", "sysconfig", "encodings.ascii", "encodings.latin_1", "encodings.utf_8_sig")

logging.basicConfig(level=logging.DEBUG, format="%(message)s", handlers=[_host.LogHandler()])
_files.install()
for _name in _COMMON:
    importlib.import_module(_name)
archive.keep_standard_library()
gc.collect()
gc.freeze()

_builder = Builder()


def _current() -> Exports | Builder:
    return _builder.built or _builder


class Actions:
    """componentize-py finds the exports by this name."""

    def describe(self) -> wit.Manifest:
        return _current().describe()

    def invoke(self, action: str, inputs: Values) -> Values:
        return _current().invoke(action, inputs)

    def cleanup(self, token: str) -> None:
        _current().cleanup(token)
