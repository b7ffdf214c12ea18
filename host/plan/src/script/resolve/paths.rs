//! Names that are read or imported: variables, builtins, and modules with their members.

use std::rc::Rc;

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::bindings::imported_path;
use super::names::{Lookup, crosses_function, refuse_reserved};
use super::{Chain, Resolver};
use crate::diagnostic::Code;
use crate::script::analysis::{Meaning, VariableId};
use crate::script::library::{self, Found};
use crate::text::Quoted;

const ACTION_ERROR: &str = "ActionError";
/// These take an action as their first argument.
pub(super) const WRAPPERS: [&str; 3] = ["call", "defer", "undo"];
/// A script may import from it what it has anyway.
const OWN_MODULE: &str = "planhost";

/// What a name that is no variable stands for.
pub(super) struct Root {
    /// The name itself, or the dotted path that was imported under it.
    pub path: Rc<str>,
    pub is_imported: bool,
    pub is_bound_later: bool,
}

/// What the library knows of a root, or of a path below one.
pub(super) fn find(path: &str, root: &Root) -> Found {
    match path {
        ACTION_ERROR => Found::Value,
        _ if root.is_imported || path.contains('.') => library::find_path(path),
        name => library::find_name(name),
    }
}

impl<'a> Resolver<'a, '_, '_> {
    /// Resolves a name or an attribute that is not an action being called.
    pub(super) fn value(&mut self, expr: &'a Expr) {
        match Chain::of(expr) {
            Err(inner) => self.visit_expr(inner),
            Ok(chain) => {
                if let Some(root) = self.root(&chain)
                    && !self.bind_to_library(&chain, &root, false)
                    && !self.place.is_hint
                {
                    self.report_value(&chain, &root);
                }
            }
        }
    }

    /// `None` if the chain starts with a variable, or with a fault that has been reported.
    pub(super) fn root(&mut self, chain: &Chain<'a>) -> Option<Root> {
        let (name, range) = (chain.name, chain.root_range());
        let variable =
            match self.names.look_up(&self.analysis.scopes, self.scope, name, range.start()) {
                Lookup::Variable(variable) => variable,
                Lookup::Unassigned(variable) => {
                    if !self.place.is_hint {
                        self.report_unassigned(name, range);
                    }
                    variable
                }
                Lookup::Import(path) if self.refused_imports.contains(&path) => return None,
                Lookup::Import(path) => {
                    let own = self.own_name(&path);
                    let is_imported = own.is_none();
                    let path = own.map_or_else(|| Rc::clone(&path), Rc::from);
                    return Some(Root { path, is_imported, is_bound_later: false });
                }
                Lookup::Free { .. } if refuse_reserved(name, range, self.report) => return None,
                Lookup::Free { is_bound_later } => {
                    return Some(Root { path: name.into(), is_imported: false, is_bound_later });
                }
            };
        self.note_read(variable, range);
        None
    }

    fn note_read(&mut self, variable: VariableId, range: TextRange) {
        self.analysis.meanings.insert(range, Meaning::Variable(variable));
        let known = &mut self.analysis.variables[variable];
        known.reads += 1;
        known.is_captured |= crosses_function(&self.analysis.scopes, self.scope, known.scope);
        if let (Some((main, def)), Some(known)) = (self.main, &mut self.analysis.main) {
            known.is_called |= main == variable && !def.contains_range(range);
        }
    }

    /// The name after `planhost.`, if it means something without that.
    fn own_name<'p>(&self, path: &'p str) -> Option<&'p str> {
        let name = path.strip_prefix(OWN_MODULE)?.strip_prefix('.')?;
        let is_known = name == ACTION_ERROR || WRAPPERS.contains(&name) || self.is_in_catalog(name);
        (is_known && self.actions.exact(path).is_none()).then_some(name)
    }

    pub(super) fn is_in_catalog(&self, path: &str) -> bool {
        self.actions.is_plugin(path) || self.actions.exact(path).is_some()
    }

    /// Gives the chain its meanings if it names something supported, and says whether it does.
    pub(super) fn bind_to_library(
        &mut self,
        chain: &Chain<'a>,
        root: &Root,
        is_called: bool,
    ) -> bool {
        let mut path = Rc::clone(&root.path);
        match find(&path, root) {
            Found::Value if !root.is_imported => {
                let name = if &*path == ACTION_ERROR { ACTION_ERROR } else { chain.name };
                self.analysis.meanings.insert(chain.root_range(), Meaning::Builtin(name));
                return true;
            }
            Found::Value | Found::Module => {}
            // `os.path.join` is supported where `os` may not be.
            _ if chain.links.len() > 1
                && matches!(find(&chain.path(&path), root), Found::Value) => {}
            _ => return false,
        }
        if &*path == "datetime" && !root.is_imported {
            let is_class =
                |member| library::find_path(&format!("datetime.{member}")) == Found::Missing;
            if chain.attributes().next().map_or(is_called, is_class) {
                path = "datetime.datetime".into();
            }
        }
        let whole = chain.path(&path);
        match find(&whole, root) {
            Found::Value => {}
            Found::Module if !is_called && !self.actions.is_plugin(&whole) => {}
            _ => return false,
        }
        if let Some(Expr::Attribute(last)) = chain.links.last()
            && !last.ctx.is_load()
        {
            self.report.unsupported(last.range, "a module cannot be changed; use a variable");
        }
        let mut end = path.len();
        self.analysis.meanings.insert(chain.root_range(), Meaning::Library(path));
        for (link, attribute) in chain.links[1..].iter().zip(chain.attributes()) {
            end += 1 + attribute.len();
            self.analysis.meanings.insert(link.range(), Meaning::Library(whole[..end].into()));
        }
        true
    }

    /// The target of `+=` is read first.
    pub(super) fn check_updated(&mut self, target: &'a Expr) {
        let Expr::Name(name) = target else { return };
        match self.names.look_up(&self.analysis.scopes, self.scope, &name.id, name.start()) {
            Lookup::Unassigned(_) => self.report_unassigned(&name.id, name.range),
            Lookup::Free { .. } => {
                let message = format_args!("{} is used before it is assigned", Quoted(&name.id));
                self.report.error(Code::UnknownName, name.range, message);
            }
            Lookup::Variable(_) | Lookup::Import(_) => {}
        }
    }

    pub(super) fn import(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Import(import) => {
                for alias in &import.names {
                    self.check_import(&alias.name, alias.name.range);
                }
            }
            Stmt::ImportFrom(import) => {
                for alias in &import.names {
                    let path = imported_path(import, alias);
                    self.check_import(path.strip_suffix(".*").unwrap_or(&path), alias.name.range);
                }
            }
            _ => {}
        }
    }

    fn check_import(&mut self, path: &str, range: TextRange) {
        if matches!(library::find_path(path), Found::Module | Found::Value)
            || path == OWN_MODULE
            || self.is_in_catalog(path)
            || self.own_name(path).is_some()
        {
            return;
        }
        let top = path.split('.').next().unwrap_or_default();
        if library::find_path(top) != Found::Module && !self.actions.is_plugin(top) {
            self.refused_imports.insert(top.into());
        }
        self.refused_imports.insert(path.into());
        self.unknown_callees.push(path.to_owned());
        self.report_unsupported(path, range);
    }
}
