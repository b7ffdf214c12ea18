"""Ten more libraries, each used as its own manual shows."""

from datetime import date, datetime
from io import BytesIO, StringIO

import networkx
import openpyxl
import pygments
import pypdf
import pytz
import sqlparse
from babel.dates import format_date
from babel.numbers import format_currency
from docutils.core import publish_parts
from pygments.formatters import get_formatter_by_name
from pygments.lexers import get_lexer_by_name
from rich.console import Console
from rich.table import Table
from slugify import slugify

from planhost import Plugin

plugin = Plugin("popular", version="0.1.0", description="Uses more libraries.")


@plugin.action("pure")
def localize(day: date, euros: float, locale: str) -> list[str]:
    return [format_date(day, "full", locale=locale), format_currency(euros, "EUR", locale=locale)]


@plugin.action("pure")
def rst(text: str) -> str:
    return str(publish_parts(text, writer="html5")["fragment"])


@plugin.action("pure")
def route(roads: list[tuple[str, str, int]], start: str, end: str) -> list[str]:
    graph = networkx.Graph()
    graph.add_weighted_edges_from(roads)
    return list(networkx.shortest_path(graph, start, end, weight="weight"))


@plugin.action("pure")
def spreadsheet(rows: list[tuple[str, int]]) -> list[tuple[str, int]]:
    book, file = openpyxl.Workbook(), BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return list(openpyxl.load_workbook(file).active.values)


@plugin.action("pure")
def highlight(code: str, language: str) -> str:
    return str(pygments.highlight(code, get_lexer_by_name(language), get_formatter_by_name("html", nowrap=True)))


@plugin.action("pure")
def pdf(title: str, pages: int) -> str:
    writer, file = pypdf.PdfWriter(), BytesIO()
    for _ in range(pages):
        writer.add_blank_page(100, 100)
    writer.add_metadata({"/Title": title})
    writer.write(file)
    reader = pypdf.PdfReader(file)
    return f"{reader.metadata.title}: {len(reader.pages)}"


@plugin.action("pure")
def slug(text: str) -> str:
    return slugify(text)


@plugin.action("pure")
def local_time(moment: datetime, zone: str) -> str:
    return pytz.timezone(zone).localize(moment).isoformat()


@plugin.action("pure")
def table(rows: list[tuple[str, str]]) -> str:
    grid, text = Table("name", "note"), StringIO()
    for row in rows:
        grid.add_row(*row)
    Console(file=text, width=40).print(grid)
    return text.getvalue()


@plugin.action("pure")
def sql(query: str) -> str:
    return sqlparse.format(query, reindent=True, keyword_case="upper")
