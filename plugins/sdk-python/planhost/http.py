"""Outgoing HTTP, to the origins that the plugin asks for and the operator grants.

user = http.get("https://example.com/user").raise_for_status().json()
"""

import json as _json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypedDict, Unpack
from urllib.parse import urlencode, urljoin, urlsplit

from ._failure import Failure
from ._host import require_call
from ._json import dumps
from ._transport import exchange

__all__ = ["Options", "Response", "delete", "get", "patch", "post", "put", "request"]

_MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_CREDENTIALS = ("authorization", "cookie", "proxy-authorization", "x-api-key")
# How many bytes of a refusal's body its failure carries.
_EXCERPT = 4096


class Options(TypedDict, total=False):
    """The optional parts of a request.

    Attributes:
        params: Added to the query, escaped.
        headers: By name, in any case.
        body: Text goes as UTF-8.
        json: A body of JSON, with its content type.
    """

    params: Mapping[str, object]
    headers: Mapping[str, str]
    body: bytes | str
    json: object


@dataclass(frozen=True)
class Response:
    """A server's answer.

    Attributes:
        url: The address that answered, after any redirects.
        status: The status code.
        headers: By name in lower case. The values of a repeated header are joined by commas.
        body: The whole body.
    """

    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    def raise_for_status(self) -> Self:
        """Fails with `http-status` from 400 up. 408, 429 and 5xx are retryable, after any `Retry-After`."""
        if self.status < 400:
            return self
        retryable = self.status in (408, 429) or self.status >= 500
        raise Failure(
            "http-status",
            f"{self.url} answered with status {self.status}",
            retryable=retryable,
            retry_after=_seconds(self.headers.get("retry-after")) if retryable else None,
            details={"status": self.status, "url": self.url, "body": self.body[:_EXCERPT].decode(errors="replace")},
        )

    def text(self) -> str:
        """The body as UTF-8 text. Fails with `invalid-response`."""
        try:
            return self.body.decode()
        except ValueError as error:
            raise Failure("invalid-response", f"the answer from {self.url} is not UTF-8: {error}") from error

    def json(self) -> Any:
        """The body as JSON. Fails with `invalid-response`."""
        try:
            return _json.loads(self.body)
        except ValueError as error:
            raise Failure("invalid-response", f"the answer from {self.url} is not JSON: {error}") from error


def request(method: str, url: str, **options: Unpack[Options]) -> Response:
    """Sends a request and reads the whole response, whatever its status. A `read` action may only GET and HEAD.

    Follows up to ten redirects. Each needs a grant of its own, and credentials never go to another origin.
    """
    require_call("HTTP")
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"a request has no option `{min(unknown)}`")
    method, body = method.upper(), options.get("body", b"")
    headers = {"user-agent": "planhost"}
    if "json" in options:
        body, headers["content-type"] = dumps(options["json"]), "application/json"
    headers.update((name.lower(), value) for name, value in options.get("headers", {}).items())
    if params := options.get("params"):
        url = url.partition("#")[0]
        url += ("&" if "?" in url else "?") + urlencode(params, doseq=True)

    for _ in range(_MAX_REDIRECTS + 1):
        response = Response(url, *exchange(method, url, headers, body.encode() if isinstance(body, str) else body))
        if response.status not in _REDIRECTS or "location" not in response.headers:
            return response
        url = urljoin(url, response.headers["location"])
        if urlsplit(url)[:2] != urlsplit(response.url)[:2]:
            headers = {name: value for name, value in headers.items() if name not in _CREDENTIALS}
        if (response.status == 303 and method != "HEAD") or (response.status < 303 and method == "POST"):
            headers = {name: value for name, value in headers.items() if not name.startswith("content-")}
            method, body = "GET", b""
    raise Failure("too-many-redirects", f"{url} redirects more than {_MAX_REDIRECTS} times")


def get(url: str, **options: Unpack[Options]) -> Response:
    """A GET `request`."""
    return request("GET", url, **options)


def post(url: str, **options: Unpack[Options]) -> Response:
    """A POST `request`."""
    return request("POST", url, **options)


def put(url: str, **options: Unpack[Options]) -> Response:
    """A PUT `request`."""
    return request("PUT", url, **options)


def patch(url: str, **options: Unpack[Options]) -> Response:
    """A PATCH `request`."""
    return request("PATCH", url, **options)


def delete(url: str, **options: Unpack[Options]) -> Response:
    """A DELETE `request`."""
    return request("DELETE", url, **options)


def _seconds(retry_after: str | None) -> float | None:
    """A `Retry-After` header holds seconds or a date."""
    if retry_after is None:
        return None
    if retry_after.strip().isdecimal():
        return int(retry_after)
    try:
        # The sandbox's local time is UTC.
        return max(time.mktime(time.strptime(retry_after.strip(), "%a, %d %b %Y %H:%M:%S GMT")) - time.time(), 0)
    except ValueError:
        return None
