//! Refuses the arguments that the interpreter's functions and methods do not take as CPython's do.

use ruff_python_ast::{Arguments, Expr, UnaryOp};
use ruff_text_size::{Ranged, TextRange};

use crate::script::report::Report;

/// A function or `.method`, the keywords that it lacks, and the advice.
const KEYWORDS: &[(&str, &str, &str)] = &[
    ("json.dumps", "cls", "pass a function as `default=`"),
    ("json.dump", "cls", "pass a function as `default=`"),
    ("json.loads", "cls", "pass a function as `object_hook=`"),
    ("json.load", "cls", "pass a function as `object_hook=`"),
    ("tomllib.loads", "parse_float", "convert the numbers afterwards"),
    ("math.nextafter", "steps", "call it once for each step"),
    ("pow", "base exp mod", BY_POSITION),
    (".replace", "fold", "leave it out: a fixed offset repeats no hour"),
    (".hex", "sep bytes_per_sep", BY_POSITION),
    (".with_name", "name", BY_POSITION),
    (".with_stem", "stem", BY_POSITION),
    (".with_suffix", "suffix", BY_POSITION),
];
const BY_POSITION: &str = "give it by position";

/// In lower case, without `-` and `_`. `str` and `bytes` take only the first group.
const NATIVE_ENCODINGS: &str = "utf8 ascii usascii utf16 utf16le utf16be utf32 utf32le utf32be";
const SUPPLIED_ENCODINGS: &str = "utf8sig latin1 iso88591 cp1252 windows1252";

/// `path` is a dotted path, or the name of a builtin.
pub(super) fn check_function(path: &str, arguments: &Arguments, report: &mut Report<'_>) {
    check_keywords(|function| function == path, arguments, report);
    match (path, &*arguments.args) {
        ("str" | "bytes", _) => {
            check_encoding(arguments.find_argument_value("encoding", 1), "", report)
        }
        ("time.strftime", [Expr::StringLiteral(format), ..]) => {
            check_date_format(format.value.to_str(), format.range(), report);
        }
        ("pow", [_, Expr::UnaryOp(power), _]) if power.op == UnaryOp::USub => {
            report.unsupported(
                power.range(),
                "a negative power with a modulus is not supported; compute the inverse in a loop",
            );
        }
        (_, [Expr::BytesLiteral(pattern), ..]) if path.starts_with("re.") => {
            report.unsupported(
                pattern.range(),
                "a pattern of bytes is not supported; `decode` the bytes and match the text",
            );
        }
        _ => {}
    }
}

/// The receiver may be of any type.
pub(super) fn check_method(name: &str, arguments: &Arguments, report: &mut Report<'_>) {
    check_keywords(|method| method.strip_prefix('.') == Some(name), arguments, report);
    match (name, &*arguments.args) {
        ("encode" | "decode", _) => {
            check_encoding(
                arguments.find_argument_value("encoding", 0),
                SUPPLIED_ENCODINGS,
                report,
            );
        }
        ("strftime", [Expr::StringLiteral(format)]) => {
            check_date_format(format.value.to_str(), format.range(), report)
        }
        ("replace", [first @ Expr::NumberLiteral(_), ..]) => {
            report.unsupported(
                first.range(),
                "`replace` takes a date's fields only by name, as in `year=2024`",
            );
        }
        ("update", [Expr::Starred(_), ..] | [_, _, ..]) => {
            report.unsupported(
                arguments.range(),
                "`update` takes one collection here; call it once for each",
            );
        }
        _ => {}
    }
}

fn check_keywords(
    is_callee: impl Fn(&str) -> bool,
    arguments: &Arguments,
    report: &mut Report<'_>,
) {
    for name in arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref()) {
        let mut rows = KEYWORDS.iter().filter(|(callee, ..)| is_callee(callee));
        if let Some((.., advice)) = rows.find(|(_, names, _)| names.split(' ').any(|it| name == it))
        {
            report.unsupported(
                name.range(),
                format_args!("`{name}=` is not supported here; {advice}"),
            );
        }
    }
}

fn check_encoding(encoding: Option<&Expr>, supplied: &str, report: &mut Report<'_>) {
    let Some(Expr::StringLiteral(literal)) = encoding else { return };
    let name = literal.value.to_str().to_ascii_lowercase().replace(['-', '_'], "");
    if !NATIVE_ENCODINGS.split(' ').chain(supplied.split(' ')).any(|it| it == name) {
        report.unsupported(
            literal.range(),
            "this encoding is not supported here; `encode` and `decode` take ASCII, UTF-8, -16 and -32, Latin-1 and cp1252",
        );
    }
}

/// Refuses the directives of `strftime` that Monty treats otherwise than CPython does on Linux.
pub(super) fn check_date_format(format: &str, range: TextRange, report: &mut Report<'_>) {
    let mut characters = format.chars();
    while characters.any(|it| it == '%') {
        let is_known = match characters.next() {
            Some('-' | '_' | '0') => {
                characters.next().is_some_and(|it| "CdeGgHIjklmMSuUVwWyY".contains(it))
            }
            Some(':') => characters.next() == Some('z'),
            Some(letter) => !"^#.+EOqv123456789".contains(letter),
            None => true,
        };
        if !is_known {
            let message = "this date format is not supported; use Python's documented directives, and `%-d` for no padding";
            return report.unsupported(range, message);
        }
    }
}
