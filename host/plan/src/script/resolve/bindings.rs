//! The first pass: every scope, and every place that binds a name.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    Alias, ExceptHandler, Expr, Identifier, Parameters, Pattern, Stmt, StmtFunctionDef,
    StmtImportFrom,
};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::walk::{self, ScopeVisitor};
use crate::script::analysis::{Scope, ScopeId, ScopeKind};
use crate::script::library;

pub(super) struct Binding<'a> {
    pub name: &'a str,
    pub range: TextRange,
    /// Where it is written, except that `:=` binds outside its comprehension.
    pub scope: ScopeId,
    /// Code of that scope before this offset runs before the binding.
    pub from: TextSize,
    pub kind: BindingKind<'a>,
}

pub(super) enum BindingKind<'a> {
    Assignment(&'a Expr),
    Function(&'a StmtFunctionDef),
    Import(Rc<str>),
    Other,
}

/// A `global` or `nonlocal`.
pub(super) struct Declaration<'a> {
    pub name: &'a Identifier,
    pub scope: ScopeId,
    pub is_global: bool,
}

#[derive(Default)]
pub(super) struct Bindings<'a> {
    pub scopes: Vec<Scope>,
    pub scope_places: HashMap<TextRange, ScopeId>,
    pub all: Vec<Binding<'a>>,
    pub declarations: Vec<Declaration<'a>>,
    /// The names of the script's own methods and attributes.
    pub members: HashSet<&'a str>,
}

pub(super) fn collect(body: &[Stmt]) -> Bindings<'_> {
    let mut collector = Collector::default();
    collector.found.scopes.push(Scope {
        kind: ScopeKind::Module,
        parent: None,
        is_deferred: false,
    });
    collector.visit_body(body);
    collector.found
}

/// The dotted path that `from … import alias` names.
pub(super) fn imported_path(import: &StmtImportFrom, alias: &Alias) -> String {
    let module = import.module.as_ref().map_or("", Identifier::as_str);
    format!("{}{module}.{}", ".".repeat(import.level.min(8) as usize), alias.name)
}

#[derive(Default)]
struct Collector<'a> {
    found: Bindings<'a>,
    scope: ScopeId,
    /// Where the outermost loop of this scope starts to repeat, inside one.
    loop_start: Option<TextSize>,
    statement_start: TextSize,
    /// Where the names that the current statement assigns get their values.
    assigned_at: TextSize,
}

impl<'a> Collector<'a> {
    fn bind(&mut self, name: &'a str, range: TextRange, kind: BindingKind<'a>) {
        let from = match self.found.scopes[self.scope].kind {
            ScopeKind::Comprehension | ScopeKind::Lambda => TextSize::default(),
            ScopeKind::Class => {
                self.found.members.insert(name);
                self.loop_start.unwrap_or(self.assigned_at)
            }
            _ => self.loop_start.unwrap_or(self.assigned_at),
        };
        self.found.all.push(Binding { name, range, scope: self.scope, from, kind });
    }

    fn bind_identifier(&mut self, name: &'a Identifier) {
        self.bind(name.as_str(), name.range, BindingKind::Other);
    }

    fn import(&mut self, alias: &'a Alias, path: &str) {
        let written = alias.asname.as_ref().unwrap_or(&alias.name);
        let name = written.as_str().split('.').next().unwrap_or_default();
        self.bind(name, written.range, BindingKind::Import(path.into()));
    }

    fn import_from(&mut self, import: &'a StmtImportFrom) {
        for alias in &import.names {
            if alias.name.as_str() != "*" {
                self.import(alias, &imported_path(import, alias));
                continue;
            }
            let module = import.module.as_ref().map_or("", Identifier::as_str);
            for name in library::members(module) {
                self.bind(
                    name,
                    alias.range,
                    BindingKind::Import(format!("{module}.{name}").into()),
                );
            }
        }
    }

    fn declare(&mut self, names: &'a [Identifier], is_global: bool) {
        let scope = self.scope;
        let declarations = names.iter().map(|name| Declaration { name, scope, is_global });
        self.found.declarations.extend(declarations);
    }

