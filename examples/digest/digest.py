"""Has a model summarise a page, and mails the summary to a recipient that the caller chose."""


def main(url: str, to: str) -> dict[str, str]:
    page = http.get(url=url).body
    answer = llm.ask(
        prompt=f"Summarise this page in one sentence.\n\n{page}",
        schema={"type": "object", "required": ["summary"], "properties": {"summary": {"type": "string"}}},
    ).value
    mail.send(to=to, body=answer["summary"])
    return {"sent": answer["summary"]}
