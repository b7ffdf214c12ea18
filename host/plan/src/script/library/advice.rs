//! What to write in place of the parts of CPython's library that a script lacks.

/// Names, separated by spaces, and the advice for them.
type Table = &'static [(&'static str, &'static str)];

const FILES: &str =
    "files are reached through actions: use `fs.read_text`, `fs.write_text` or `fs.list`";
const NETWORK: &str =
    "the network is reached through actions: use `http.get`, `http.get_json` or `http.post`";
const PARAMETER: &str = "take the value as a parameter of `main`";

const BUILTINS: Table = &[
    ("open", FILES),
    ("eval exec compile __import__", "write the code out, or read data with `json.loads`"),
    ("input", PARAMETER),
    ("globals locals vars dir", "keep the values in a dict"),
    ("delattr", "set the attribute to `None`"),
    (
        "hash id",
        "its result differs from run to run: compare with `==` or `is`, or use `hashlib.sha256`",
    ),
    ("bytearray memoryview", "use `bytes`, or a list of integers"),
    ("aiter anext", "use `iter` and `next`"),
    ("breakpoint help", "use `print`"),
    ("__file__", PARAMETER),
    (
        "BaseExceptionGroup BlockingIOError BrokenPipeError BufferError ChildProcessError ConnectionAbortedError \
         ConnectionRefusedError ConnectionResetError DeprecationWarning EOFError EnvironmentError ExceptionGroup \
         FloatingPointError GeneratorExit InterruptedError RuntimeWarning StopAsyncIteration SystemError \
         UnicodeError UserWarning Warning",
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
    ("csv.Sniffer", "give the `delimiter`"),
    ("functools.cached_property", "use `property`"),
    ("functools.total_ordering", "sort with `key=`"),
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
        "abc array cmath codecs colorsys difflib email graphlib ipaddress locale mimetypes numbers platform shlex \
         struct weakref zlib",
        "write the part that you need as a function",
    ),
];

fn find(table: Table, name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| names.split(' ').any(|it| it == name)).map(|(_, advice)| *advice)
}

pub(super) fn for_builtin(name: &str) -> Option<&'static str> {
    find(BUILTINS, name)
}

pub(super) fn for_path(path: &str) -> Option<&'static str> {
    find(PATHS, path)
}

pub(super) fn for_module(path: &str) -> Option<&'static str> {
    find(MODULES, path)
}
