"""Writes a JSON list of random scripts, for `generate.py SEED COUNT`.

A script evaluates many random expressions, and gives the `repr` of each or the name of its exception. The
expressions come from a grammar by type, and avoid what differs between versions of CPython.
"""

import json
import random
import re
import sys

HEADER = """\
import base64, bisect, calendar, csv, fnmatch, functools, heapq, hmac, html, io, itertools, json, math, operator
import os.path, re, statistics, string, textwrap, time, urllib.parse, uuid
from collections import Counter, deque
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
def attempt(compute):
    try:
        return repr(compute())
    except re.error:
        return "re.error"
    except ValueError:
        return "ValueError"
    except Exception as error:
        return type(error).__name__
def shown(match):
    return match and (match.span(), match.groups(), match.lastindex)
def heap(values):
    heapq.heapify(values)
    heapq.heappush(values, 3)
    return [heapq.heappop(values), heapq.heappushpop(values, 5), values]
def table(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()
def loaded(text):
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        return error.msg, error.pos
def tally(values, limit):
    totals = {}
    for index, value in enumerate(values):
        if value > limit:
            continue
        try:
            totals[index % 3] = totals.get(index % 3, 0) + limit // value
        except ZeroDivisionError:
            break
        finally:
            totals["seen"] = index
    return totals
def running(values):
    total = 0
    for value in values:
        total += value
        yield total
"""

