//! What to write in place of the parts of CPython's library that a script lacks.

use std::sync::LazyLock;

use foldhash::HashMap;

/// Names, separated by spaces, and the advice for them.
type Table = &'static [(&'static str, &'static str)];

pub(super) const FILES: &str =
    "files are reached through actions: use `fs.read_text`, `fs.write_text` or `fs.list`";
const NETWORK: &str = "the network is reached through actions: use `http.get`, `http.get_json` or \
    `http.request(method=\"POST\", …)`";
const PARAMETER: &str = "take the value as a parameter of `main`";

const BUILTINS: Table = &[
    ("open", FILES),
    ("eval exec compile __import__", "write the code out, or read data with `json.loads`"),
    ("input", PARAMETER),
    ("globals locals vars dir", "keep the values in a dict"),
    ("delattr", "set the attribute to `None`"),
    ("id", "compare with `is`"),
    ("bytearray memoryview", "use `bytes`, or a list of integers"),
    ("aiter anext", "use `iter` and `next`"),
    ("breakpoint help", "use `print`"),
    ("__file__", PARAMETER),
    (
        "BaseExceptionGroup BlockingIOError BufferError ChildProcessError EnvironmentError ExceptionGroup \
         FloatingPointError GeneratorExit InterruptedError StopAsyncIteration SystemError",
        "a failed call raises `ActionError`; for your own errors use `ValueError` or `RuntimeError`",
    ),
];

const PATHS: Table = &[
    ("os.environ os.getenv os.putenv sys.argv sys.stdin", PARAMETER),
    ("urllib.request urllib.error http.client", NETWORK),
    ("os.system os.popen", "a script starts no programs: call an action"),
    ("html.parser", "use the `html` actions, or `re`"),
    ("io.BytesIO", "use `bytes`"),
    ("collections.ChainMap", "merge the dicts: `{**defaults, **overrides}`"),
    ("csv.Sniffer", "give the `delimiter`, or use the action `csv.parse`, which finds it"),
    ("asyncio.wait_for asyncio.timeout", "pass `_timeout_ms=` to the call"),
    ("operator.methodcaller", "use a `lambda`"),
    ("types.SimpleNamespace", "use a dict or a dataclass"),
    ("decimal.Decimal.from_float decimal.Decimal.from_number", "use `Decimal(number)`"),
    (
        "sys.stdout.buffer sys.stdout.encoding sys.stdout.reconfigure sys.stderr.buffer sys.stderr.reconfigure",
        "use `print`",
    ),
    ("json.JSONEncoder json.JSONDecoder", "use `json.dumps(value, default=…)` and `json.loads`"),
];

/// For a module that is not supported, or for all that a supported one lacks.
const MODULES: Table = &[
    ("requests httpx aiohttp urllib3 socket ssl smtplib ftplib", NETWORK),
    ("os os.path posixpath shutil glob tempfile fileinput sqlite3 zipfile tarfile gzip", FILES),
    ("subprocess multiprocessing signal ctypes", "a script starts no programs: call an action"),
    ("threading concurrent queue", "use a comprehension: calls in it that only read overlap"),
    ("asyncio", "use `asyncio.gather`, or a comprehension: calls in it that only read overlap"),
    ("pandas numpy scipy polars", "use lists of dicts, with `csv`, `collections` and `statistics`"),
    ("zoneinfo pytz", "there is no database of time zones: use `timezone(timedelta(hours=…))`"),
    ("dateutil", "use `datetime.fromisoformat`, `datetime.strptime` and `timedelta`"),
    ("bs4 lxml xml", "use the `html` actions, or `re`"),
    ("yaml pickle configparser ast", "use `json.loads` or `tomllib.loads`"),
    ("logging warnings traceback pprint", "use `print`"),
    ("argparse getpass dotenv", PARAMETER),
    ("fractions", "use `decimal.Decimal`"),
    ("secrets", "use `uuid.uuid4` or `random`"),
    ("pydantic attrs", "use dicts or `dataclasses`"),
    ("importlib inspect builtins types gc", "name what you use directly"),
    (
        "array cmath codecs colorsys difflib email graphlib ipaddress locale mimetypes numbers platform shlex \
         struct weakref zlib",
        "write the part that you need as a function",
    ),
];

type Index = LazyLock<HashMap<&'static str, &'static str>>;

fn index(table: Table) -> HashMap<&'static str, &'static str> {
    table.iter().flat_map(|(names, advice)| names.split(' ').map(|name| (name, *advice))).collect()
}

pub(super) fn for_builtin(name: &str) -> Option<&'static str> {
    static INDEX: Index = LazyLock::new(|| index(BUILTINS));
    INDEX.get(name).copied()
}

pub(super) fn for_path(path: &str) -> Option<&'static str> {
    static INDEX: Index = LazyLock::new(|| index(PATHS));
    INDEX.get(path).copied()
}

pub(super) fn for_module(path: &str) -> Option<&'static str> {
    static INDEX: Index = LazyLock::new(|| index(MODULES));
    INDEX.get(path).copied()
}
