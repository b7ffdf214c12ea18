"""Lists the five largest sales since a date."""


def main(path: str, since: str = "2025-02-01") -> str:
    rows = csv.parse(text=fs.read_text(path=path).text).rows
    recent = [row for row in rows if row["date"] >= since]
    # `table.sort` reads amounts as people write them, such as 1,198.00.
    largest = table.sort(rows=recent, by="amount", descending=True).rows[:5]
    return "".join(
        f"{rank}. {row['product']:<18} {row['region']:<6} {row['amount']:>9}\n"
        for rank, row in enumerate(largest, start=1)
    )
