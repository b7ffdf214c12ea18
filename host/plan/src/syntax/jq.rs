//! jq filters, as jaq reads them.

use jaq_core::compile::{Compiler, Undefined};
use jaq_core::load::{self, Arena, File, Loader};

use crate::text::{Clipped, Quoted};

/// The parser and the compiler recurse at most once for each token, and have no limit of their own.
/// A longer filter is left to the action, whose stack is its own.
const MAX_TOKENS: usize = 200;

/// The functions that jq or jaq has.
const FUNCTIONS: &str = "\
    IN INDEX JOIN abs acos acosh add all any arrays ascii ascii_downcase ascii_upcase asin asinh \
    atan atan2 atanh booleans bsearch builtins capture capture_of_match cbrt ceil combinations \
    contains copysign cos cosh debug debug_empty decode_base64 decode_uri del delpaths drem \
    empty encode_base64 encode_uri endswith env erf erfc error error_empty escape_html escape_sh \
    exp exp10 exp2 explode expm1 fabs false fdim finites first flatten floor fma fmax fmin fmod \
    format frexp from_entries fromdate fromdateiso8601 fromjson fromstream gamma get_jq_origin \
    get_prog_origin get_search_list getpath gmtime group_by gsub halt halt_error has have_decnum \
    have_literal_numbers hypot ilogb implode in index indices infinite input input_filename \
    input_line_number inputs inside isarray isboolean isempty isfinite isinfinite isnan isnormal \
    isnumber isobject isstring iterables j0 j1 jn join key_values keys keys_unsorted last ldexp \
    leaf_paths length lgamma lgamma_r limit localtime log log10 log1p log2 logb ltrim ltrimstr \
    map map_values match matches max max_by min min_by mktime modf modulemeta nan nearbyint \
    nextafter nexttoward normals not now nth null nulls numbers objects path path_value \
    path_values paths pick pow pow10 range recurse recurse_down remainder repeat reverse rindex \
    rint round rtrim rtrimstr scalars scalars_or_empty scalb scalbln scalbn scan select setpath \
    significand sin sinh skip sort sort_by split split_ split_matches splits sqrt startswith \
    stderr stderr_empty strflocaltime strftime strings strptime sub tan tanh test tgamma \
    to_entries toarray toboolean tobytes todate todateiso8601 tojson tonumber tostream tostring \
    totype transpose trim trimstr true trunc truncate_stream type unescape_html unique unique_by \
    until utf8bytelength values walk while with_entries y0 y1 yn";

pub(super) fn fault(code: &str) -> Option<String> {
    // jq has alternative patterns with `?//`, which jaq's parser lacks.
    if most_tokens(code) > MAX_TOKENS || code.contains("?//") {
        return None;
    }
    let arena = Arena::default();
    let modules = match Loader::new([]).load(&arena, File { code, path: () }) {
        Ok(modules) => modules,
        Err(files) => return files.iter().find_map(|(_, error)| syntax_fault(error)),
    };
    // The compiler is given no functions, so it lists all that the filter calls and does not define.
    let files = Compiler::<&str, ()>::default().compile(modules).err()?;
    let (name, _) = files.iter().flat_map(|(_, names)| names).find(|(name, kind)| {
        matches!(kind, Undefined::Filter(_))
            && name.starts_with(char::is_alphabetic)
            && !FUNCTIONS.split(' ').any(|known| known == *name)
    })?;
    Some(format!("there is no function {}", Quoted(name)))
}

/// Counts each word and each other character but white space.
fn most_tokens(code: &str) -> usize {
    let is_sign = |it: char| !it.is_alphanumeric() && it != '_';
    let words = code.split(is_sign).filter(|word| !word.is_empty()).count();
    words + code.chars().filter(|it| is_sign(*it) && !it.is_whitespace()).count()
}

fn syntax_fault(error: &load::Error<&str>) -> Option<String> {
    let (expected, found) = match error {
        load::Error::Io(_) => return None,
        load::Error::Lex(faults) => faults.first().map(|(what, found)| (what.as_str(), *found))?,
        load::Error::Parse(faults) => {
            faults.first().map(|(what, found)| (what.as_str(), *found))?
        }
    };
    Some(match found {
        "" => format!("expected {expected} at the end"),
        _ => format!("expected {expected} at `{}`", Clipped(found, 20)),
    })
}
