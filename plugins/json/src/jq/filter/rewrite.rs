//! Rewrites the constructs that jaq evaluates in another way than jq does.
//!
//! The variables that are brought in start with `$!`, which no filter can spell.

use std::mem::take;

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern};
use jaq_core::ops::Math;
use jaq_core::path::{Opt, Part, Path};

type Term<'a> = jaq_core::load::parse::Term<&'a str>;

/// The key under which the parser keeps each pattern of `A ?// B`.
pub const ALTERNATIVE: &str = "!alternative";

pub fn rewrite(term: &mut Term<'_>) {
    for_each_child(term, &mut rewrite);
    *term = match take(term) {
        Term::BinOp(left, operator, right) => operation(*left, operator, *right),
        Term::Str(format, parts) => interpolation(format, parts),
        Term::Fold(kind, source, pattern, parts) => fold(kind, source, pattern, parts),
        Term::Var("$ENV") => Term::Call("env", Vec::new()),
        Term::Var("$__loc__") => Term::Call("_location", Vec::new()),
        other => other,
    };
}

fn operation<'a>(left: Term<'a>, operator: BinaryOp<&'a str>, right: Term<'a>) -> Term<'a> {
    let right_value = || Term::Var("$!right");
    let with_right =
        |right, body| binary(right, BinaryOp::Pipe(Some(Pattern::Var("$!right"))), body);
    // jq finds all the paths first, and then changes them one by one.
    let update = |target, change| {
        Term::Call("!update", vec![list(Term::Call("!path", vec![target])), change])
    };
    match operator {
        BinaryOp::Pipe(Some(Pattern::Obj(patterns)))
            if patterns.iter().all(|it| is_alternative(&it.0)) =>
        {
            alternatives(left, patterns.into_iter().map(|(_, pattern)| pattern).collect(), &right)
        }
        BinaryOp::Update => update(left, right),
        BinaryOp::Assign => with_right(right, update(left, right_value())),
        BinaryOp::UpdateMath(math) => {
            with_right(right, update(left, binary(Term::Id, BinaryOp::Math(math), right_value())))
        }
        BinaryOp::UpdateAlt => {
            with_right(right, update(left, binary(Term::Id, BinaryOp::Alt, right_value())))
        }
        // Where both sides have several results, jq's outer loop is over the right side.
        BinaryOp::Math(_) | BinaryOp::Cmp(_) if !is_simple(&left) && !is_simple(&right) => {
            with_right(right, binary(left, operator, right_value()))
        }
        _ => binary(left, operator, right),
    }
}

fn is_alternative(key: &Term<'_>) -> bool {
    matches!(key, Term::Str(None, parts) if matches!(parts[..], [StrPart::Str(ALTERNATIVE)]))
}

/// `source as A ?// B | body` tries the next pattern after any error. Variables of the other patterns are `null`.
fn alternatives<'a>(
    source: Term<'a>,
    patterns: Vec<Pattern<&'a str>>,
    body: &Term<'a>,
) -> Term<'a> {
    let bind = |value, pattern, body| binary(value, BinaryOp::Pipe(Some(pattern)), body);
    let all = Pattern::Arr(patterns.clone());
    let attempts = patterns.into_iter().map(|it| bind(Term::Var("$!source"), it, body.clone()));
    let tried_in_turn = attempts.rev().reduce(|later, attempt| {
        let handler = binary(Term::Var("$!input"), BinaryOp::Pipe(None), later);
        Term::TryCatch(Box::new(attempt), Some(Box::new(handler)))
    });
    let with_nulls = bind(Term::Call("null", Vec::new()), all, tried_in_turn.unwrap_or_default());
    bind(source, Pattern::Var("$!source"), bind(Term::Id, Pattern::Var("$!input"), with_nulls))
}

/// Whether a term surely has one result, whatever functions are defined.
fn is_simple(term: &Term<'_>) -> bool {
    match term {
        Term::Id | Term::Num(_) | Term::Var(_) | Term::Arr(_) => true,
        Term::Str(_, parts) => !parts.iter().any(|part| matches!(part, StrPart::Term(_))),
        Term::Path(start, Path(parts)) => {
            let is_key = |part: &Part<_>| matches!(part, Part::Index(key) if is_simple(key));
            is_simple(start) && parts.iter().all(|(part, _)| is_key(part))
        }
        _ => false,
    }
}

