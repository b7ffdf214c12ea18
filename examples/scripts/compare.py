"""Joins two CSV files on a column, and reports how they differ."""


def read_rows(path: str, key: str) -> dict[str, dict[str, str]]:
    rows: dict[str, dict[str, str]] = {}
    for row in csv.parse(text=fs.read_text(path=path).text).rows:
        if row[key] in rows:
            raise ValueError(f"{path} has the {key} {row[key]} twice")
        rows[row[key]] = row
    return rows


def main(old: str, new: str, key: str) -> None:
    before, after = read_rows(old, key), read_rows(new, key)
    for name in sorted(before.keys() | after.keys()):
        if name not in after:
            print(f"{name}: removed")
        elif name not in before:
            print(f"{name}: added")
        else:
            for column, value in before[name].items():
                if after[name].get(column) != value:
                    print(f"{name}: {column} went from {value} to {after[name].get(column)}")
