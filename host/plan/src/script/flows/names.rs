//! The most that each function and method of Python's library may do.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use crate::script::library::{PRELUDE, member_of};

/// The class of a value of the library, where it is not known which.
pub(super) const UNKNOWN_CLASS: &str = "<class>";
/// A decorator that changes nothing that matters here.
pub(super) const IDENTITY: &str = "<identity>";

/// What a call may give. Each depends on all that its arguments hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gives {
    /// What cannot change, and holds nothing.
    Scalar,
    /// A new tree, which shares nothing with the arguments.
    Data,
    /// Any part of the arguments, or anything made of them.
    Parts,
    DataIterator,
    Iterator,
    /// An iterator of iterators.
    Iterators,
}

/// What else it may do. Any call may use up an iterator among its arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Does {
    Nothing,
    /// It looks keys up in its arguments, and calls their methods.
    Inspect,
    /// It inspects them, and calls those that are functions.
    CallBack,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Function {
    Computes(Gives, Does),
    ChangesFirstArgument,
    Shuffles,
    Draws(Gives),
    Prints,
    Exits,
    NotFollowed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    /// Its receiver cannot change: text, a number, a date, a path, a pattern or a match.
    OfText(Gives, Does),
    /// It leaves a container as it is.
    Reads(Gives),
    Changes,
}

const METHODS: [(Method, &str); 9] = [
    (
        Method::OfText(Gives::Scalar, Does::Nothing),
        "capitalize casefold center decode encode endswith expandtabs find hex isalnum isalpha isascii isdecimal \
         isdigit isidentifier islower isnumeric isprintable isspace istitle isupper join ljust lower lstrip \
         removeprefix removesuffix replace rfind rindex rjust rstrip startswith strip swapcase title upper zfill \
         astimezone ctime date isoformat isoweekday strftime time timestamp toordinal total_seconds weekday \
         bit_count bit_length is_integer normalize quantize to_bytes as_posix is_absolute is_relative_to start end \
         expand geturl",
    ),
    (
        Method::OfText(Gives::Scalar, Does::Inspect),
        "format format_map safe_substitute substitute translate",
    ),
    (
        Method::OfText(Gives::Data, Does::Nothing),
        "partition rpartition rsplit split splitlines isocalendar timetuple as_integer_ratio as_tuple joinpath \
         relative_to with_name with_stem with_suffix findall fullmatch match search span",
    ),
    (Method::OfText(Gives::Parts, Does::Nothing), "group groupdict groups"),
    (Method::OfText(Gives::Data, Does::CallBack), "sub subn"),
    (Method::OfText(Gives::DataIterator, Does::Nothing), "finditer"),
    (
        Method::Reads(Gives::Scalar),
        "count index isdisjoint issubset issuperset total digest hexdigest getvalue read readline tell write \
         writeheader writelines writerow writerows close flush seek done acquire release locked",
    ),
    (
        Method::Reads(Gives::Parts),
        "copy difference elements get intersection items keys most_common symmetric_difference union values \
         _asdict _replace choice choices sample readlines result exception",
    ),
    (
        Method::Changes,
        "add append appendleft clear difference_update discard extend extendleft insert intersection_update \
         move_to_end pop popitem popleft remove reverse rotate setdefault shuffle sort subtract \
         symmetric_difference_update update",
    ),
];

/// `None` if it is not known, and so may do anything to its receiver.
pub(super) fn method(name: &str) -> Option<Method> {
    static BY_NAME: LazyLock<HashMap<&str, Method>> = LazyLock::new(|| {
        let names = |(method, names): &(Method, &'static str)| {
            let method = *method;
            names.split_ascii_whitespace().map(move |name| (name, method))
        };
        METHODS.iter().flat_map(names).collect()
    });
    BY_NAME.get(name).copied()
}

pub(super) fn may_change_receiver(name: &str) -> bool {
    matches!(method(name), None | Some(Method::Changes))
}

/// Whether the library may call a method of this name on what it is given.
pub(super) fn may_be_called_by_library(name: &str) -> bool {
    static CALLED: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let after_dots = PRELUDE.iter().flat_map(|file| file.split('.'));
        after_dots.filter_map(|text| Some(text.split_once('(')?.0)).collect()
    });
    !name.starts_with("__") && (method(name).is_some() || CALLED.contains(name))
}

