//! What can be told about an expression from how it is written.

use std::sync::LazyLock;

use foldhash::HashSet;
use ruff_python_ast::{Decorator, Expr, ExprCall, StmtRaise};

use crate::script::analysis::{Analysis, Meaning};

/// The exceptions that Monty can raise by name, and whose text is their argument's.
const NATIVE_EXCEPTIONS: &str = "Exception ValueError RuntimeError TypeError AssertionError \
    NotImplementedError LookupError IndexError TimeoutError PermissionError FileNotFoundError";

/// Functions that take all items of their first argument at once.
const CONSUMERS: &str = "list tuple set frozenset dict sum min max sorted bytes \
    collections.Counter collections.OrderedDict collections.deque csv.DictReader csv.reader math.fsum \
    math.prod itertools.combinations itertools.permutations itertools.product";

const CONSUMING_METHODS: &str = "join extend extendleft update subtract union intersection difference \
    symmetric_difference difference_update intersection_update issubset issuperset isdisjoint fromkeys \
    writerow writerows writelines";

/// The methods of builtin and library types that a script may use as values.
const NATIVE_METHODS: &str = "append appendleft extend extendleft insert remove pop popleft popitem clear sort \
    reverse rotate add discard update subtract setdefault move_to_end difference_update intersection_update \
    symmetric_difference_update write writerow writerows writeheader __getitem__ __contains__";

/// The other such methods, which leave their receiver as it is.
pub(super) const UNCHANGING_METHODS: &str = "get items keys values copy count index join split rsplit \
    splitlines strip lstrip rstrip lower upper title capitalize casefold swapcase replace format startswith \
    endswith find rfind partition rpartition removeprefix removesuffix zfill ljust rjust center encode decode \
    isdigit isalpha isalnum isspace islower isupper isnumeric isdecimal istitle isascii isidentifier union \
    intersection difference symmetric_difference issubset issuperset isdisjoint group groups groupdict match \
    search fullmatch findall sub isoformat strftime date timestamp weekday isoweekday toordinal total_seconds \
    astimezone hexdigest digest hex quantize most_common is_integer bit_length _asdict _replace";

pub(super) fn is_native_method(name: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        [NATIVE_METHODS, UNCHANGING_METHODS]
            .into_iter()
            .flat_map(str::split_ascii_whitespace)
            .collect()
    });
    ALL.contains(name)
}

/// Whether `word` is one of the words of `list`.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|it| it == word)
}

/// The name of the builtin, or the path in the library, that `expr` means.
pub(super) fn path<'a>(analysis: &'a Analysis<'_>, expr: &Expr) -> Option<&'a str> {
    match analysis.meaning(expr)? {
        Meaning::Builtin(name) => Some(name),
        Meaning::Library(path) => Some(path),
        Meaning::Variable(_) => None,
    }
}

/// If `expr` calls a builtin or a part of the library, its path and the call.
pub(super) fn library_call<'a, 'e>(
    analysis: &'a Analysis<'_>,
    expr: &'e Expr,
) -> Option<(&'a str, &'e ExprCall)> {
    let call = expr.as_call_expr()?;
    Some((path(analysis, &call.func)?, call))
}

/// The path of a decorator, with or without arguments.
pub(super) fn decorator_path<'a>(analysis: &'a Analysis<'_>, expr: &Expr) -> Option<&'a str> {
    path(analysis, expr.as_call_expr().map_or(expr, |call| &call.func))
}

pub(super) fn is_setter(decorator: &Decorator) -> bool {
    decorator.expression.as_attribute_expr().is_some_and(|it| it.attr.as_str() == "setter")
}

pub(super) fn is_exception(path: &str) -> bool {
    let name = path.rsplit('.').next().unwrap_or(path);
    ["Error", "Exception", "Warning"].iter().any(|ending| name.ends_with(ending))
        || matches!(path, "StopIteration" | "KeyboardInterrupt" | "SystemExit" | "re.error")
        || matches!(
            path.strip_prefix("decimal."),
            Some("InvalidOperation" | "DivisionByZero" | "Inexact" | "Overflow" | "Rounded")
        )
}

