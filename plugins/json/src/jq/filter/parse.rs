//! Parses a filter with jq's precedence.
//!
//! jaq binds `%` tighter than `*` and `/`, and `//` tighter than the assignments, and jq does neither. jaq's tree
//! does not show parentheses, so they are marked among the tokens first, and the operators are regrouped after.
//! jaq lacks `?//`, so its patterns are parsed as one object pattern with a key that marks them.

use jaq_core::load::lex::{StrPart, Tok, Token};
use jaq_core::load::parse::{BinaryOp, Term};
use jaq_core::load::{Lexer, Parser};
use jaq_core::ops::Math;

use super::rewrite::{ALTERNATIVE, for_each_child};

/// `(f)` is parsed as `(MARK | f)`. No filter can spell this name.
const MARK: &str = "!parentheses";

/// The error says what was expected, and where.
pub fn parse(code: &str) -> Result<Term<&str>, String> {
    let mut tokens = Lexer::new(code).lex().map_err(|faults| match faults.first() {
        Some((what, found)) => expected(what.as_str(), found),
        None => String::new(),
    })?;
    mark_alternatives(&mut tokens);
    mark_parentheses(&mut tokens);
    let mut term =
        Parser::new(&tokens).parse(|parser| parser.term()).map_err(|faults| {
            match faults.first() {
                Some((what, found)) => expected(what.as_str(), found.map_or("", |token| token.0)),
                None => String::new(),
            }
        })?;
    regroup(&mut term);
    Ok(term)
}

fn expected(what: &str, found: &str) -> String {
    match found {
        "" => format!("expected {what} at the end"),
        _ => format!("expected {what} at `{found:.20}`"),
    }
}

/// Turns `as A ?// B |` into `as {ALTERNATIVE: A, ALTERNATIVE: B} |`.
fn mark_alternatives(tokens: &mut Vec<Token<&str>>) {
    for start in (1..tokens.len()).rev() {
        let mut end = start + 1;
        while let Some([Token("?", _), Token("//", _), _, ..]) = tokens.get(end..) {
            end += 3;
        }
        if end > start + 1
            && tokens[start - 1].0 == "as"
            && tokens.get(end).is_some_and(|it| it.0 == "|")
        {
            let mut entries = Vec::new();
            for pattern in tokens.drain(start..end).step_by(3) {
                let key = Token(ALTERNATIVE, Tok::Word);
                entries.extend([key, Token(":", Tok::Sym), pattern, Token(",", Tok::Sym)]);
            }
            entries.push(Token("}", Tok::Sym));
            tokens.insert(start, Token("{", Tok::Block(entries)));
        }
    }
}

fn mark_parentheses(tokens: &mut [Token<&str>]) {
    for index in 0..tokens.len() {
        let holds_parameters = index >= 2 && tokens[index - 2].0 == "def";
        match &mut tokens[index] {
            Token(text, Tok::Block(inside)) => {
                mark_alternatives(inside);
                mark_parentheses(inside);
                if text.starts_with('(') && !holds_parameters {
                    inside.splice(..0, [Token(MARK, Tok::Word), Token("|", Tok::Sym)]);
                }
            }
            Token(_, Tok::Str(parts)) => {
                for part in parts {
                    if let StrPart::Term(token) = part {
                        mark_parentheses(std::slice::from_mut(token));
                    }
                }
            }
            _ => {}
        }
    }
}

/// Regroups the operators that no parentheses hold together, and removes the marks.
fn regroup(term: &mut Term<&str>) {
    *term = regrouped(std::mem::take(term));
    for_each_child(term, &mut regroup);
}

fn regrouped(term: Term<&str>) -> Term<&str> {
    use BinaryOp::{Alt, Assign, Update, UpdateAlt, UpdateMath};
    let Term::BinOp(left, operator, right) = term else { return term };
    let assigns = matches!(operator, Assign | Update | UpdateMath(_) | UpdateAlt);
    let multiplies = matches!(operator, BinaryOp::Math(Math::Mul | Math::Div));
    let joined = |left, operator, right| Box::new(Term::BinOp(left, operator, right));
    match (*left, *right) {
        (Term::Call(MARK, _), inside) => regrouped(inside),
        (Term::BinOp(a, Alt, b), c) if assigns => {
            Term::BinOp(a, Alt, joined(b, operator, Box::new(c)))
        }
        (a, Term::BinOp(b, Alt, c)) if assigns => {
            Term::BinOp(joined(Box::new(a), operator, b), Alt, c)
        }
        (a, Term::BinOp(b, modulo @ BinaryOp::Math(Math::Rem), c)) if multiplies => {
            Term::BinOp(joined(Box::new(a), operator, b), modulo, c)
        }
        (left, right) => Term::BinOp(Box::new(left), operator, Box::new(right)),
    }
}