# `<name>` stands for a random expression of that rule, and ` | ` separates the alternatives.
GRAMMAR = {
    "int": """(<int> + <int>) | (<int> * <int>) | (<int> // <int>) | (<int> % <int>) | (<int> & <int>) | (<small> ** 25)
        | len(<str>) | sum(<ints>) | max(<ints>, default=<int>) | round(<float>) | int(<float>) | round(<int>, <small>)
        | <str>.find(<str>) | <str>.count(<str>) | <ints>[<small>] | (<int>).bit_length() | math.ceil(<float>)
        | (<int> if <bool> else <int>) | next((x for x in <ints> if x > <small>), <int>) | <date>.toordinal()
        | bisect.bisect(sorted(<ints>), <int>) | functools.reduce(operator.sub, <ints>, 0) | <span>.days
        | sum(x * <small> for x in <ints> if x % 2) | int.from_bytes(<str>.encode(), "little", signed=<bool>)""",
    "float": """(<float> + <float>) | (<float> * <int>) | (<int> / <int>) | (<float> % <float>) | (<float> // <float>)
        | round(<float>, <small>) | round(<float>, 2) | math.sqrt(abs(<float>)) | math.fsum(<floats>)
        | (<span> % timedelta(9999)).total_seconds()
        | <moment>.timestamp() | statistics.fmean(<floats>) | statistics.mean(<floats>)
        | statistics.stdev(<floats>) | statistics.pvariance(<floats>) | statistics.median(<floats>) | float(<money>)""",
    "bool": """(<int> < <float>) | (<str> <= <str>) | (<ints> < <ints>) | (<str> in <str>) | (not <ints>)
        | <str>.isalpha()
        | <str>.istitle() | any(x > <int> for x in <ints>) | all(<strs>) | (<bool> and <bool>) | (<float>).is_integer()
        | (<moment> < <moment>) | fnmatch.fnmatch(<subject>, <glob>) | (set(<ints>) <= set(<ints>))""",
    "str": """(<str> + <str>) | <str>[<small>:<small>] | <str>[::-1] | <str>.title() | <str>.upper()
        | <str>.strip(<str>)
        | <str>.replace(<str>, <str>) | <str>.center(<small> + 9, "*") | <str>.join(<strs>) | str(<float>) | repr(<str>)
        | format(<float>, <float_spec>) | format(<int>, <int_spec>) | ("%8.3f/%s" % (<float>, <ints>)) | ascii(<str>)
        | json.dumps(<json>, sort_keys=<bool>, ensure_ascii=<bool>)
        | json.dumps([<json>, <date>], indent=1, default=str)
        | html.escape(<str>) | html.unescape(<markup>) | urllib.parse.quote_plus(<str>) | urllib.parse.unquote(<url>)
        | string.capwords(<str>) | <str>.translate(str.maketrans("ab", "xy", " ")) | <moment>.isoformat() | str(<span>)
        | <moment>.strftime(<date_format>) | base64.b64encode(<str>.encode()).decode() | table([<strs>, <ints>])
        | <str>.encode("latin-1", "replace").decode("cp1252", "replace") | os.path.normpath(<path>) | str(<money>)""",
    "ints": """sorted(<ints>, key=lambda x: x % 3, reverse=<bool>) | [x + <int> for x in <ints> if x != <small>]
        | (<ints> + <ints>) | <ints>[<small>:] | list(range(<small>, <small> * 3)) | list(map(len, <strs>))
        | list(running(<ints>)) | list(itertools.islice(running(<ints>), 3)) | list(deque(<ints>, 3))
        | heapq.nlargest(<small>, <ints>, key=abs) | list(heapq.merge(sorted(<ints>), sorted(<ints>)))
        | sorted(set(<ints>).intersection(<ints>, <ints>)) | list(filter(None, <ints>))
        | statistics.multimode(<ints>)""",
    "floats": """[<float>, <float>, <float>] | [x / 7 for x in <ints>]
        | statistics.quantiles(<floats> + [1.5, 2.5], n=5)""",
    "strs": """<str>.split() | <str>.rsplit(<str>, <small>) | <str>.splitlines() | sorted(<strs>, key=str.lower)
        | list(<str>.partition(<str>)) | [<str>, <str>] | list(dict.fromkeys(<strs>))""",
    "json": """<int> | <float> | <str> | <bool> | None | [<json>, <json>] | {<str>: <json>, "k": <json>}
        | dict(zip(<strs>, <ints>)) | {k: len(list(g)) for k, g in itertools.groupby(<strs>)} | dict(Counter(<str>))""",
    "money": """Decimal(str(round(<float>, 2))) | (<money> * <small>) | (<money> + <money>) | round(<money>, 1)""",
    "span": """timedelta(hours=<float>, days=<small>) | (<span> * <float>) | (<span> / 2.5) | (<span> // 7)
        | (<moment> - <moment>) | (<date> - <date>)""",
    "date": "<moment>.date() | (<date> + timedelta(<small> * 40)) | date.fromisocalendar(*<date>.isocalendar())",
    "moment": """(<moment> + timedelta(minutes=<small> * 999)) | datetime.fromtimestamp(<float> % 4e9, UTC)
        | <moment>.astimezone(timezone(timedelta(minutes=<small> * 90)))
        | datetime.fromisoformat(<moment>.isoformat())""",
    "case": """<int> | <float> | <bool> | <str> | <ints> | <strs> | <json> | <span> | <moment> | <money>
        | re.findall(<regex>, <subject>, <flags>) | re.split(<regex>, <subject>, flags=<flags>)
        | re.sub(<regex>, <template>, <subject>, count=<count>) | re.subn(<regex>, lambda m: m[0].upper(), <subject>)
        | shown(re.search(<regex>, <subject>, <flags>)) | shown(re.fullmatch(<regex>, <subject>))
        | shown(re.compile(<regex>).match(<subject>, <count>)) | re.compile(<regex>).findall(<subject>, <count>, 9)
        | textwrap.wrap(<prose>, <count> + 6, break_long_words=False) | textwrap.shorten(<prose>, <count> * 4 + 9)
        | textwrap.fill(<prose>, 12, max_lines=2, subsequent_indent=" ", break_long_words=False)
        | textwrap.wrap("".join(<prose>.split()), 7) | textwrap.dedent(<lines>)
        | urllib.parse.urlparse(<url>) | urllib.parse.urljoin("http://h.example/a/b?q", <path>)
        | urllib.parse.parse_qs(<url>, <bool>) | urllib.parse.urlencode({<str>: <ints>}, <bool>)
        | [(u.hostname, u.port, u.username, u.geturl()) for u in [urllib.parse.urlsplit(<url>)]]
        | (lambda f: datetime.strptime(<moment>.strftime(f), f))(<date_format>) | datetime.fromisoformat(<iso>)
        | tuple(<date>.isocalendar()) | tuple(time.gmtime(<int> % 4000000000))
        | calendar.monthcalendar(2024, <count> + 1)
        | list(csv.reader(io.StringIO(table([<strs>, <strs>])))) | io.StringIO(<lines>).readlines() | loaded(<text>)
        | heap(<ints>) | tally(<ints>, <int>) | Counter(<strs>).most_common(2) | list(set([*<ints>, *<ints>, <small>]))
        | statistics.mean(<ints>) | statistics.pstdev(<ints>) | statistics.variance(<ints>)
        | hmac.new(<str>.encode() * 9, b"m", "sha1").hexdigest() | uuid.uuid5(uuid.NAMESPACE_DNS, <str>)
        | string.Template(<dollars>).safe_substitute(a=1) | (<int>).to_bytes(4, signed=<bool>)""",
}

