"""The `urllib.parse` module."""

import re as _ph_re
from typing import Any

from .containers import _ph_lib_named_tuple
from .strings import _ph_lib_decode, _ph_lib_encode, _ph_string_ascii_letters

_ph_lib_SplitResult = _ph_lib_named_tuple("SplitResult", "scheme netloc path query fragment")
_ph_lib_ParseResult = _ph_lib_named_tuple("ParseResult", "scheme netloc path params query fragment")
_ph_lib_DefragResult = _ph_lib_named_tuple("DefragResult", "url fragment")
# The schemes whose addresses have a host and a path of folders.
_ph_lib_host_schemes = ("", "http", "https", "ws", "wss", "ftp", "sftp", "file")


def _ph_urllib_parse_quote(string: Any, safe: Any = "/", encoding: Any = None, errors: Any = None) -> str:
    if isinstance(string, str):
        string = _ph_lib_encode(string, encoding or "utf-8", errors or "strict")
    elif not isinstance(string, bytes):
        raise TypeError("quote_from_bytes() expected bytes")
    kept = _ph_string_ascii_letters + "0123456789_.-~" + (safe if isinstance(safe, str) else safe.decode())
    return "".join([chr(byte) if byte < 128 and chr(byte) in kept else f"%{byte:02X}" for byte in string])


def _ph_urllib_parse_quote_plus(string: Any, safe: str = "", encoding: Any = None, errors: Any = None) -> str:
    return _ph_urllib_parse_quote(string, safe + " ", encoding, errors).replace(" ", "+")


def _ph_urllib_parse_unquote(string: Any, encoding: str = "utf-8", errors: str = "replace") -> str:
    parts = _ph_re.split("((?:%[0-9A-Fa-f]{2})+)", string.decode() if isinstance(string, bytes) else string)
    for index in range(1, len(parts), 2):
        parts[index] = _ph_lib_decode(bytes.fromhex(parts[index].replace("%", "")), encoding, errors)
    return "".join(parts)


def _ph_urllib_parse_unquote_plus(string: str, encoding: str = "utf-8", errors: str = "replace") -> str:
    return _ph_urllib_parse_unquote(string.replace("+", " "), encoding, errors)


def _ph_urllib_parse_urlencode(
    query: Any, doseq: bool = False, safe: str = "", encoding: Any = None, errors: Any = None, quote_via: Any = None
) -> str:
    if isinstance(query, str) and query:
        raise TypeError("not a valid non-string sequence or mapping object")
    quote = quote_via or _ph_urllib_parse_quote_plus
    fields = []
    for name, given in query.items() if isinstance(query, dict) else query:
        for value in given if doseq and isinstance(given, (list, tuple, set, frozenset, dict, range)) else [given]:
            pair = [quote(it if isinstance(it, bytes) else str(it), safe, encoding, errors) for it in (name, value)]
            fields.append("=".join(pair))
    return "&".join(fields)


def _ph_urllib_parse_parse_qsl(
    qs: str,
    keep_blank_values: bool = False,
    strict_parsing: bool = False,
    encoding: str = "utf-8",
    errors: str = "replace",
    max_num_fields: int | None = None,
    separator: str = "&",
) -> list[tuple[str, ...]]:
    fields = qs.split(separator) if qs else []
    if max_num_fields is not None and len(fields) > max_num_fields:
        raise ValueError("Max number of fields exceeded")
    pairs = []
    for field in fields:
        name, equals, value = field.partition("=")
        if strict_parsing and not equals:
            raise ValueError(f"bad query field: {field!r}")
        if value or (field and keep_blank_values):
            pairs.append(tuple([_ph_urllib_parse_unquote_plus(it, encoding, errors) for it in (name, value)]))
    return pairs


def _ph_urllib_parse_parse_qs(qs: str, *args: Any, **kwargs: Any) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, value in _ph_urllib_parse_parse_qsl(qs, *args, **kwargs):
        found.setdefault(name, []).append(value)
    return found


def _ph_urllib_parse_urlsplit(url: str, scheme: str = "", allow_fragments: bool = True) -> Any:
    url = _ph_re.sub(r"^[\x00- ]+|[\t\r\n]", "", url)
    match: Any = _ph_re.match("(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/?#]*))?", url)
    given, netloc, rest = match.group(1), match.group(2) or "", url[match.end() :]
    if ("[" in netloc) != ("]" in netloc):
        raise ValueError("Invalid IPv6 URL")
    rest, _, fragment = rest.partition("#") if allow_fragments else (rest, "", "")
    path, _, query = rest.partition("?")
    return _ph_lib_SplitResult(given.lower() if given else scheme, netloc, path, query, fragment)


