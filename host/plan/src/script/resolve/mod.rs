//! Works out what each name of a script means, and finds its call sites.

mod actions;
mod bindings;
mod callees;
mod names;
mod paths;
mod sites;
mod unknown;
mod walk;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, Stmt, StmtExpr};
use ruff_text_size::{Ranged, TextRange};

use self::actions::Actions;
pub(crate) use self::actions::spelling;
use self::names::Names;
use self::walk::ScopeVisitor;
use super::analysis::{Analysis, Main, ScopeId, ScopeKind, VariableId};
use super::literal;
use super::report::Report;
use super::text::ScriptText;
use crate::Catalog;

pub(super) struct Resolved<'a> {
    pub analysis: Analysis<'a>,
    /// Whether the script names any action or plugin of the catalog.
    pub names_the_catalog: bool,
    /// What it calls that is not known, as written.
    pub unknown_callees: Vec<String>,
}

pub(super) fn resolve<'a>(
    catalog: &'a Catalog,
    text: &'a ScriptText,
    body: &'a [Stmt],
    report: &mut Report<'_>,
) -> Resolved<'a> {
    let mut found = bindings::collect(body);
    let mut analysis = Analysis {
        text,
        body,
        scopes: std::mem::take(&mut found.scopes),
        scope_places: std::mem::take(&mut found.scope_places),
        variables: Vec::new(),
        sites: Vec::new(),
        main: None,
        last_expression: last_expression(body),
        meanings: HashMap::with_capacity_and_hasher(4 * found.all.len(), Default::default()),
        site_places: HashMap::default(),
    };
    let names = Names::new(&found, &mut analysis, report);
    let functions = body.iter().filter_map(Stmt::as_function_def_stmt);
    let main = functions.rev().find(|def| def.name.as_str() == "main");
    analysis.main = main.map(|def| Main { def, is_called: false });
    let mut resolver = Resolver {
        main: main.and_then(|def| Some((analysis.bound(&def.name)?, def.range))),
        analysis,
        names,
        actions: Actions::new(catalog),
        members: found.members,
        report,
        scope: 0,
        place: Place { is_certain: true, is_handled: false, is_hint: false },
        assigned: None,
        refused_imports: HashSet::default(),
        names_the_catalog: false,
        unknown_callees: Vec::new(),
    };
    resolver.visit_body(body);
    let Resolver { mut analysis, names_the_catalog, unknown_callees, .. } = resolver;
    sites::number(&mut analysis);
    Resolved { analysis, names_the_catalog, unknown_callees }
}

fn last_expression(body: &[Stmt]) -> Option<&StmtExpr> {
    match body.last()? {
        Stmt::If(guard) if is_main_guard(&guard.test) => guard.body.last()?.as_expr_stmt(),
        last => last.as_expr_stmt(),
    }
}

/// Whether `test` is `__name__ == "__main__"`.
pub(super) fn is_main_guard(test: &Expr) -> bool {
    let Expr::Compare(compare) = test else { return false };
    compare.left.as_name_expr().is_some_and(|name| name.id == "__name__")
        && matches!(&*compare.ops, [op] if op.is_eq())
        && compare.comparators.first().and_then(literal::text) == Some("__main__")
}

/// What surrounds the code that is being resolved.
#[derive(Clone, Copy)]
struct Place {
    is_certain: bool,
    is_handled: bool,
    /// A type hint is never evaluated, so nothing in it is a fault.
    is_hint: bool,
}

/// The second pass: every place that reads a name.
struct Resolver<'a, 'c, 'r> {
    analysis: Analysis<'a>,
    names: Names<'a>,
    actions: Actions<'a>,
    /// The names of the script's own methods and attributes.
    members: HashSet<&'a str>,
    report: &'c mut Report<'r>,
    /// The variable `main`, and its definition.
    main: Option<(VariableId, TextRange)>,
    scope: ScopeId,
    place: Place,
    /// The variable that the current statement assigns, and where its value starts.
    assigned: Option<(&'a str, &'a Expr)>,
    /// Their uses are not reported again.
    refused_imports: HashSet<Rc<str>>,
    names_the_catalog: bool,
    unknown_callees: Vec<String>,
}

