"""Decimals, UUIDs and dates between plans and functions."""

import dataclasses
import uuid
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated

import pydantic
import pytest
from support import output_of

from planhost import Host, tool


@dataclasses.dataclass
class Priced:
    result: Decimal


class Modelled(pydantic.BaseModel):
    result: Decimal = Decimal(0)


class Order(pydantic.BaseModel):
    lines: list[Modelled]
    rates: dict[int, Decimal]
    steps: set[Decimal]
    shown: Annotated[Decimal, pydantic.PlainSerializer(lambda it: f"${it}", return_type=str, when_used="json")]


def call(hint, given):
    """Gives the report, and what the function got."""
    got = []

    def it(value: hint) -> hint:
        got.append(value)
        return value

    with Host([it]) as host:
        return host.call("it", {"value": given}), got


@pytest.mark.parametrize("hint", [Decimal, Priced, Modelled, object])
@pytest.mark.parametrize(("amount", "twice"), [("10", "20"), ("10.10", "20.2"), (str(2**53 + 1), str(2**54 + 2))])
def test_a_script_counts_with_a_decimal(hint, amount, twice):
    refunded = []

    def price() -> hint:
        return hint(result=Decimal(amount)) if hint in (Priced, Modelled) else Decimal(amount)

    def refund(amount: Decimal) -> None:
        refunded.append(amount)

    with Host([price, refund]) as host:
        host.run("refund(price().result * 2)").raise_for_status()
    assert refunded == [Decimal(twice)]


def test_a_decimal_comes_from_a_number_or_numeric_text():
    for given in (0.1, "0.1", Decimal("0.1")):
        report, got = call(Decimal, given)
        assert (report.outputs, got) == ({"result": 0.1}, [Decimal("0.1")])
    for given in ("ten", "NaN", "1,5", True):
        report, got = call(Decimal, given)
        assert not report.succeeded and not got


def test_a_models_decimals_are_numbers_unless_it_formats_them():
    order = {"lines": [{"result": 0.1}], "rates": {"7": 1.5}, "steps": [2.5], "shown": 3}
    assert call(Order, order)[0].outputs == order | {"shown": "$3"}


@pytest.mark.parametrize("text", ["0.12345678901234567890", "18446744073709551617", "1e999", "NaN", "-Infinity"])
def test_a_decimal_that_no_number_holds_fails_by_name(text):
    with Host([tool(lambda: Decimal(text), name="it")]) as host:
        error = host.call("it").error
    assert error.code == "invalid-output" and f"`result`: no JSON number is exactly {Decimal(text)!r}" in error.message


def test_a_uuid_is_text():
    report, got = call(uuid.UUID, str(uuid.UUID(int=7)))
    assert (report.outputs, got) == ({"result": str(uuid.UUID(int=7))}, [uuid.UUID(int=7)])


@pytest.mark.parametrize("hint", [date, datetime, Annotated[datetime, pydantic.Field()]])
def test_no_date_is_invented(hint):
    for text in ("order 12", "2026-02-30", "03/04/2026", "2026"):
        report, got = call(hint, text)
        assert (report.error.code, got) == ("invalid-input", [])
    assert call(hint, "2026-01-02")[1] == [date(2026, 1, 2) if hint is date else datetime(2026, 1, 2)]


def test_a_tool_loads_only_the_types_that_it_uses():
    code = """
        import sys
        before = set(sys.modules)
        import planhost
        def echo(value: int) -> int: ...
        planhost.Host([echo])
        print({"asyncio", "dataclasses", "datetime", "decimal", "pathlib", "uuid"} & (set(sys.modules) - before))
    """
    assert output_of(code) == "set()\n"