def _ph_urllib_parse_urlparse(url: str, scheme: str = "", allow_fragments: bool = True) -> Any:
    scheme, netloc, path, query, fragment = _ph_urllib_parse_urlsplit(url, scheme, allow_fragments)
    params = ""
    if scheme in ("", "http", "https", "ftp", "sftp", "sip", "sips", "tel", "rtsp", "imap"):
        folder, slash, name = path.rpartition("/")
        name, _, params = name.partition(";")
        path = folder + slash + name
    return _ph_lib_ParseResult(scheme, netloc, path, params, query, fragment)


def _ph_urllib_parse_urlunsplit(components: Any) -> str:
    scheme, netloc, path, query, fragment = [part or "" for part in components]
    if netloc:
        path = "//" + netloc + ("/" if path and path[0] != "/" else "") + path
    elif path.startswith("//") or (scheme and scheme in _ph_lib_host_schemes and path[:1] in ("", "/")):
        path = "//" + path
    return f"{scheme and scheme + ':'}{path}{query and '?' + query}{fragment and '#' + fragment}"


def _ph_urllib_parse_urlunparse(components: Any) -> str:
    scheme, netloc, path, params, query, fragment = components
    return _ph_urllib_parse_urlunsplit((scheme, netloc, f"{path};{params}" if params else path, query, fragment))


def _ph_urllib_parse_urldefrag(url: str) -> Any:
    if "#" not in url:
        return _ph_lib_DefragResult(url, "")
    parts = _ph_urllib_parse_urlsplit(url)
    return _ph_lib_DefragResult(_ph_urllib_parse_urlunsplit(parts._replace(fragment="")), parts.fragment)


def _ph_lib_resolve_path(base: str, path: str) -> str:
    names = path.split("/")
    if names[0]:
        names = base.split("/")[:-1] + names
        names = [name for index, name in enumerate(names) if name or index in (0, len(names) - 1)]
    kept: list[str] = []
    for name in names:
        if name == "..":
            kept = kept[:-1]
        elif name != ".":
            kept.append(name)
    return "/".join([*kept, ""] if names[-1] in (".", "..") else kept) or "/"


def _ph_urllib_parse_urljoin(base: str, url: str, allow_fragments: bool = True) -> str:
    if not base or not url:
        return url or base
    old = _ph_urllib_parse_urlsplit(base, "", allow_fragments)
    new = _ph_urllib_parse_urlsplit(url, old.scheme, allow_fragments)
    if new.scheme != old.scheme or new.scheme not in _ph_lib_host_schemes:
        return url
    if not new.netloc and not new.path:
        new = old._replace(query=new.query or old.query, fragment=new.fragment)
    elif not new.netloc:
        new = new._replace(netloc=old.netloc, path=_ph_lib_resolve_path(old.path, new.path))
    return _ph_urllib_parse_urlunsplit(new)


def _ph_lib_is_url(value: Any) -> bool:
    return type(value) in (_ph_lib_SplitResult, _ph_lib_ParseResult)


def _ph_method_geturl(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not _ph_lib_is_url(value):
        return value.geturl(*args, **kwargs)
    return _ph_urllib_parse_urlunsplit(value) if len(value) == 5 else _ph_urllib_parse_urlunparse(value)


def _ph_lib_host_and_port(netloc: str) -> tuple[str, str]:
    address = netloc.rpartition("@")[2]
    if "[" in address:
        host, _, rest = address.partition("[")[2].partition("]")
        return host, rest.partition(":")[2]
    host, _, port = address.partition(":")
    return host, port


def _ph_attribute_hostname(value: Any) -> Any:
    if not _ph_lib_is_url(value):
        return value.hostname
    host, percent, zone = _ph_lib_host_and_port(value.netloc)[0].partition("%")
    return host.lower() + percent + zone or None


def _ph_attribute_port(value: Any) -> Any:
    if not _ph_lib_is_url(value):
        return value.port
    port = _ph_lib_host_and_port(value.netloc)[1]
    if port and not (port.isascii() and port.isdigit()):
        raise ValueError(f"Port could not be cast to integer value as {port!r}")
    if port and int(port) > 65535:
        raise ValueError("Port out of range 0-65535")
    return int(port) if port else None


def _ph_attribute_username(value: Any) -> Any:
    if not _ph_lib_is_url(value):
        return value.username
    return value.netloc.rpartition("@")[0].partition(":")[0] if "@" in value.netloc else None


def _ph_attribute_password(value: Any) -> Any:
    if not _ph_lib_is_url(value):
        return value.password
    _, colon, password = value.netloc.rpartition("@")[0].partition(":")
    return password if colon else None