# Literal texts, each made of up to so many of these parts.
TEXTS = {
    "str": (5, ["a", "b", "B", " ", "  ", "é", "ß", "🎉", ",", "\n", '"', "'", "1", "-", "<", "&", "%", "\\"]),
    "subject": (9, ["a", "a", "b", "B", "1", " ", "\n", "é", "-", "_", "²", "."]),
    "prose": (14, ["a", "word", "well-known", "x-y-z", "unbreakable", " ", " ", " ", "  ", "--", "-", ",", "\t", "12"]),
    "lines": (10, ["  ", " ", "\t", "a", "\n", "\n"]),
    "markup": (
        5,
        ["&amp;", "&lt", "&notit;", "&#65;", "&#x80;", "&#0;", "&eacute;", "&", ";", "a", "&x;", "&NotLess;"],
    ),
    "path": (6, ["a", "b", "/", "/", "../", "./", "c.d", "x/"]),
    "glob": (4, ["*", "*", "?", "a", "b", "[ab]", "[!a]", "[a-c]", "[", "]", "."]),
    "template": (3, ["-", r"\g<0>", r"\1", r"\n", r"\\", "$1", r"\."]),
    "dollars": (5, ["$a", "${a}", "$$", "$", "$b", " ", "x", "{"]),
    "text": (3, ["[1", "]", '{"a":', "}", "tru", "null", "01", "-", "1.", "2e", '"a\nb"', '"s"', " ", "x"]),
}


def regex(rng, depth=0):
    """A pattern in which no repeated group can match nothing: engines differ in what such a group captures."""
    parts = []
    for _ in range(rng.randint(1, 3)):
        repeat = rng.choice(["", "", "", "*", "+", "?", "{2}", "{,2}", "*?", "+?", "{1,40}"])
        atom = rng.choice(["a", "b", ".", r"\w", r"\W", r"\d", r"\s", "[a-b]", r"[^\s1]", r"[\w.-]", "é", r"\n", "-"])
        kind = rng.random()
        if kind < 0.2:
            parts.append(rng.choice(["^", "$", r"\b", r"\Z", r"\A", "(?=a)", "(?<!a)", r"(?<=\w)", "(?!b)"]))
        elif kind < 0.4 and depth < 2:
            inside = regex(rng, depth + 1)
            opening = rng.choice(["(", "(", "(?:", "(?i:"])
            parts.append(f"{opening}{atom}(?:{inside})){repeat[:1].strip('{')}" if repeat else f"{opening}{inside})")
        else:
            parts.append(atom + repeat)
    return "".join(parts) + ("|" + regex(rng, depth + 1) if depth < 2 and rng.random() < 0.2 else "")


