"""Common libraries, each used as its own manual shows."""

from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import jsonschema
import markdown
import yaml
from bs4 import BeautifulSoup
from dateutil import parser, rrule, tz
from jinja2 import Environment, FileSystemLoader, select_autoescape

from planhost import Failure, Plugin

plugin = Plugin("named", version="0.1.0", description="Uses common libraries.")
templates = Environment(loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=select_autoescape())


@plugin.action("pure")
def render(text: str, extensions: list[str]) -> str:
    return markdown.markdown(text, extensions=extensions)


@plugin.action("pure")
def weekly(start: str, zone: str) -> list[str]:
    local = tz.gettz(zone)
    if local is None:
        raise Failure("unknown-zone", f"there is no zone called {zone}")
    return [day.isoformat() for day in rrule.rrule(rrule.WEEKLY, parser.parse(start).replace(tzinfo=local), count=2)]


@plugin.action("pure")
def convert(moment: datetime, zone: str) -> str:
    try:
        return moment.astimezone(ZoneInfo(zone)).strftime("%Y-%m-%d %H:%M %Z")
    except ZoneInfoNotFoundError:
        raise Failure("unknown-zone", f"there is no zone called {zone}") from None


@plugin.action("pure")
def page(items: list[str]) -> str:
    return templates.get_template("list.html").render(items=items)


@plugin.action("pure")
def links(html: str, encoding: str) -> dict[str, str]:
    soup = BeautifulSoup(html.encode(encoding), "html.parser")
    return {link.get_text(): str(link["href"]) for link in soup.select("ul > li a[href^=http]")}


@plugin.action("pure")
def flatten(text: str) -> str:
    return yaml.safe_dump(yaml.safe_load(text)["production"], allow_unicode=True)


@plugin.action("pure")
def validate(schema: dict[str, Any], value: Any) -> list[str]:
    jsonschema.Draft202012Validator.check_schema(schema)
    return sorted(error.message for error in jsonschema.Draft202012Validator(schema).iter_errors(value))


@plugin.action("pure")
def version(package: str) -> str:
    return metadata.version(package)
