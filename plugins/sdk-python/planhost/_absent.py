"""Stands in for `bz2`, `lzma` and `mmap` in packages.

A plugin's Python lacks them. Packages import them at the top for the sake of one rarely used file format, which must
not keep the rest from working.
"""

from typing import NoReturn

MODULES = ("bz2", "lzma", "mmap")


class _Absent:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> "_Absent":
        if name.startswith("_"):
            raise AttributeError(name)
        return _Absent(f"{self._name}.{name}")

    def __call__(self, *args: object, **options: object) -> NoReturn:
        raise ModuleNotFoundError(f"a plugin's Python lacks `{self._name}`")


def __getattr__(name: str) -> _Absent:
    if name.startswith("_"):
        raise AttributeError(name)
    return _Absent(name)
