"""Follows `next` links through a list of orders, and totals those that are paid."""

from urllib.parse import urljoin


def main(url: str) -> dict[str, float]:
    paid = []
    while True:
        # The schema lets the checker see a misspelt field, and stops the run at a page of another shape.
        page = http.get_json(
            url=url,
            schema={
                "type": "object",
                "required": ["orders", "next"],
                "properties": {"orders": {"type": "array"}, "next": {"type": ["string", "null"]}},
            },
            _retry=3,
        ).value
        paid += [order["amount"] for order in page["orders"] if order["paid"]]
        if not page["next"]:
            return {"orders": len(paid), "total": round(sum(paid), 2)}
        url = urljoin(url, page["next"])
