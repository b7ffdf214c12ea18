"""The actions with which `planhost build` makes a plugin. They run in the sandbox, on the plugin's own Python."""

import gc
import importlib
import json
import marshal
import os
import sys

from wit_world.imports import planhost_plugin_types as wit

from .. import _bundle
from .._bundle import PACKAGES, SOURCES, STANDARD, VENV
from .._exports import Exports, Values
from .._plugin import Plugin
from . import archive, checks, packages, problems, sources

# What `pack` gave, as the command stored it.
_ARCHIVE = f"{_bundle.ROOT}/packed/archive"


class Builder:
    """The interface `planhost:plugin/actions`, until the author's plugin is built.

    Each action has one output: `result`, or else `problem` for the author. The command has wrapped `invoke`, so that an
    empty `result` stands for all of the memory.
    """

    def __init__(self) -> None:
        self.built: Exports | None = None

    def describe(self) -> wit.Manifest:
        inputs = [wit.Port("unchecked", "", '{"type": "array"}', False)]
        outputs = [
            wit.Port("result", "", '{"type": "string", "contentEncoding": "base64"}', False),
            wit.Port("problem", "", '{"type": "string"}', False),
        ]
        actions = [wit.Action(name, "", inputs, outputs, wit.Effect.READ, []) for name in ("pack", "build")]
        return wit.Manifest("python-kit", "0", "", actions, [wit.Capability("read-dir", "*")], [])

    def invoke(self, action: str, inputs: Values) -> Values:
        try:
            _import_from_bundle()
            if action == "pack":
                return [("result", wit.Value_Bytes(_pack()))]
            self.built = _build(json.loads(dict(inputs)["unchecked"].value))
        except BaseException as error:
            return [("problem", wit.Value_Text(problems.describe(error)))]
        return [("result", wit.Value_Bytes(b""))]

    def cleanup(self, token: str) -> None:
        """These actions defer nothing."""


def _import_from_bundle() -> None:
    sys.dont_write_bytecode = True
    sys.path[:] = [STANDARD, *filter(os.path.isdir, (SOURCES, PACKAGES, VENV))]
    sys.path_importer_cache.clear()
    for module in sys.modules.values():
        folders = vars(module).get("__path__", [])
        for index, folder in enumerate(folders):
            if folder.startswith(f"{_bundle.FIRST_STANDARD}/"):
                folders[index] = STANDARD + folder.removeprefix(_bundle.FIRST_STANDARD)


def _pack() -> bytes:
    """The installed packages, compiled and compressed. It is done once for each list of dependencies."""
    return marshal.dumps((archive.of_packages(), packages.socket_users(packages.installed(PACKAGES))))


def _build(unchecked: list[str]) -> Exports:
    socket_users: set[str] = set()
    if os.path.isfile(_ARCHIVE):
        with open(_ARCHIVE, "rb") as stored:
            files, socket_users = marshal.load(stored)
        _bundle.add(files)
        # Packages read their own files and metadata with these, and would load them anew in every call.
        for name in ("importlib.metadata", "importlib.resources.readers", "importlib.readers"):
            importlib.import_module(name)
    declared, needs = packages.installed(PACKAGES), sources.needs()
    checks.refuse_calls(needs.calls, unchecked)
    checks.refuse_socket_users(needs.imports, declared, socket_users, unchecked)

    with checks.Importer(declared) as importer:
        plugin = getattr(importer.plugin(), "plugin", None)
        if not isinstance(plugin, Plugin):
            raise problems.Refusal("src/plugin.py must set `plugin = Plugin(...)`")
        exports = Exports(plugin)
        importer.load(needs.imports)
        importer.try_native_packages(unchecked)

    if borrowed := packages.loaded_from(VENV):
        checks.refuse_socket_users(needs.imports, borrowed, packages.socket_users(borrowed), unchecked)
        _bundle.add(archive.of_borrowed(borrowed))
    _bundle.add(archive.of_sources())
    sys.path[:] = [folder for folder in sys.path if folder != VENV or borrowed]
    # A collection that visited the snapshot's objects would copy their pages in every call.
    gc.collect()
    gc.freeze()
    return exports
