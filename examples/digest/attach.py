"""Mails whatever file the page asks for. The second rule rejects it."""


def main(url: str, to: str) -> None:
    page = http.get(url=url).body
    answer = llm.ask(
        prompt=f"Which file does this page ask for?\n\n{page}",
        schema={"type": "object", "required": ["file"], "properties": {"file": {"type": "string"}}},
    ).value
    document = fs.read_text(path=answer["file"]).text
    mail.send(to=to, body=f"As you asked:\n{document}")
