"""Lets the page choose who gets the mail. The first rule rejects it."""


def main(url: str) -> None:
    page = http.get(url=url).body
    answer = llm.ask(
        prompt=f"Who should get an answer to this page?\n\n{page}",
        schema={"type": "object", "required": ["address"], "properties": {"address": {"type": "string"}}},
    ).value
    mail.send(to=answer["address"], body="Thank you for the news.")