/// Adds the parts up, so that several results come in the order that they have for `+`.
fn interpolation<'a>(format: Option<&'a str>, parts: Vec<StrPart<&'a str, Term<'a>>>) -> Term<'a> {
    if parts.iter().filter(|part| matches!(part, StrPart::Term(_))).count() < 2 {
        return Term::Str(format, parts);
    }
    let texts = parts.into_iter().map(|part| Term::Str(format, vec![part]));
    texts
        .reduce(|start, next| operation(start, BinaryOp::Math(Math::Add), next))
        .unwrap_or_default()
}

/// In jq, the state after an update is its last result, or `null` if it has none.
fn fold<'a>(
    kind: &'a str,
    source: Box<Term<'a>>,
    pattern: Pattern<&'a str>,
    mut parts: Vec<Term<'a>>,
) -> Term<'a> {
    let pipe = |left, right| binary(left, BinaryOp::Pipe(None), right);
    let part = |part| Term::Path(Box::new(Term::Id), Path(vec![(part, Opt::Essential)]));
    if kind == "foreach" && parts.len() == 2 {
        parts.push(Term::Id);
    }
    match parts.as_mut_slice() {
        [_, update] => *update = Term::Call("!last_or_null", vec![take(update)]),
        // Each result is extracted, so here the state is the list of them all.
        [start, update, extract] => {
            *start = pipe(take(start), list(Term::Id));
            *update = list(pipe(part(Part::Index(Term::Num("-1"))), take(update)));
            *extract = pipe(part(Part::Range(None, None)), take(extract));
        }
        _ => {}
    }
    Term::Fold(kind, source, pattern, parts)
}

fn binary<'a>(left: Term<'a>, operator: BinaryOp<&'a str>, right: Term<'a>) -> Term<'a> {
    Term::BinOp(Box::new(left), operator, Box::new(right))
}

fn list(items: Term<'_>) -> Term<'_> {
    Term::Arr(Some(Box::new(items)))
}

pub fn for_each_child<'a>(term: &mut Term<'a>, visit: &mut dyn FnMut(&mut Term<'a>)) {
    match term {
        Term::Id
        | Term::Recurse
        | Term::Num(_)
        | Term::Break(_)
        | Term::Var(_)
        | Term::Arr(None) => {}
        Term::Arr(Some(child)) | Term::Neg(child) | Term::Label(_, child) => visit(child),
        Term::Str(_, parts) => {
            for part in parts {
                if let StrPart::Term(child) = part {
                    visit(child);
                }
            }
        }
        Term::Obj(entries) => {
            for (key, value) in entries {
                visit(key);
                if let Some(value) = value {
                    visit(value);
                }
            }
        }
        Term::BinOp(left, operator, right) => {
            visit(left);
            if let BinaryOp::Pipe(Some(pattern)) = operator {
                for_each_key(pattern, visit);
            }
            visit(right);
        }
        Term::Fold(_, source, pattern, parts) => {
            visit(source);
            for_each_key(pattern, visit);
            parts.iter_mut().for_each(visit);
        }
        Term::TryCatch(body, handler) => {
            visit(body);
            if let Some(handler) = handler {
                visit(handler);
            }
        }
        Term::IfThenElse(branches, otherwise) => {
            for (condition, then) in branches {
                visit(condition);
                visit(then);
            }
            if let Some(otherwise) = otherwise {
                visit(otherwise);
            }
        }
        Term::Def(definitions, body) => {
            for definition in definitions {
                visit(&mut definition.body);
            }
            visit(body);
        }
        Term::Call(_, arguments) => arguments.iter_mut().for_each(visit),
        Term::Path(start, Path(parts)) => {
            visit(start);
            for (part, _) in parts {
                match part {
                    Part::Index(key) => visit(key),
                    Part::Range(from, to) => from.iter_mut().chain(to).for_each(&mut *visit),
                }
            }
        }
    }
}

fn for_each_key<'a>(pattern: &mut Pattern<&'a str>, visit: &mut dyn FnMut(&mut Term<'a>)) {
    match pattern {
        Pattern::Var(_) => {}
        Pattern::Arr(items) => items.iter_mut().for_each(|item| for_each_key(item, visit)),
        Pattern::Obj(entries) => {
            for (key, inner) in entries {
                visit(key);
                for_each_key(inner, visit);
            }
        }
    }
}
