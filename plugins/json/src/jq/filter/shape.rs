//! Tells from a filter alone whether it can have several results.

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Def, Pattern};
use jaq_core::path::{Part, Path};

type Term<'a> = jaq_core::load::parse::Term<&'a str>;

/// The builtins that can have several results even if each argument has one.
const GENERATORS: &[&str] = &[
    "combinations",
    "fromstream",
    "paths",
    "range",
    "recurse",
    "repeat",
    "scan",
    "splits",
    "tostream",
    "truncate_stream",
    "while",
];
/// The builtins that make one result of all that their arguments give.
const COLLECTORS: &[&str] = &[
    "IN",
    "INDEX",
    "add",
    "all",
    "any",
    "debug",
    "del",
    "first",
    "group_by",
    "isempty",
    "last",
    "map",
    "map_values",
    "max_by",
    "min_by",
    "pick",
    "sort_by",
    "unique_by",
    "with_entries",
];

pub fn iterates(filter: &Term<'_>) -> bool {
    Scope::default().iterates(filter)
}

/// A function that the filter defines, or a parameter of one.
struct Function<'a> {
    name: &'a str,
    /// Whether it iterates even if no argument does.
    iterates: bool,
    /// For each parameter, whether an argument that iterates makes the function iterate.
    passes_on: Vec<bool>,
}

/// The functions that are visible, innermost last.
#[derive(Default)]
struct Scope<'a>(Vec<Function<'a>>);

impl<'a> Scope<'a> {
    fn iterates(&mut self, term: &Term<'a>) -> bool {
        match term {
            Term::Id | Term::Num(_) | Term::Var(_) | Term::Break(_) | Term::Arr(_) => false,
            Term::Recurse => true,
            Term::Neg(inner) | Term::Label(_, inner) => self.iterates(inner),
            Term::Str(_, parts) => parts
                .iter()
                .any(|part| matches!(part, StrPart::Term(inner) if self.iterates(inner))),
            Term::Obj(entries) => {
                entries.iter().any(|(key, value)| self.iterates(key) || self.any(value))
            }
            Term::BinOp(left, operator, right) => match operator {
                BinaryOp::Comma => true,
                BinaryOp::Update => false,
                BinaryOp::Assign | BinaryOp::UpdateMath(_) | BinaryOp::UpdateAlt => {
                    self.iterates(right)
                }
                BinaryOp::Pipe(Some(pattern)) if self.pattern_iterates(pattern) => true,
                _ => self.iterates(left) || self.iterates(right),
            },
            Term::Fold("reduce", _, _, parts) => self.any(parts.first()),
            Term::Fold(_, source, pattern, parts) => {
                self.iterates(source) || self.pattern_iterates(pattern) || self.any(parts)
            }
            Term::TryCatch(body, handler) => self.iterates(body) || self.any(handler.as_deref()),
            Term::IfThenElse(branches, otherwise) => {
                branches.iter().any(|(condition, then)| self.any([condition, then]))
                    || self.any(otherwise.as_deref())
            }
            Term::Def(definitions, body) => {
                let outer = self.0.len();
                for definition in definitions {
                    self.define(definition);
                }
                let iterates = self.iterates(body);
                self.0.truncate(outer);
                iterates
            }
            Term::Call(name, arguments) => self.call_iterates(name, arguments),
            Term::Path(start, Path(parts)) => {
                self.iterates(start)
                    || parts.iter().any(|(part, _)| match part {
                        Part::Index(key) => self.iterates(key),
                        Part::Range(None, None) => true,
                        Part::Range(from, to) => self.any(from) || self.any(to),
                    })
            }
        }
    }

    fn any<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term<'a>>) -> bool
    where
        'a: 't,
    {
        terms.into_iter().any(|term| self.iterates(term))
    }

    fn pattern_iterates(&mut self, pattern: &Pattern<&'a str>) -> bool {
        match pattern {
            Pattern::Var(_) => false,
            Pattern::Arr(items) => items.iter().any(|item| self.pattern_iterates(item)),
            Pattern::Obj(entries) => entries
                .iter()
                .any(|(key, inner)| self.iterates(key) || self.pattern_iterates(inner)),
        }
    }

    fn call_iterates(&mut self, name: &str, arguments: &[Term<'a>]) -> bool {
        let is_called = |it: &&Function| it.name == name && it.passes_on.len() == arguments.len();
        if let Some(function) = self.0.iter().rfind(is_called) {
            let passes_on = function.passes_on.clone();
            return function.iterates
                || arguments.iter().zip(passes_on).any(|(it, passed)| passed && self.iterates(it));
        }
        match (name, arguments) {
            ("nth" | "JOIN", [first, _]) => self.iterates(first),
            ("match" | "capture", [pattern, flags]) => {
                self.iterates(pattern) || may_be_global(flags)
            }
            // The flags may follow the pattern in a list.
            ("match" | "capture", [Term::Arr(_)]) => true,
            _ if COLLECTORS.contains(&name) => false,
            _ => GENERATORS.contains(&name) || self.any(arguments),
        }
    }

    fn define(&mut self, definition: &Def<&'a str>) {
        // What a recursive call is taken to do, until the body is known.
        let passes_on = vec![true; definition.args.len()];
        self.0.push(Function { name: definition.name, iterates: false, passes_on });
        let iterates = self.body_iterates(definition, None);
        let passes_on = (definition.args.iter())
            .map(|name| name.starts_with('$') || self.body_iterates(definition, Some(name)))
            .collect();
        self.0.pop();
        self.0.push(Function { name: definition.name, iterates, passes_on });
    }

    fn body_iterates(&mut self, definition: &Def<&'a str>, iterating: Option<&str>) -> bool {
        let outer = self.0.len();
        for &name in &definition.args {
            self.0.push(Function {
                name,
                iterates: iterating == Some(name),
                passes_on: Vec::new(),
            });
        }
        let iterates = self.iterates(&definition.body);
        self.0.truncate(outer);
        iterates
    }
}

/// Whether the flags of a regular expression may hold `g`.
fn may_be_global(flags: &Term<'_>) -> bool {
    match flags {
        Term::Call("null", _) => false,
        Term::Str(None, parts) => {
            !parts.iter().all(|part| matches!(part, StrPart::Str(text) if !text.contains('g')))
        }
        _ => true,
    }
}
