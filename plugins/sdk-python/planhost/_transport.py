"""One request and its response, over `wasi:http`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, urlsplit

from componentize_py_types import Err, Ok
from wit_world.imports import outgoing_handler, streams
from wit_world.imports import wasi_http_types as wasi

from ._failure import Failure

# The most that `blocking-write-and-flush` takes.
_WRITE_CHUNK = 4096
_READ_CHUNK = 256 * 1024
_SCHEMES: dict[str, wasi.Scheme] = {"http": wasi.Scheme_Http(), "https": wasi.Scheme_Https()}
# Failures that a retry cannot fix, by how the name of their WASI error starts.
_PERMANENT = {
    ("HttpRequestDenied", "DestinationIpProhibited"): "permission-denied",
    ("HttpRequestUri",): "invalid-url",
    ("HttpRequest",): "invalid-request",
    ("Tls",): "tls-error",
    ("HttpResponseBodySize", "HttpResponseHeader"): "invalid-response",
}
# How the names of the errors start after which a request has surely not arrived.
_NOT_SENT = ("Dns", "Destination", "ConnectionRefused", "ConnectionTimeout")


class NotSent(Failure):
    """No connection was made, so the server knows nothing of the request."""


def exchange(method: str, url: str, headers: Mapping[str, str], body: bytes) -> tuple[int, dict[str, str], bytes]:
    """The status, headers and body of the answer."""
    # Without a length the body goes in chunks, which many servers refuse.
    if body or method in ("POST", "PUT", "PATCH"):
        headers = {**headers, "content-length": str(len(body))}
    request = _prepare(method, url, headers)
    outgoing = request.body()
    try:
        pending = outgoing_handler.handle(request, None)
    except Err as refusal:
        raise _failure(refusal.value, url) from None
    with pending:
        # A server may answer before it has read the body, so the answer tells what a failed write means.
        with suppress(Err):
            _write(outgoing, body)
        with pending.subscribe() as ready:
            ready.block()
        match pending.get():
            case Ok(Ok(response)):
                with response:
                    return response.status(), _headers(response), _read(response, url)
            case Ok(Err(code)):
                raise _failure(code, url)
    raise _failure(wasi.ErrorCode_ConnectionTerminated(), url)


def _prepare(method: str, url: str, headers: Mapping[str, str]) -> wasi.OutgoingRequest:
    try:
        request = wasi.OutgoingRequest(
            wasi.Fields.from_list([(name, value.encode()) for name, value in headers.items()])
        )
        known = getattr(wasi, f"Method_{method.title()}", None)
        request.set_method(wasi.Method_Other(method) if known in (None, wasi.Method_Other) else known())
    except Err:
        cause = f"method `{method}` and the headers {', '.join(headers)}"
        raise Failure("invalid-request", f"the request cannot be sent with {cause}") from None
    try:
        scheme, authority, path, query, _ = urlsplit(url)
        request.set_scheme(_SCHEMES[scheme])
        request.set_authority(authority if authority.isascii() else authority.encode("idna").decode())
        request.set_path_with_query(quote((path or "/") + (query and f"?{query}"), safe="%/?:@!$&'()*+,;=[]"))
    except (Err, KeyError, ValueError):
        raise Failure("invalid-url", f"`{url}` is not a valid http or https address") from None
    return request


def _write(outgoing: wasi.OutgoingBody, body: bytes) -> None:
    with outgoing.write() as stream:
        for start in range(0, len(body), _WRITE_CHUNK):
            stream.blocking_write_and_flush(body[start : start + _WRITE_CHUNK])
    wasi.OutgoingBody.finish(outgoing, None)


def _headers(response: wasi.IncomingResponse) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    with response.headers() as fields:
        for name, value in fields.entries():
            values.setdefault(name.lower(), []).append(value.decode(errors="replace"))
    return {name: ", ".join(parts) for name, parts in values.items()}


def _read(response: wasi.IncomingResponse, url: str) -> bytes:
    chunks = []
    with response.consume() as body, body.stream() as stream:
        try:
            while True:
                chunks.append(stream.blocking_read(_READ_CHUNK))
        except Err as end:
            if not isinstance(end.value, streams.StreamError_Closed):
                raise _failure(wasi.ErrorCode_HttpResponseIncomplete(), url) from None
    return b"".join(chunks)


def _failure(error: wasi.ErrorCode, url: str) -> Failure:
    name = type(error).__name__.removeprefix("ErrorCode_")
    code = next((code for starts, code in _PERMANENT.items() if name.startswith(starts)), "connection-failed")
    cause = error.value if isinstance(error, wasi.ErrorCode_InternalError) else None
    cause = cause or re.sub(r"\B([A-Z])", r" \1", name).lower()
    kind = NotSent if name.startswith(_NOT_SENT) else Failure
    return kind(code, f"{url}: {cause}", retryable=code == "connection-failed", details={"url": url})
