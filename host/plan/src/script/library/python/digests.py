"""The `hmac` and `uuid` modules."""

import hashlib as _ph_hashlib
import random as _ph_random
from typing import Any

from .numbers import _ph_call_builtins_bytes


class _ph_hmac_new:
    def __init__(self, key: Any, msg: Any = None, digestmod: Any = "") -> None:
        if not isinstance(key, bytes):
            raise TypeError(f"key: expected bytes or bytearray, but got {type(key).__name__!r}")
        if not digestmod:
            raise TypeError("Missing required argument 'digestmod'.")
        self._name = digestmod if isinstance(digestmod, str) else digestmod().name
        self._inner = _ph_hashlib.new(self._name)
        self.digest_size, self.block_size = self._inner.digest_size, self._inner.block_size
        key = _ph_hashlib.new(self._name, key).digest() if len(key) > self.block_size else key
        self._key = key.ljust(self.block_size, b"\0")
        self._inner.update(_ph_call_builtins_bytes([byte ^ 0x36 for byte in self._key]))
        self._inner.update(b"" if msg is None else msg)

    def update(self, msg: bytes) -> None:
        self._inner.update(msg)

    def digest(self) -> bytes:
        outer = _ph_call_builtins_bytes([byte ^ 0x5C for byte in self._key])
        return _ph_hashlib.new(self._name, outer + self._inner.digest()).digest()

    def hexdigest(self) -> str:
        return self.digest().hex()


def _ph_hmac_digest(key: bytes, msg: bytes, digest: Any) -> bytes:
    return _ph_hmac_new(key, msg, digest).digest()


def _ph_hmac_compare_digest(a: Any, b: Any) -> bool:
    if type(a) is not type(b) or not isinstance(a, (str, bytes)):
        raise TypeError("compare_digest needs two strings or two bytes objects")
    # Comparing hashes takes a time that says nothing about where the two differ.
    first, second = [_ph_hashlib.sha256(it.encode() if isinstance(it, str) else it).digest() for it in (a, b)]
    return first == second


class _ph_uuid_UUID:
    def __init__(self, hex: Any = None, bytes: Any = None, *, int: Any = None, version: Any = None) -> None:
        if hex is not None:
            hex = hex.replace("urn:", "").replace("uuid:", "").strip("{}").replace("-", "")
        else:
            hex = f"{int:032x}" if bytes is None else bytes.hex()
        self._fill(hex, version)

    def _fill(self, digits: str, version: Any) -> None:
        if len(digits) != 32:
            raise ValueError("badly formed hexadecimal UUID string")
        number = int(digits, 16)
        if version is not None:
            number = number & ~(0xF << 76 | 0x3 << 62) | version << 76 | 0x2 << 62
        self.hex = f"{number:032x}"
        self.version = number >> 76 & 0xF if number >> 62 & 0x3 == 2 else None
        self.urn = f"urn:uuid:{self}"
        self.bytes = bytes.fromhex(self.hex)
        self.int = number

    def __str__(self) -> str:
        return "-".join([self.hex[start:end] for start, end in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32))])

    def __repr__(self) -> str:
        return f"UUID('{self}')"

    def _ph_json(self) -> str:
        """What it is as an output, or as an input of a call."""
        return str(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ph_uuid_UUID) and self.hex == other.hex

    def __hash__(self) -> int:
        return hash(self.hex)


_ph_uuid_NAMESPACE_DNS = _ph_uuid_UUID("6ba7b810-9dad-11d1-80b4-00c04fd430c8")
_ph_uuid_NAMESPACE_URL = _ph_uuid_UUID("6ba7b811-9dad-11d1-80b4-00c04fd430c8")
# A generator of its own, so that `random.seed` does not make identifiers repeat.
_ph_lib_uuid_source = _ph_random.Random()


def _ph_uuid_uuid4() -> _ph_uuid_UUID:
    return _ph_uuid_UUID(int=_ph_lib_uuid_source.getrandbits(128), version=4)


def _ph_lib_named_uuid(algorithm: str, version: int, namespace: _ph_uuid_UUID, name: Any) -> _ph_uuid_UUID:
    data = namespace.bytes + (name.encode() if isinstance(name, str) else name)
    return _ph_uuid_UUID(_ph_hashlib.new(algorithm, data).hexdigest()[:32], version=version)


def _ph_uuid_uuid3(namespace: _ph_uuid_UUID, name: Any) -> _ph_uuid_UUID:
    return _ph_lib_named_uuid("md5", 3, namespace, name)


def _ph_uuid_uuid5(namespace: _ph_uuid_UUID, name: Any) -> _ph_uuid_UUID:
    return _ph_lib_named_uuid("sha1", 5, namespace, name)
