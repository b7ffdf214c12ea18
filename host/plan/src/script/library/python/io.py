"""`io.StringIO`, the standard streams, and printing to them."""

import re as _ph_re
from typing import Any


class _ph_io_StringIO:
    def __init__(self, initial_value: str | None = "", newline: str | None = "\n") -> None:
        self.closed = False
        self._newline = newline
        self._parts: list[str] = []
        self._length = 0
        self._position = 0
        # The lines from the position on, once one has been read.
        self._lines: Any = None
        self.write("" if initial_value is None else initial_value)
        self._position = 0

    def _require_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def getvalue(self) -> str:
        self._require_open()
        self._parts = ["".join(self._parts)]
        return self._parts[0]

    def write(self, text: Any) -> int:
        self._require_open()
        if not isinstance(text, str):
            raise TypeError(f"string argument expected, got '{type(text).__name__}'")
        written = len(text)
        if self._newline is None:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        elif self._newline in ("\r", "\r\n"):
            text = text.replace("\n", self._newline)
        end = self._position + len(text)
        if self._position == self._length:
            self._parts.append(text)
        elif text:
            old = self.getvalue().ljust(self._position, "\0")
            self._parts = [old[: self._position], text, old[end:]]
        if text:
            self._position, self._length, self._lines = end, max(end, self._length), None
        return written

    def writelines(self, lines: Any) -> None:
        for line in lines:
            self.write(line)

    def read(self, size: int | None = -1) -> str:
        text = self.getvalue()[self._position : None if size is None or size < 0 else self._position + size]
        self.seek(self._position + len(text))
        return text

    def readline(self, size: int | None = -1) -> str:
        self._require_open()
        if self._lines is None:
            ending = self._newline or "\r\n|\r|\n"
            self._lines = iter(_ph_re.findall(f"(?s).*?(?:{ending})|.+", self.getvalue()[self._position :]))
        line: str = next(self._lines, "")
        if size is not None and 0 <= size < len(line):
            return self.read(size)
        self._position += len(line)
        return line

    def readlines(self) -> list[str]:
        return list(self)

    def seek(self, position: int, whence: int = 0) -> int:
        self._require_open()
        if position < 0:
            raise ValueError(f"Negative seek position {position}")
        if whence and position:
            raise OSError("Can't do nonzero cur-relative seeks")
        self._position, self._lines = (position, self._position, self._length)[whence], None
        return self._position

    def tell(self) -> int:
        self._require_open()
        return self._position

    def truncate(self, size: int | None = None) -> int:
        size = self._position if size is None else size
        self._parts, self._length, self._lines = [self.getvalue()[:size]], min(size, self._length), None
        return size

    def flush(self) -> None:
        pass

    def close(self) -> None:
        self.closed = True

    def __enter__(self) -> Any:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.closed = True

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> str:
        line = self.readline()
        if not line:
            raise StopIteration
        return line


class _ph_lib_Printer:
    """Monty's own streams have no methods."""

    def write(self, text: str) -> int:
        print(text + "", end="")
        return len(text)

    def writelines(self, lines: Any) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        pass

    def isatty(self) -> bool:
        return False


_ph_sys_stdout = _ph_lib_Printer()
_ph_sys_stderr = _ph_lib_Printer()


def _ph_call_builtins_print(*values: Any, file: Any = None, **options: Any) -> None:
    if file is None:
        print(*values, **options)
        return
    sep, end = options.get("sep"), options.get("end")
    text = (" " if sep is None else sep).join([str(value) for value in values])
    file.write(text + ("\n" if end is None else end))
