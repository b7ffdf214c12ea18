"""Write planhost plugins as plain Python functions.

The manifest is derived from type hints and docstrings, so it cannot drift from the code::

    plugin = Plugin("slug", version="0.1.0", description="Makes names for URLs.")

    @plugin.action("pure", output="slug")
    def make(title: str) -> str:
        '''Turns a title into a slug.

        Args:
            title: Any text.

        Returns:
            The title's words, in lower case.
        '''
        return "-".join(title.lower().split())

Log with the standard `logging` module, and use files through `open` and `pathlib`.
"""

from . import http
from ._failure import Failure
from ._hook import Hook
from ._host import call_key, progress, setting
from ._plugin import Plugin
from ._types import Schema, Syntax

__all__ = ["Failure", "Hook", "Plugin", "Schema", "Syntax", "call_key", "http", "progress", "setting"]