/// The class and argument of a `raise` that needs no prelude, provided that nothing catches it.
pub(super) fn native_raise<'a, 'e>(
    analysis: &'a Analysis<'_>,
    raise: &'e StmtRaise,
) -> Option<(&'a str, Option<&'e Expr>)> {
    let exception = raise.exc.as_deref().filter(|_| raise.cause.is_none())?;
    let (name, argument) = match library_call(analysis, exception) {
        Some((name, call)) => match (&*call.arguments.args, call.arguments.keywords.is_empty()) {
            ([argument], true) if !argument.is_starred_expr() => (name, Some(argument)),
            _ => return None,
        },
        None => (path(analysis, exception)?, None),
    };
    is_among(name, NATIVE_EXCEPTIONS).then_some((name, argument))
}

/// The index of the argument whose items `call` takes all at once.
pub(super) fn consumed_argument(analysis: &Analysis<'_>, call: &ExprCall) -> Option<usize> {
    let count = call.arguments.args.len();
    let index = match path(analysis, &call.func) {
        _ if count == 0 => return None,
        Some("min" | "max") if count > 1 => return None,
        Some("heapq.nlargest" | "heapq.nsmallest" | "functools.reduce") => 1,
        Some(path) if path.starts_with("statistics.") || is_among(path, CONSUMERS) => 0,
        Some("os.path.join") => return None,
        _ if is_among(&call.func.as_attribute_expr()?.attr, CONSUMING_METHODS) => 0,
        _ => return None,
    };
    (index < count).then_some(index)
}

/// Whether `expr` makes an iterator, which can be consumed only once.
pub(super) fn is_lazy(analysis: &Analysis<'_>, expr: &Expr) -> bool {
    expr.is_generator_expr()
        || library_call(analysis, expr).is_some_and(|(path, _)| {
            matches!(path, "map" | "filter" | "zip" | "enumerate" | "reversed" | "iter")
                || matches!(path, "re.finditer" | "csv.reader" | "csv.DictReader")
                || path.starts_with("itertools.")
        })
}

/// Whether `expr` gives a constant or a new container, which nothing else refers to.
pub(super) fn is_fresh(analysis: &Analysis<'_>, expr: &Expr) -> bool {
    match expr {
        Expr::List(_) | Expr::Tuple(_) | Expr::Set(_) | Expr::Dict(_) | Expr::FString(_) => true,
        Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) => true,
        Expr::Call(call) => matches!(
            path(analysis, &call.func),
            Some("list" | "tuple" | "set" | "dict" | "sorted" | "range" | "str" | "len")
        ),
        _ => expr.is_literal_expr(),
    }
}

/// Whether iterating over `expr` certainly runs none of the script's code.
pub(super) fn is_plain(analysis: &Analysis<'_>, expr: &Expr) -> bool {
    let held = analysis.variable(expr).and_then(|it| analysis.variables.get(it)?.value);
    let expr = held.unwrap_or(expr);
    is_fresh(analysis, expr) || is_from_action(analysis, expr)
}

/// Whether `expr` is a result, or a part of one.
pub(super) fn is_from_action(analysis: &Analysis<'_>, expr: &Expr) -> bool {
    match expr {
        Expr::Call(call) => analysis.site(call).is_some(),
        Expr::Await(it) => is_from_action(analysis, &it.value),
        Expr::Attribute(it) => is_from_action(analysis, &it.value),
        Expr::Subscript(it) => is_from_action(analysis, &it.value),
        _ => false,
    }
}

/// Whether `asyncio.gather` is given only action calls, which then fail as if made one by one.
pub(super) fn gathers_sites(analysis: &Analysis<'_>, call: &ExprCall) -> bool {
    let is_site = |expr: &Expr| expr.as_call_expr().is_some_and(|it| analysis.site(it).is_some());
    call.arguments.keywords.is_empty()
        && match &*call.arguments.args {
            [Expr::Starred(starred)] => match &*starred.value {
                Expr::ListComp(it) => is_site(&it.elt),
                Expr::Generator(it) => is_site(&it.elt),
                _ => false,
            },
            arguments => arguments.iter().all(is_site),
        }
}
