"""Rounding, and the methods of `int` and `float`."""

import math as _ph_math
from typing import Any


def _ph_lib_ratio(number: Any) -> tuple[int, int]:
    """The exact value of an int, float or Decimal, in lowest terms."""
    if isinstance(number, int):
        return int(number), 1
    if not isinstance(number, float):
        ratio: tuple[int, int] = number.as_integer_ratio()
        return ratio
    mantissa, exponent = _ph_math.frexp(number)
    top = int(mantissa * 9007199254740992.0)
    if exponent >= 53:
        return top << (exponent - 53), 1
    bottom = 1 << (53 - exponent)
    common = _ph_math.gcd(top, bottom)
    return top // common, bottom // common


def _ph_lib_divide_to_even(top: int, bottom: int) -> int:
    if bottom < 0:
        top, bottom = -top, -bottom
    whole, rest = divmod(top, bottom)
    return whole + 1 if 2 * rest > bottom or (2 * rest == bottom and whole % 2 == 1) else whole


def _ph_builtins_round(number: Any, ndigits: Any = None) -> Any:
    """Monty scales a float before it rounds, which moves values such as 2.675 across the half."""
    if type(number) is not float or not isinstance(ndigits, int):
        return round(number, ndigits)
    if ndigits >= 0:
        return float(f"{number:.{int(ndigits)}f}") if ndigits < 330 else number
    if not _ph_math.isfinite(number):
        return number
    top, bottom = _ph_lib_ratio(number)
    unit = 10 ** min(-ndigits, 310)
    return _ph_math.copysign(float(_ph_lib_divide_to_even(top, bottom * unit) * unit), number)


def _ph_method_as_integer_ratio(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _ph_lib_ratio(value) if isinstance(value, (int, float)) else value.as_integer_ratio(*args, **kwargs)


def _ph_method_is_integer(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(value, (int, float)):
        return isinstance(value, int) or (_ph_math.isfinite(value) and value == int(value))
    return value.is_integer(*args, **kwargs)


def _ph_method_bit_length(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    return len(bin(value).lstrip("-0b")) if isinstance(value, int) else value.bit_length(*args, **kwargs)


def _ph_method_bit_count(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    return bin(value).count("1") if isinstance(value, int) else value.bit_count(*args, **kwargs)


def _ph_lib_in_byte_order(data: bytes, byteorder: str) -> bytes:
    if byteorder not in ("big", "little"):
        raise ValueError("byteorder must be either 'little' or 'big'")
    return data if byteorder == "big" else data[::-1]


def _ph_lib_to_bytes(number: int, length: int = 1, byteorder: str = "big", *, signed: bool = False) -> bytes:
    if number < 0 and not signed:
        raise OverflowError("can't convert negative int to unsigned")
    size = 1 << (8 * length)
    if not (-size <= 2 * number < size if signed else number < size):
        raise OverflowError("int too big to convert")
    return _ph_lib_in_byte_order(bytes.fromhex(hex(size + number % size)[3:]), byteorder)


def _ph_method_to_bytes(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _ph_lib_to_bytes(value, *args, **kwargs) if isinstance(value, int) else value.to_bytes(*args, **kwargs)


def _ph_call_builtins_bytes(*args: Any, **kwargs: Any) -> bytes:
    if len(args) != 1 or kwargs or isinstance(args[0], (str, bytes, int)):
        return bytes(*args, **kwargs)
    values = list(args[0])
    if not all([0 <= value < 256 for value in values]):
        raise ValueError("bytes must be in range(0, 256)")
    return bytes.fromhex("".join([f"{value:02x}" for value in values]))


def _ph_builtins_int_from_bytes(data: Any, byteorder: str = "big", *, signed: bool = False) -> int:
    data = _ph_lib_in_byte_order(_ph_call_builtins_bytes(data), byteorder)
    number = int("0" + data.hex(), 16)
    return number - (1 << (8 * len(data))) if signed and data and data[0] > 127 else number


def _ph_attribute_real(value: Any) -> Any:
    return value * 1 if isinstance(value, (int, float)) else value.real


def _ph_attribute_imag(value: Any) -> Any:
    return 0 if isinstance(value, int) else 0.0 if isinstance(value, float) else value.imag


def _ph_attribute_numerator(value: Any) -> Any:
    return int(value) if isinstance(value, int) else value.numerator


def _ph_attribute_denominator(value: Any) -> Any:
    return 1 if isinstance(value, int) else value.denominator
