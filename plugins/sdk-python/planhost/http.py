"""Outgoing HTTP, to the origins that the plugin asks for and the operator grants.

user = http.get("https://example.com/user").raise_for_status().json()
"""

import json as _json
import logging
import time
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict, Unpack
from urllib.parse import urlencode, urljoin, urlsplit

from ._failure import Failure
from ._host import require_call
from ._json import dumps
from ._transport import NotSent, exchange

__all__ = ["Options", "Response", "delete", "get", "patch", "post", "put", "request"]

_MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_CREDENTIALS = ("authorization", "cookie", "proxy-authorization", "x-api-key")
_IDEMPOTENT_METHODS = ("DELETE", "GET", "HEAD", "OPTIONS", "PUT", "TRACE")
_IDEMPOTENCY_KEYS = ("idempotency-key", "x-idempotency-key")
_NOT_REPEATED = ". The request may have had its effect, so it is not retried without an `Idempotency-Key` header"
# For each content coding, the `wbits` that select its formats in zlib. Some servers send deflate without its wrapper.
_ZLIB_FORMATS = {"gzip": (31,), "x-gzip": (31,), "deflate": (15, -15)}
# How many bytes of the body an `http-status` failure carries.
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
    _repeatable: bool = field(default=True, repr=False, compare=False)

    def raise_for_status(self) -> Self:
        """Fails with `http-status` from 400 up.

        408, 429 and 5xx are retryable, after any `Retry-After`, if the request is safe to repeat.
        """
        if self.status < 400:
            return self
        temporary = self.status in (408, 429) or self.status >= 500
        retryable = temporary and self._repeatable
        raise Failure(
            "http-status",
            f"{self.url} answered with status {self.status}{_NOT_REPEATED if temporary and not retryable else ''}",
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
    If a write is answered with 303 and what that points to cannot be fetched, the 303 is the response.
    Unpacks gzip and deflate, unless you set `Accept-Encoding`.

    Once the request may have arrived, a failure is retryable only if the request is safe to repeat: its method is
    idempotent, or it has an `Idempotency-Key` header.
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

    response = _send(method, url, headers, body.encode() if isinstance(body, str) else body)
    return response if "accept-encoding" in headers else _unpacked(response)


def _send(method: str, url: str, headers: Mapping[str, str], body: bytes) -> Response:
    repeatable = method in _IDEMPOTENT_METHODS or any(headers.get(name) for name in _IDEMPOTENCY_KEYS)
    has_arrived = False
    see_other = None
    try:
        for _ in range(_MAX_REDIRECTS + 1):
            response = Response(url, *exchange(method, url, headers, body), repeatable)
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return response if see_other is None else response.raise_for_status()
            if response.status == 303 and method not in ("GET", "HEAD"):
                see_other = response
            url, is_same_origin = _redirect(url, response.headers["location"])
            if not is_same_origin:
                headers = {name: value for name, value in headers.items() if name not in _CREDENTIALS}
            if (response.status == 303 and method != "HEAD") or (response.status < 303 and method == "POST"):
                headers = {name: value for name, value in headers.items() if not name.startswith("content-")}
                method, body, has_arrived = "GET", b"", True
        raise Failure("too-many-redirects", f"{url} redirects more than {_MAX_REDIRECTS} times")
    except Failure as failure:
        if see_other is not None:
            logging.warning("the request succeeded with status 303, but its result was not fetched: %s", failure)
            return see_other
        if failure.retryable and not repeatable and (has_arrived or not isinstance(failure, NotSent)):
            raise Failure(failure.code, failure.message + _NOT_REPEATED, details=failure.details) from None
        raise


def _redirect(url: str, location: str) -> tuple[str, bool]:
    """Where a `Location` header points, and whether that has the origin of `url`."""
    try:
        target = urljoin(url, location)
        return target, _origin(target) == _origin(url)
    except ValueError:
        raise Failure("invalid-url", f"`{location}` is not a valid http or https address") from None


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _unpacked(response: Response) -> Response:
    """A body that does not unpack stays as it came, for the request has had its effect."""
    for wbits in _ZLIB_FORMATS.get(response.headers.get("content-encoding", "").strip().lower(), ()):
        if (body := _inflate(response.body, wbits)) is not None:
            stale = ("content-encoding", "content-length")
            return replace(response, headers={k: v for k, v in response.headers.items() if k not in stale}, body=body)
    return response


def _inflate(packed: bytes, wbits: int) -> bytes | None:
    """A gzip body may have several members, one after the other."""
    members = []
    while packed:
        inflater = zlib.decompressobj(wbits)
        try:
            members.append(inflater.decompress(packed))
        except zlib.error:
            return None
        if not inflater.eof:
            return None
        packed = inflater.unused_data
    return b"".join(members) if members else None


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
