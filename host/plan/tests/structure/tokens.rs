//! Just enough of Rust's syntax to find the paths in a source file.

/// The words and signs of `code`, without comments and literals. `::` is one token.
pub fn tokens(mut code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let word = code.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(code.len());
        let skipped = comment_or_literal(code);
        let length = match skipped {
            Some(length) => length,
            None if code.starts_with("::") => 2,
            None => word.max(first.len_utf8()),
        };
        if skipped.is_none() && !first.is_whitespace() {
            tokens.push(&code[..length]);
        }
        code = &code[length..];
    }
    tokens
}

/// The length of the comment or literal at the start of `code`.
fn comment_or_literal(code: &str) -> Option<usize> {
    let past = |from: usize, end: &str| Some(from + code[from..].find(end)? + end.len());
    if code.starts_with("//") {
        return past(2, "\n").or(Some(code.len()));
    }
    if code.starts_with("/*") {
        return past(2, "*/");
    }
    if let Some(raw) = code.strip_prefix("br").or(code.strip_prefix('r')) {
        let body = raw.trim_start_matches('#').strip_prefix('"')?;
        let hashes = &raw[..raw.len() - body.len() - 1];
        return past(code.len() - body.len(), &format!("\"{hashes}"));
    }
    let is_character = code.starts_with("'\\") || code.chars().nth(2) == Some('\'');
    let quote = code.bytes().next().filter(|it| *it == b'"' || *it == b'\'' && is_character)?;
    let mut end = 1;
    while code.as_bytes()[end] != quote {
        end += if code.as_bytes()[end] == b'\\' { 2 } else { 1 };
    }
    Some(end + 1)
}

/// A path that a file mentions, and the name that a `use` of it would bind.
pub struct Mention<'a> {
    pub path: Vec<&'a str>,
    pub name: &'a str,
}

/// Reads one path, or a tree of them such as `a::{b, c as d}`, and gives the tokens after it.
pub fn read_tree<'t, 'a>(
    mut tokens: &'t [&'a str],
    mut path: Vec<&'a str>,
    found: &mut Vec<Mention<'a>>,
) -> &'t [&'a str] {
    while let [segment, "::", rest @ ..] = tokens {
        path.push(segment);
        tokens = rest;
    }
    let [last, rest @ ..] = tokens else { return tokens };
    tokens = rest;
    if *last == "{" {
        while tokens[0] != "}" {
            tokens = read_tree(tokens, path.clone(), found);
            tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
        }
        return &tokens[1..];
    }
    if *last != "self" || path.is_empty() {
        path.push(last);
    }
    let (name, rest) = match tokens {
        ["as", name, rest @ ..] => (*name, rest),
        _ => (path[path.len() - 1], tokens),
    };
    found.push(Mention { path, name });
    rest
}