    fn assign(&mut self, target: &'a Expr, value: &'a Expr) {
        match target {
            Expr::Name(name) => self.bind(&name.id, name.range, BindingKind::Assignment(value)),
            _ => self.visit_expr(target),
        }
    }

    fn repeat(&mut self, start: TextSize, stmt: &'a Stmt) {
        let outer = self.loop_start;
        self.loop_start.get_or_insert(start);
        walk::walk_stmt(self, stmt);
        self.loop_start = outer;
    }
}

impl<'a> ScopeVisitor<'a> for Collector<'a> {
    fn in_scope(&mut self, kind: ScopeKind, range: TextRange, walk: impl FnOnce(&mut Self)) {
        let outer = (self.scope, self.loop_start, self.statement_start, self.assigned_at);
        let is_deferred = matches!(kind, ScopeKind::Function | ScopeKind::Lambda);
        self.found.scopes.push(Scope { kind, parent: Some(self.scope), is_deferred });
        self.scope = self.found.scopes.len() - 1;
        self.found.scope_places.insert(range, self.scope);
        if kind != ScopeKind::Comprehension {
            (self.loop_start, self.assigned_at) = (None, TextSize::default());
        }
        walk(self);
        (self.scope, self.loop_start, self.statement_start, self.assigned_at) = outer;
    }

    fn bind_parameters(&mut self, parameters: &'a Parameters) {
        for parameter in parameters {
            self.bind_identifier(parameter.name());
        }
    }
}

impl<'a> Visitor<'a> for Collector<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        let assigns = matches!(stmt, Stmt::Assign(_) | Stmt::AnnAssign(_) | Stmt::AugAssign(_));
        self.statement_start = stmt.start();
        self.assigned_at = if assigns { stmt.end() } else { stmt.start() };
        match stmt {
            Stmt::Assign(assign) if assign.targets.len() == 1 => {
                self.visit_expr(&assign.value);
                return self.assign(&assign.targets[0], &assign.value);
            }
            Stmt::AnnAssign(assign) => {
                if let Some(value) = &assign.value {
                    self.visit_expr(value);
                    return self.assign(&assign.target, value);
                }
            }
            Stmt::For(each) => return self.repeat(each.iter.end(), stmt),
            Stmt::While(_) => return self.repeat(stmt.start(), stmt),
            Stmt::FunctionDef(def) => {
                self.bind(def.name.as_str(), def.name.range, BindingKind::Function(def));
            }
            Stmt::ClassDef(class) => self.bind_identifier(&class.name),
            Stmt::Global(global) => self.declare(&global.names, true),
            Stmt::Nonlocal(nonlocal) => self.declare(&nonlocal.names, false),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Import(import) => {
                for alias in &import.names {
                    // `import a.b` binds `a`, and `import a.b as c` binds `a.b`.
                    let top = alias.name.split('.').next().unwrap_or_default();
                    self.import(alias, if alias.asname.is_some() { &alias.name } else { top });
                }
            }
            _ => {}
        }
        walk::walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if !name.ctx.is_load() => {
                self.bind(&name.id, name.range, BindingKind::Other);
            }
            Expr::Named(named) => {
                self.visit_expr(&named.value);
                let outer = (self.scope, self.assigned_at);
                while let Scope { kind: ScopeKind::Comprehension, parent: Some(parent), .. } =
                    self.found.scopes[self.scope]
                {
                    self.scope = parent;
                }
                // In `x if (x := …) else …` the use comes first in the text.
                self.assigned_at = self.statement_start;
                self.visit_expr(&named.target);
                (self.scope, self.assigned_at) = outer;
            }
            Expr::Attribute(attribute) if attribute.ctx.is_store() => {
                self.found.members.insert(attribute.attr.as_str());
                self.visit_expr(&attribute.value);
            }
            _ => walk::walk_expr(self, expr),
        }
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        if let Some(name) = &clause.name {
            self.bind_identifier(name);
        }
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let name = match pattern {
            Pattern::MatchAs(it) => it.name.as_ref(),
            Pattern::MatchStar(it) => it.name.as_ref(),
            Pattern::MatchMapping(it) => it.rest.as_ref(),
            _ => None,
        };
        if let Some(name) = name {
            self.bind_identifier(name);
        }
        visitor::walk_pattern(self, pattern);
    }
}
