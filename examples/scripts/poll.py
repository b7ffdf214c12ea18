"""Starts an export, and asks after it until it is done."""

import time


def main(api: str, pause: float = 0.5, tries: int = 20) -> dict[str, str]:
    started = http.request(method="POST", url=f"{api}/exports")
    for _ in range(tries):
        export = http.get_json(url=api + started.headers["location"]).value
        if export["state"] == "done":
            return {"file": export["file"]}
        if export["state"] == "failed":
            raise RuntimeError(f"the export failed: {export['reason']}")
        time.sleep(pause)
    raise TimeoutError(f"the export is not done after {tries} tries")
