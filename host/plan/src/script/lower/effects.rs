//! What evaluating an expression may do, through all the functions that it may call.

use foldhash::HashMap;
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Comprehension, Expr, Stmt, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange};

use super::call_graph::{CHANGES, Callee, Graph, ITERATES, OVERLAPS, RUNS_FUNCTION};
use super::effect_walk::Walk;
use super::facts::Facts;
use super::shapes;
use crate::script::analysis::{Analysis, ScopeKind};

pub(super) struct Effects<'a> {
    analysis: &'a Analysis<'a>,
    facts: &'a Facts<'a>,
    known: HashMap<Callee<'a>, u8>,
}

impl<'a> Effects<'a> {
    pub fn of_script(analysis: &'a Analysis<'a>, facts: &'a Facts<'a>) -> Self {
        let mut effects = Self { analysis, facts, known: HashMap::default() };
        if facts.functions.is_empty() && facts.lambdas.is_empty() && facts.classes.is_empty() {
            return effects;
        }
        let mut graph = Graph::default();
        let mut top = effects.walk(None);
        top.visit_body(analysis.body);
        top.add_to(&mut graph, None);
        for lambda in &facts.lambdas {
            let mut walk = effects.walk(None);
            walk.visit_expr(&lambda.body);
            walk.add_to(&mut graph, Some(Callee::Lambda(lambda.start())));
            graph.link(Callee::Lambda(lambda.start()), Callee::Unknown);
        }
        for def in &facts.functions {
            effects.add_function(def, &mut graph);
        }
        for (variable, class) in &facts.classes {
            graph.note(Callee::Variable(*variable), RUNS_FUNCTION);
            for name in ["__init__", "__post_init__"] {
                graph.link(Callee::Method(name), Callee::Variable(*variable));
            }
            // A field's `default_factory` runs when the class is called.
            let mut walk = effects.walk(None);
            for field in class.body.iter().filter_map(Stmt::as_ann_assign_stmt) {
                let call = field.value.as_ref().and_then(|value| value.as_call_expr());
                if let Some(factory) =
                    call.and_then(|it| it.arguments.find_keyword("default_factory"))
                {
                    walk.invoke(&factory.value);
                }
            }
            walk.uses.extend(
                class.bases().iter().filter_map(|it| analysis.variable(it)).map(Callee::Variable),
            );
            walk.add_to(&mut graph, Some(Callee::Variable(*variable)));
        }
        graph.link(Callee::Method("__call__"), Callee::Unknown);
        effects.known = graph.solve();
        effects
    }

    fn add_function(&self, def: &'a StmtFunctionDef, graph: &mut Graph<'a>) {
        let analysis = self.analysis;
        let Some(variable) = analysis.bound(&def.name) else { return };
        let mut walk = self.walk(None);
        let mut parameters = def.parameters.iter().filter_map(|it| analysis.bound(it.name()));
        if matches!(def.name.as_str(), "__init__" | "__post_init__") {
            walk.fresh.extend(parameters.next());
        }
        walk.shared.extend(parameters);
        walk.flags |= RUNS_FUNCTION;
        walk.visit_body(&def.body);
        if self.facts.yields.contains_key(&def.start()) {
            walk.flags |= CHANGES;
        }
        for decorator in &def.decorator_list {
            match shapes::decorator_path(analysis, &decorator.expression) {
                Some("staticmethod" | "classmethod" | "property") => {}
                Some(_) => walk.flags |= CHANGES,
                None if shapes::is_setter(decorator) => {}
                None => {
                    walk.invoke_unknown();
                    walk.escaping.push(Callee::Variable(variable));
                }
            }
        }
        walk.add_to(graph, Some(Callee::Variable(variable)));
        let scope = analysis.variables.get(variable).and_then(|it| analysis.scopes.get(it.scope));
        if scope.is_some_and(|scope| scope.kind == ScopeKind::Class) {
            graph.link(Callee::Variable(variable), Callee::Method(&def.name));
        }
    }

    fn walk(&self, root: Option<TextRange>) -> Walk<'a> {
        Walk::new(self.analysis, self.facts, root)
    }

    fn total(&self, walk: &Walk<'a>) -> u8 {
        let used = walk.uses.iter().filter_map(|callee| self.known.get(callee));
        used.fold(walk.own_flags(), |flags, more| flags | more)
    }

    /// Of evaluating `parts`. A variable that is mentioned only inside `whole` may change.
    pub fn of_parts(&self, parts: impl IntoIterator<Item = &'a Expr>, whole: TextRange) -> u8 {
        let mut walk = self.walk(Some(whole));
        for part in parts {
            walk.visit_expr(part);
        }
        self.total(&walk)
    }

    pub fn of(&self, expr: &'a Expr) -> u8 {
        self.of_parts([expr], expr.range())
    }

    pub fn of_calling(&self, callee: &'a Expr) -> u8 {
        let mut walk = self.walk(Some(callee.range()));
        walk.invoke(callee);
        self.total(&walk)
    }

    pub fn of_function(&self, def: &StmtFunctionDef) -> u8 {
        let variable = self.analysis.bound(&def.name);
        variable.and_then(|it| self.known.get(&Callee::Variable(it)).copied()).unwrap_or(0)
    }

    /// Whether something with these effects may be evaluated early and more than once.
    pub fn can_repeat(&self, flags: u8) -> bool {
        flags & (CHANGES | OVERLAPS) == 0 && !(flags & ITERATES != 0 && self.facts.keeps_iterators)
    }

    /// Of taking an item from any iterator that is not consumed where it is made.
    pub fn of_iterators(&self) -> u8 {
        let functions = self.facts.functions.iter().filter(|def| {
            self.facts.yields.contains_key(&def.start())
                || matches!(def.name.as_str(), "__iter__" | "__next__")
        });
        let iterators = self.facts.iterators.iter().map(|it| self.of_advancing(it));
        functions
            .map(|def| self.of_function(def))
            .chain(iterators)
            .fold(0, |flags, more| flags | more)
    }

    /// Of taking items from the iterator that `expr` makes.
    fn of_advancing(&self, expr: &'a Expr) -> u8 {
        if let Expr::Generator(it) = expr {
            return self.of_parts(repeated_parts(&it.generators).chain([&*it.elt]), it.range);
        }
        let Some((path, call)) = shapes::library_call(self.analysis, expr) else { return 0 };
        match (path, &*call.arguments.args) {
            (
                "map" | "filter" | "iter" | "itertools.takewhile" | "itertools.dropwhile",
                [first, _, ..],
            ) => self.of_calling(first),
            _ => 0,
        }
    }
}

/// What the clauses of a comprehension evaluate for each item.
pub(super) fn repeated_parts(clauses: &[Comprehension]) -> impl Iterator<Item = &Expr> {
    let conditions = clauses.iter().flat_map(|clause| &clause.ifs);
    conditions.chain(clauses.iter().skip(1).map(|clause| &clause.iter))
}
