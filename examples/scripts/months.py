"""Totals each CSV file in a folder, and goes on past one that cannot be totalled."""


def main(folder: str) -> dict[str, object]:
    totals, left_out = {}, {}
    for path in fs.list(dir=folder, glob="*.csv").paths:
        month = path.split("/")[-1].removesuffix(".csv")
        try:
            rows = csv.parse(text=fs.read_text(path=path).text).rows
            totals[month] = sum(group["amount"] for group in table.group(rows=rows, by=[], sum="amount").rows)
        except ActionError as error:
            left_out[month] = error.message
    return {"totals": totals, "left_out": left_out}