def literal(rng, rule):
    def one_of(*choices):
        return "".join(rng.choice(choice.split("|")) for choice in choices)

    if rule in TEXTS:
        most, parts = TEXTS[rule]
        return repr("".join(rng.choices(parts, k=rng.randint(0, most))))
    day = f"{rng.randint(1970, 2060)}, {rng.randint(1, 12)}, {rng.randint(1, 28)}"
    makers = {
        "small": lambda: f"({rng.randint(-3, 6)})",
        "count": lambda: str(rng.randint(0, 4)),
        "int": lambda: f"({rng.randint(-(10 ** rng.randint(0, 4)), 10 ** rng.choice([1, 2, 3, 9, 19]))})",
        "float": lambda: f"({round(rng.uniform(-1, 3) * 10 ** rng.randint(-2, 4), rng.randint(1, 5))})",
        "bool": lambda: one_of("True|False"),
        "ints": lambda: str([rng.randint(-9, 40) for _ in range(rng.randint(0, 8))]),
        "floats": lambda: str([round(rng.uniform(-5, 90), 2) for _ in range(rng.randint(1, 7))]),
        "strs": lambda: "[" + ", ".join(literal(rng, "str") for _ in range(rng.randint(0, 4))) + "]",
        "json": lambda: literal(rng, rng.choice(["int", "str", "floats"])),
        "money": lambda: f'Decimal("{rng.uniform(-9, 999):.2f}")',
        "span": lambda: f"timedelta(seconds={rng.randint(-9999, 999999)})",
        "date": lambda: f"date({day})",
        "moment": lambda: f"datetime({day}, {rng.randint(0, 23)}, 7, 9, {one_of('0|1200')}, UTC)",
        "regex": lambda: repr(regex(rng)),
        "flags": lambda: one_of("0|0|re.I|re.M|re.S|re.A|re.X"),
        "float_spec": lambda: repr(one_of("|>|*^|0", "|12", "|,", "|.0|.2|.6", "f|e|g|%|")),
        "int_spec": lambda: repr(one_of("|<|+", "|8|08", "d|,|_|x|b|.1f")),
        "date_format": lambda: repr(
            one_of(
                "%Y-%m-%d|%d %b %y|%A, %B %d %Y|%Y %j|%G %V %u|%Y %U %w|%Y %W %a|%Y%m", "| %H:%M| %I %p|T%X.%f", "|%z"
            )
        ),
        "iso": lambda: repr(
            one_of("2024-02-29|20231231|2023-02-29|2024-W09-4", "T| ", "07|07:08|07:08:09|070809.5|23:59:59.1234567")
            + one_of("||Z|+05:30|-0800|+01|z")
        ),
        "url": lambda: repr(
            one_of("http://|HTTPS://|//|", "h.example|U:p@H.example:80|[::1]:8|h.example:x", "|/|/a;p/b;q|/%C3%A9%zz")
            + one_of("|?a=1&b=&a=x+y|?c", "|#f")
        ),
    }
    return makers[rule]()


def expression(rng, rule, depth):
    if rule not in GRAMMAR or (rule != "case" and (depth > 3 or rng.random() < 0.18 * depth - 0.1)):
        return literal(rng, rule)
    shape = rng.choice(re.split(r"\s+\| ", GRAMMAR[rule]))
    return re.sub(r"<(\w+)>", lambda hole: expression(rng, hole[1], depth + 1), shape)


def script(rng):
    cases = "".join(f"    attempt(lambda: {expression(rng, 'case', 0)}),\n" for _ in range(50))
    return f"{HEADER}[\n{cases}]\n"


source = random.Random(int(sys.argv[1]))
json.dump([script(source) for _ in range(int(sys.argv[2]))], sys.stdout)
