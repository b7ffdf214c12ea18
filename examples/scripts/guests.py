"""Reads a guest list as UTF-8, and tries again in the encoding of older spreadsheets."""


def main(path: str) -> list[str]:
    try:
        file = fs.read_text(path=path)
    except ActionError as error:
        if error.code != "invalid-encoding":
            raise
        file = fs.read_text(path=path, encoding="windows-1252")
    return [row["name"] for row in csv.parse(text=file.text).rows]
