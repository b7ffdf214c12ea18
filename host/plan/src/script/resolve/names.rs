//! Which variable or import a name means at each place.

use std::rc::Rc;

use foldhash::HashMap;
use ruff_text_size::{TextRange, TextSize};

use super::bindings::{Binding, BindingKind, Bindings};
use crate::diagnostic::Code;
use crate::script::analysis::{Analysis, Meaning, Scope, ScopeId, ScopeKind, Variable, VariableId};
use crate::script::report::Report;
use crate::text::Quoted;

/// The rewritten script's own names start so.
const RESERVED: [&str; 2] = ["_ph_", "_Ph"];

/// What one scope binds under one name.
#[derive(Default)]
struct Entry {
    /// The variable, and the offset before which its scope has not bound it.
    variable: Option<(VariableId, TextSize)>,
    /// In the order of the text.
    imports: Vec<(TextSize, Rc<str>)>,
}

pub(super) enum Lookup {
    Variable(VariableId),
    /// A function's variable, where it surely has no value yet.
    Unassigned(VariableId),
    Import(Rc<str>),
    /// The script has not bound it. `is_bound_later` if it does further down.
    Free {
        is_bound_later: bool,
    },
}

#[derive(Default)]
pub(super) struct Names<'a> {
    entries: HashMap<(ScopeId, &'a str), Entry>,
    /// Whether each name that a scope declares is `global`, and not `nonlocal`.
    declared: HashMap<(ScopeId, &'a str), bool>,
}

/// Reports a name that is reserved, and says whether it is.
pub(super) fn refuse_reserved(name: &str, range: TextRange, report: &mut Report<'_>) -> bool {
    let prefix = RESERVED.iter().find(|prefix| name.starts_with(**prefix));
    if let Some(prefix) = prefix {
        let message = format_args!("names that start with `{prefix}` are reserved; choose another");
        report.unsupported(range, message);
    }
    prefix.is_some()
}

/// Whether code in `start` belongs to another function than its enclosing scope `home`.
pub(super) fn crosses_function(scopes: &[Scope], start: ScopeId, home: ScopeId) -> bool {
    let enclosing = std::iter::successors(Some(start), |scope| scopes[*scope].parent);
    enclosing.take_while(|scope| *scope != home).any(|scope| scopes[scope].is_deferred)
}

impl<'a> Names<'a> {
    /// Gives `analysis` its variables, and the meaning of each place that binds one.
    pub fn new(found: &Bindings<'a>, analysis: &mut Analysis<'a>, report: &mut Report<'_>) -> Self {
        let mut names = Self::default();
        for declaration in found.declarations.iter().filter(|it| it.scope != 0) {
            let key = (declaration.scope, declaration.name.as_str());
            names.declared.insert(key, declaration.is_global);
        }
        // A `nonlocal` may name a variable that is bound further down.
        let is_nonlocal =
            |it: &&Binding<'a>| names.declared.get(&(it.scope, it.name)) == Some(&false);
        let (nonlocal, others): (Vec<_>, Vec<_>) = found.all.iter().partition(is_nonlocal);
        for binding in others.into_iter().chain(nonlocal) {
            refuse_reserved(binding.name, binding.range, report);
            names.add(binding, analysis);
        }
        for binding in &found.all {
            let home = names.home(&analysis.scopes, binding.scope, binding.name);
            let entry = home.and_then(|home| names.entries.get(&(home, binding.name)));
            let Some((variable, _)) = entry.and_then(|entry| entry.variable) else { continue };
            analysis.meanings.insert(binding.range, Meaning::Variable(variable));
            if let BindingKind::Import(path) = &binding.kind {
                let variable = &mut analysis.variables[variable];
                (variable.import, variable.value, variable.function) =
                    (Some(path.clone()), None, None);
                variable.bindings += 1;
            }
        }
        for declaration in &found.declarations {
            let (name, range) = (declaration.name.as_str(), declaration.name.range);
            let home = names.home(&analysis.scopes, declaration.scope, name);
            if let Some((variable, _)) =
                home.and_then(|it| names.entries.get(&(it, name))?.variable)
            {
                analysis.meanings.insert(range, Meaning::Variable(variable));
            }
            if !declaration.is_global && home.is_none_or(|home| home == 0) {
                let message = format_args!(
                    "no enclosing function has a variable {}; for one of the top level, write `global`",
                    Quoted(name)
                );
                report.error(Code::Syntax, range, message);
            }
        }
        names
    }

    fn add(&mut self, binding: &Binding<'a>, analysis: &mut Analysis<'a>) {
        let name = binding.name;
        let scope = match self.declared.get(&(binding.scope, name)) {
            None => binding.scope,
            Some(_) => self.home(&analysis.scopes, binding.scope, name).unwrap_or(0),
        };
        let is_elsewhere = scope != binding.scope;
        let from = if is_elsewhere { TextSize::default() } else { binding.from };
        let entry = self.entries.entry((scope, name)).or_default();
        let (value, function) = match &binding.kind {
            BindingKind::Import(path) => {
                return entry.imports.push((binding.range.start(), Rc::clone(path)));
            }
            BindingKind::Assignment(value) => (Some(*value), None),
            BindingKind::Function(def) => (None, Some(*def)),
            BindingKind::Other => (None, None),
        };
        let (index, earliest) = entry.variable.get_or_insert_with(|| {
            analysis.variables.push(Variable {
                name,
                scope,
                bindings: 0,
                reads: 0,
                is_captured: false,
                is_bound_elsewhere: false,
                value,
                function,
                import: None,
            });
            (analysis.variables.len() - 1, from)
        });
        *earliest = from.min(*earliest);
        let variable = &mut analysis.variables[*index];
        variable.bindings += 1;
        variable.is_bound_elsewhere |= is_elsewhere;
        if variable.bindings > 1 {
            (variable.value, variable.function) = (None, None);
        }
    }

    /// The scope that binds the `name` which is written in `start`.
    fn home(&self, scopes: &[Scope], start: ScopeId, name: &str) -> Option<ScopeId> {
        let mut scope = start;
        loop {
            let is_visible = scope == start || scopes[scope].kind != ScopeKind::Class;
            match self.declared.get(&(scope, name)) {
                Some(true) if is_visible => return Some(0),
                None if is_visible && self.entries.contains_key(&(scope, name)) => {
                    return Some(scope);
                }
                _ => scope = scopes[scope].parent?,
            }
        }
    }

    /// What `name` means where it is read: at `offset`, in the scope `start`.
    pub fn look_up(
        &self,
        scopes: &[Scope],
        start: ScopeId,
        name: &str,
        offset: TextSize,
    ) -> Lookup {
        let found = self.home(scopes, start, name);
        let Some((home, entry)) = found.and_then(|it| Some((it, self.entries.get(&(it, name))?)))
        else {
            return Lookup::Free { is_bound_later: false };
        };
        let is_now = !crosses_function(scopes, start, home);
        let earlier = entry.imports.partition_point(|(at, _)| !is_now || *at < offset);
        match (entry.variable, entry.imports.get(earlier.saturating_sub(1))) {
            (Some((variable, from)), _) if !is_now || offset >= from => Lookup::Variable(variable),
            (_, Some((_, path))) => Lookup::Import(Rc::clone(path)),
            (Some((variable, _)), None) if scopes[home].kind == ScopeKind::Function => {
                Lookup::Unassigned(variable)
            }
            _ if home == 0 => Lookup::Free { is_bound_later: true },
            _ => self.look_up(scopes, scopes[home].parent.unwrap_or(0), name, offset),
        }
    }

    /// The variables that code in `start` can name.
    pub fn visible<'s>(
        analysis: &'s Analysis<'a>,
        start: ScopeId,
    ) -> impl Iterator<Item = &'a str> + use<'s, 'a> {
        let chain: Vec<ScopeId> =
            std::iter::successors(Some(start), |scope| analysis.scopes[*scope].parent).collect();
        analysis.variables.iter().filter(move |it| chain.contains(&it.scope)).map(|it| it.name)
    }
}