/// What the builtin or the member of a module at `path` may do, whatever its arguments are.
pub(super) fn function(path: &str) -> Function {
    use Does::{CallBack, Inspect, Nothing};
    use Function::{ChangesFirstArgument, Computes, Draws, Exits, NotFollowed, Prints, Shuffles};
    use Gives::{Data, DataIterator, Iterator, Iterators, Parts, Scalar};

    let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
    match (module, name) {
        _ if is_exception(path) => Computes(Parts, Nothing),
        ("", "print") => Prints,
        ("", "exit" | "quit") | ("sys", "exit") => Exits,
        ("", "str" | "repr" | "ascii" | "bool" | "len" | "any" | "all" | "hash" | "callable") => {
            Computes(Scalar, Nothing)
        }
        ("", "isinstance" | "issubclass" | "hasattr" | "object" | "range" | "chr" | "ord") => {
            Computes(Scalar, Nothing)
        }
        ("", "int" | "float" | "complex" | "bytes" | "bin" | "hex" | "oct") => {
            Computes(Scalar, Inspect)
        }
        ("", "abs" | "round" | "pow" | "format") => Computes(Scalar, Inspect),
        ("", "list" | "tuple" | "set" | "frozenset" | "next") => Computes(Parts, Nothing),
        ("", "dict" | "sum" | "divmod") | ("math", "prod" | "frexp" | "modf") => {
            Computes(Parts, Inspect)
        }
        ("", "sorted" | "min" | "max") => Computes(Parts, CallBack),
        ("", "iter" | "map" | "filter" | "zip" | "enumerate" | "reversed") => {
            Computes(Iterator, CallBack)
        }
        ("heapq", "heapify" | "heappop" | "heappush" | "heappushpop" | "heapreplace")
        | ("bisect", "insort" | "insort_left" | "insort_right") => ChangesFirstArgument,
        ("random", "shuffle") => Shuffles,
        ("random", "Random") => Draws(Iterator),
        ("random", _) | ("uuid", "uuid4") => Draws(Parts),
        ("decimal", "Context" | "getcontext" | "localcontext" | "setcontext") => NotFollowed,
        ("json", "dump" | "dumps") => Computes(Scalar, CallBack),
        ("json" | "tomllib", _) | ("re", "sub" | "subn") => Computes(Data, CallBack),
        ("re", "finditer") | ("csv", "reader" | "DictReader") => Computes(DataIterator, Inspect),
        ("math", _) => Computes(Scalar, Inspect),
        ("re" | "datetime" | "time" | "decimal" | "calendar" | "pathlib" | "uuid", _)
        | ("base64" | "binascii" | "unicodedata", _) => Computes(Data, Inspect),
        ("itertools", "groupby" | "tee") => Computes(Iterators, CallBack),
        ("csv" | "io" | "hashlib", _) => Computes(Iterator, Inspect),
        ("itertools" | "hmac", _) | ("heapq", "merge") => Computes(Iterator, CallBack),
        ("collections", "defaultdict") | ("operator", "attrgetter" | "itemgetter") => NotFollowed,
        ("asyncio", "Semaphore" | "BoundedSemaphore" | "Lock" | "sleep") | ("typing", _) => {
            Computes(Parts, Nothing)
        }
        ("string" | "html" | "os" | "os.path" | "posixpath" | "urllib.parse" | "fnmatch", _)
        | ("statistics" | "operator" | "collections" | "enum" | "sys", _) => {
            Computes(Parts, Inspect)
        }
        ("textwrap" | "heapq" | "bisect", _) | ("functools", "reduce") => Computes(Parts, CallBack),
        ("dataclasses", "asdict" | "astuple" | "fields" | "is_dataclass") => {
            Computes(Parts, CallBack)
        }

        _ => NotFollowed,
    }
}

/// Whether it gives something new, and has no effect on its arguments.
pub(super) fn only_computes(path: &str) -> bool {
    let member = member_of(path);
    matches!(
        function(member),
        Function::Computes(Gives::Scalar | Gives::Data, Does::Nothing | Does::Inspect)
    ) && (member == path || !member.starts_with("calendar."))
}

/// Whether it is text, a number or the like.
pub(super) fn is_constant(path: &str) -> bool {
    match path.rsplit_once('.').unwrap_or(("", path)) {
        (_, "ABC" | "UUID") | ("string", "Template" | "capwords") => false,
        ("string", _) | ("math", "e" | "inf" | "nan" | "pi" | "tau") => true,
        (_, "sep" | "linesep" | "maxsize" | "Ellipsis" | "NotImplemented" | "__name__") => true,
        (_, name) => !name.contains(char::is_lowercase),
    }
}

/// Whether it goes through all of its first argument before it does anything else.
pub(super) fn uses_up_at_once(path: &str) -> bool {
    matches!(path, "list" | "tuple" | "set" | "frozenset" | "dict" | "sorted" | "sum")
        || matches!(path, "min" | "max" | "collections.Counter")
}

pub(super) fn is_exception(path: &str) -> bool {
    ["Error", "Exception", "Warning", "re.error"].iter().any(|ending| path.ends_with(ending))
        || matches!(path, "StopIteration" | "SystemExit" | "KeyboardInterrupt")
        || path.strip_prefix("decimal.").is_some_and(|name| {
            matches!(
                name,
                "InvalidOperation" | "DivisionByZero" | "Inexact" | "Overflow" | "Rounded"
            )
        })
}

/// The special methods that run only where the analysis looks for them.
pub(super) fn is_called_openly(name: &str) -> bool {
    matches!(name, "__init__" | "__post_init__" | "__call__")
        || matches!(name, "__enter__" | "__exit__" | "__aenter__" | "__aexit__")
}

/// Whether an attribute of this name may reach into Python or the prelude.
pub(super) fn is_hidden(name: &str) -> bool {
    name.starts_with("_ph_")
        || name.starts_with('_') && name[1..].trim_start_matches('_').contains("__")
}
