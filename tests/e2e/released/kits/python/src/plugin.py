from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from planhost import Failure, Plugin, Schema

plugin = Plugin("notes", version="0.1.0", description="Keeps notes.", write_dirs=["*"])


@dataclass
class Saved:
    """Where a note went.

    Attributes:
        path: The new file.
        size: Its size in bytes.
    """

    path: Path
    size: int


@plugin.cleanup
def discard(path: Path) -> None:
    path.unlink(missing_ok=True)


@plugin.action("write")
def save(name: Annotated[str, Schema(pattern="^[a-z]{1,40}$")], text: str = "") -> Saved:
    """Writes a new note, which is removed if the run fails.

    Args:
        name: The note's name.
        text: What it says.
    """
    path = Path(f"{name}.txt")
    if path.exists():
        raise Failure("already-exists", f"there is a note called {name}")
    discard.defer_on_failure(path)
    return Saved(path, path.write_bytes(text.encode()))
