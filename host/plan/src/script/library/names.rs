//! The builtins, modules and members that a script may use.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

const BUILTINS: &str = "\
    abs all any ascii bin bool bytes callable chr classmethod complex dict divmod enumerate filter float format \
    frozenset getattr hasattr hex int isinstance issubclass iter len list map max min next object oct ord pow print \
    property range repr reversed round set setattr slice sorted staticmethod str sum super tuple type zip exit quit \
    Ellipsis NotImplemented __name__ \
    ArithmeticError AssertionError AttributeError BaseException ConnectionError Exception FileExistsError \
    FileNotFoundError IOError ImportError IndexError IsADirectoryError KeyError KeyboardInterrupt LookupError \
    MemoryError ModuleNotFoundError NameError NotADirectoryError NotImplementedError OSError OverflowError \
    PermissionError RecursionError RuntimeError StopIteration SyntaxError SystemExit TimeoutError TypeError \
    UnboundLocalError UnicodeDecodeError UnicodeEncodeError ValueError ZeroDivisionError \
    BrokenPipeError ConnectionAbortedError ConnectionRefusedError ConnectionResetError EOFError UnicodeError \
    DeprecationWarning RuntimeWarning UserWarning Warning";

/// Each module with its members.
const MODULES: &[(&str, &str)] = &[
    ("__future__", "annotations"),
    ("abc", "ABC abstractmethod"),
    (
        "asyncio",
        "BoundedSemaphore CancelledError Lock Semaphore Task TimeoutError as_completed create_task ensure_future \
         gather run sleep to_thread",
    ),
    (
        "base64",
        "a85decode a85encode b16decode b16encode b32decode b32encode b32hexdecode b32hexencode b64decode b64encode \
         b85decode b85encode decodebytes encodebytes standard_b64decode standard_b64encode urlsafe_b64decode \
         urlsafe_b64encode",
    ),
    ("binascii", "Error a2b_base64 a2b_hex b2a_base64 b2a_hex crc32 hexlify unhexlify"),
    ("bisect", "bisect bisect_left bisect_right insort insort_left insort_right"),
    (
        "calendar",
        "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY day_abbr day_name isleap leapdays month_abbr \
         month_name monthcalendar monthrange timegm weekday",
    ),
    ("collections", "Counter OrderedDict defaultdict deque namedtuple"),
    (
        "collections.abc",
        "Callable Collection Generator Hashable Iterable Iterator Mapping MutableMapping Sequence Set",
    ),
    ("contextlib", "ExitStack asynccontextmanager closing contextmanager nullcontext suppress"),
    ("copy", "copy deepcopy"),
    (
        "csv",
        "DictReader DictWriter Error QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE QUOTE_NONNUMERIC excel excel_tab reader \
         unix_dialect writer",
    ),
    (
        "dataclasses",
        "FrozenInstanceError asdict astuple dataclass field fields is_dataclass replace",
    ),
    ("datetime", "MAXYEAR MINYEAR UTC date datetime time timedelta timezone"),
    (
        "decimal",
        "Context Decimal DecimalException DivisionByZero Inexact InvalidOperation Overflow ROUND_05UP ROUND_CEILING \
         ROUND_DOWN ROUND_FLOOR ROUND_HALF_DOWN ROUND_HALF_EVEN ROUND_HALF_UP ROUND_UP Rounded getcontext \
         localcontext setcontext",
    ),
    ("enum", "Enum IntEnum StrEnum auto unique"),
    ("fnmatch", "filter fnmatch fnmatchcase"),
    ("functools", "cache cached_property cmp_to_key lru_cache partial reduce total_ordering wraps"),
    (
        "hashlib",
        "blake2b blake2s md5 new pbkdf2_hmac sha1 sha224 sha256 sha384 sha3_224 sha3_256 sha3_384 sha3_512 sha512 \
         shake_128 shake_256",
    ),
    ("heapq", "heapify heappop heappush heappushpop heapreplace merge nlargest nsmallest"),
    ("hmac", "compare_digest digest new"),
    ("html", "escape unescape"),
    ("io", "StringIO"),
    (
        "itertools",
        "accumulate batched chain combinations combinations_with_replacement compress count cycle dropwhile \
         filterfalse groupby islice pairwise permutations product repeat starmap takewhile tee zip_longest",
    ),
    ("json", "JSONDecodeError dump dumps load loads"),
    (
        "math",
        "acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh degrees dist e erf erfc exp exp2 \
         expm1 fabs factorial floor fma fmod frexp fsum gamma gcd hypot inf isclose isfinite isinf isnan isqrt lcm \
         ldexp lgamma log log10 log1p log2 modf nan nextafter perm pi pow prod radians remainder sin sinh sqrt \
         sumprod tan tanh tau trunc ulp",
    ),
    (
        "operator",
        "abs add and_ attrgetter concat contains eq floordiv ge getitem gt is_ is_not itemgetter le lt mod \
         mul ne neg not_ or_ pos pow sub truediv truth xor",
    ),
    ("os", "linesep sep"),
    ("os.path", "basename commonpath commonprefix dirname isabs join normpath sep split splitext"),
    ("pathlib", "Path PurePath PurePosixPath"),
    (
        "posixpath",
        "basename commonpath commonprefix dirname isabs join normpath sep split splitext",
    ),
    (
        "random",
        "Random betavariate choice choices expovariate gammavariate gauss getrandbits lognormvariate normalvariate \
         paretovariate randbytes randint random randrange sample seed shuffle triangular uniform vonmisesvariate \
         weibullvariate",
    ),
    (
        "re",
        "A ASCII DOTALL I IGNORECASE M MULTILINE Match NOFLAG Pattern S U UNICODE VERBOSE X compile error escape \
         findall finditer fullmatch match search split sub subn",
    ),
    (
        "statistics",
        "StatisticsError correlation covariance fmean geometric_mean harmonic_mean linear_regression mean median \
         median_high median_low mode multimode pstdev pvariance quantiles stdev variance",
    ),
    (
        "string",
        "Template ascii_letters ascii_lowercase ascii_uppercase capwords digits hexdigits octdigits printable \
         punctuation whitespace",
    ),
    ("sys", "exit float_info maxsize stderr stdout"),
    ("textwrap", "dedent fill indent shorten wrap"),
    (
        "time",
        "ctime gmtime localtime mktime monotonic monotonic_ns perf_counter perf_counter_ns sleep strftime strptime \
         time time_ns",
    ),
    ("tomllib", "TOMLDecodeError loads"),
    (
        "typing",
        "Annotated Any Awaitable Callable ClassVar Collection Counter DefaultDict Deque Dict Final FrozenSet \
         Generator Generic Hashable Iterable Iterator List Literal Mapping MutableMapping NamedTuple Never NoReturn \
         NotRequired Optional Protocol Required Self Sequence Set TYPE_CHECKING Tuple Type TypeAlias TypeVar \
         TypedDict Union cast",
    ),
    ("unicodedata", "category combining is_normalized lookup name normalize"),
    ("urllib", ""),
    (
        "urllib.parse",
        "parse_qs parse_qsl quote quote_plus unquote unquote_plus urldefrag urlencode urljoin urlparse urlsplit \
         urlunparse urlunsplit",
    ),
    ("uuid", "NAMESPACE_DNS NAMESPACE_URL UUID uuid3 uuid4 uuid5"),
];

/// The names of the supported builtins.
pub(in crate::script) fn builtins() -> impl Iterator<Item = &'static str> {
    BUILTINS.split(' ')
}

/// The dotted paths of the supported modules.
pub(in crate::script) fn modules() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|(path, _)| *path)
}

/// The supported members of a module, without the modules in it.
pub(in crate::script) fn members(module: &str) -> impl Iterator<Item = &'static str> + use<> {
    MEMBERS.get(module).copied().unwrap_or_default().split_ascii_whitespace()
}

static BUILTIN_NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| builtins().collect());
static MEMBERS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| MODULES.iter().copied().collect());

pub(super) fn is_builtin(name: &str) -> bool {
    BUILTIN_NAMES.contains(name)
}

pub(super) fn is_module(path: &str) -> bool {
    MEMBERS.contains_key(path)
}