impl Resolver<'_, '_, '_> {
    fn within(&mut self, place: Place, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.place, place);
        walk(self);
        self.place = outer;
    }

    fn uncertain(&self) -> Place {
        Place { is_certain: false, ..self.place }
    }
}

impl<'a> ScopeVisitor<'a> for Resolver<'a, '_, '_> {
    fn in_scope(&mut self, kind: ScopeKind, range: TextRange, walk: impl FnOnce(&mut Self)) {
        let Some(inner) = self.analysis.scope_of(&range) else { return };
        let outer = std::mem::replace(&mut self.scope, inner);
        let is_certain = self.main.is_some_and(|(_, main)| main == range);
        let is_handled = self.place.is_handled && kind != ScopeKind::Function;
        self.within(Place { is_certain, is_handled, ..self.place }, walk);
        self.scope = outer;
    }
}

impl<'a> Visitor<'a> for Resolver<'a, '_, '_> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        let name = |target: &'a Expr| Some(target.as_name_expr()?.id.as_str());
        self.assigned = match stmt {
            Stmt::Assign(it) => it.targets.first().and_then(name).zip(Some(&*it.value)),
            Stmt::AnnAssign(it) => name(&it.target).zip(it.value.as_deref()),
            _ => None,
        };
        match stmt {
            Stmt::Import(_) | Stmt::ImportFrom(_) => self.import(stmt),
            Stmt::AugAssign(assign) => {
                self.check_updated(&assign.target);
                walk::walk_stmt(self, stmt);
            }
            Stmt::Try(attempt) => {
                let is_handled = self.place.is_handled || !attempt.handlers.is_empty();
                let is_certain = self.place.is_certain && !is_handled;
                let place = Place { is_certain, is_handled, ..self.place };
                self.within(place, |it| it.visit_body(&attempt.body));
                self.within(self.uncertain(), |resolver| {
                    for handler in &attempt.handlers {
                        resolver.visit_except_handler(handler);
                    }
                    resolver.visit_body(&attempt.orelse);
                });
                self.visit_body(&attempt.finalbody);
            }
            Stmt::If(guard) if is_main_guard(&guard.test) => walk::walk_stmt(self, stmt),
            Stmt::If(_) | Stmt::For(_) | Stmt::While(_) | Stmt::Match(_) | Stmt::With(_) => {
                self.within(self.uncertain(), |it| walk::walk_stmt(it, stmt));
            }
            _ => walk::walk_stmt(self, stmt),
        }
    }

    fn visit_annotation(&mut self, hint: &'a Expr) {
        self.within(Place { is_hint: true, ..self.place }, |it| it.visit_expr(hint));
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if !name.ctx.is_load() => {}
            Expr::Name(_) | Expr::Attribute(_) => self.value(expr),
            Expr::Call(call) if !self.place.is_hint => self.call(call),
            Expr::If(_) | Expr::BoolOp(_) => {
                self.within(self.uncertain(), |it| walk::walk_expr(it, expr));
            }
            _ => walk::walk_expr(self, expr),
        }
    }
}

/// A name and the attributes after it, such as `a.b.c`.
struct Chain<'a> {
    name: &'a str,
    /// `a`, `a.b` and `a.b.c`.
    links: smallvec::SmallVec<[&'a Expr; 4]>,
}

impl<'a> Chain<'a> {
    /// Fails with what the attributes are read from, if that is no name.
    fn of(mut expr: &'a Expr) -> Result<Self, &'a Expr> {
        let mut links = smallvec::SmallVec::new();
        loop {
            links.push(expr);
            match expr {
                Expr::Attribute(attribute) => expr = &attribute.value,
                Expr::Name(name) => {
                    links.reverse();
                    return Ok(Self { name: name.id.as_str(), links });
                }
                other => return Err(other),
            }
        }
    }

    fn attributes(&self) -> impl Iterator<Item = &'a str> {
        self.links.iter().filter_map(|link| Some(link.as_attribute_expr()?.attr.as_str()))
    }

    fn root_range(&self) -> TextRange {
        self.links[0].range()
    }

    fn range(&self) -> TextRange {
        self.links[self.links.len() - 1].range()
    }

    /// The dotted path, with `root` for the name.
    fn path(&self, root: &str) -> String {
        self.attributes().fold(root.to_owned(), |path, attribute| path + "." + attribute)
    }
}
