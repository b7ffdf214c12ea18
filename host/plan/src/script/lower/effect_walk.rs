//! Collects what one function or expression does itself, and what it calls.

use foldhash::HashSet;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Comprehension, Expr, ExprCall, Operator, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::call_graph::{
    CATCHES, CHANGES, Callee, Graph, ITERATES, OVERLAPS, PAUSES, READS, RUNS_FUNCTION,
};
use super::facts::Facts;
use super::shapes::{self, UNCHANGING_METHODS, is_among};
use crate::Effect;
use crate::script::analysis::{Analysis, VariableId};

const UNCHANGING_MODULES: &str = "base64 binascii calendar collections copy dataclasses datetime decimal \
    fnmatch hashlib html json math operator os pathlib re statistics string textwrap typing unicodedata urllib";

pub(super) struct Walk<'a> {
    analysis: &'a Analysis<'a>,
    facts: &'a Facts<'a>,
    root: Option<TextRange>,
    pub flags: u8,
    pub uses: Vec<Callee<'a>>,
    /// Functions that are used as values.
    pub escaping: Vec<Callee<'a>>,
    /// Variables that are given a new container, and those that are given anything else.
    pub fresh: HashSet<VariableId>,
    pub shared: HashSet<VariableId>,
    /// Variables whose value is changed in place.
    changed: Vec<VariableId>,
}

impl<'a> Walk<'a> {
    pub fn new(analysis: &'a Analysis<'a>, facts: &'a Facts<'a>, root: Option<TextRange>) -> Self {
        Self {
            analysis,
            facts,
            root,
            flags: 0,
            uses: Vec::new(),
            escaping: Vec::new(),
            fresh: HashSet::default(),
            shared: HashSet::default(),
            changed: Vec::new(),
        }
    }

    /// `caller` is what was walked, unless that is the top level.
    pub fn add_to(self, graph: &mut Graph<'a>, caller: Option<Callee<'a>>) {
        if let Some(caller) = caller {
            graph.note(caller, self.own_flags());
            for callee in self.uses {
                graph.link(callee, caller);
            }
        }
        for callee in self.escaping {
            graph.link(callee, Callee::Unknown);
        }
    }

    pub fn own_flags(&self) -> u8 {
        let is_private = |it| self.fresh.contains(it) && !self.shared.contains(it);
        if self.changed.iter().all(is_private) { self.flags } else { self.flags | CHANGES }
    }

    fn change(&mut self, container: &Expr) {
        match self.analysis.variable(container) {
            Some(variable) => self.changed.push(variable),
            None => self.flags |= CHANGES,
        }
    }

    /// The function or class that `expr` certainly is.
    fn callee(&self, expr: &Expr) -> Option<Callee<'a>> {
        let Some(id) = self.analysis.variable(expr) else {
            return expr.is_lambda_expr().then(|| Callee::Lambda(expr.start()));
        };
        let variable = self.analysis.variables.get(id)?;
        match variable.value {
            Some(Expr::Lambda(lambda)) => Some(Callee::Lambda(lambda.start())),
            _ if variable.function.is_some() => Some(Callee::Variable(id)),
            _ => self.facts.classes.contains_key(&id).then_some(Callee::Variable(id)),
        }
    }

    pub fn invoke_unknown(&mut self) {
        self.flags |= CHANGES | RUNS_FUNCTION;
        self.uses.push(Callee::Unknown);
    }

    pub fn invoke(&mut self, callee: &'a Expr) {
        if let Some(known) = self.callee(callee) {
            self.uses.push(known);
        } else if let Some(path) = shapes::path(self.analysis, callee) {
            self.flags |= library_effects(path);
        } else if let Expr::Attribute(method) = callee {
            let (name, receiver) = (method.attr.as_str(), &*method.value);
            self.visit_expr(receiver);
            self.uses.push(Callee::Method(name));
            let is_own = self.facts.methods.contains(name);
            let is_native = shapes::is_native_method(name);
            if !is_own && !is_native {
                self.invoke_unknown();
            } else if is_native && !is_among(name, UNCHANGING_METHODS) {
                self.change(receiver);
            }
        } else if shapes::library_call(self.analysis, callee)
            .is_some_and(|(path, _)| path.starts_with("operator."))
        {
            self.visit_expr(callee);
        } else if callee.is_name_expr() && self.analysis.meaning(callee).is_none() {
            // An unknown name has been reported.
        } else if !callee.is_none_literal_expr() {
            self.uses.extend(self.analysis.variable(callee).map(Callee::Variable));
            self.visit_expr(callee);
            self.invoke_unknown();
        }
    }

    fn call(&mut self, call: &'a ExprCall) {
        let analysis = self.analysis;
        if let Some(site) = analysis.site(call).and_then(|index| analysis.sites.get(index)) {
            let is_read = site.action.is_some_and(|it| it.def.effect != Effect::Write);
            self.flags |= PAUSES | if is_read && site.hook.is_none() { READS } else { CHANGES };
            for argument in &site.arguments {
                self.visit_expr(argument.value);
            }
            return;
        }
        self.invoke(&call.func);
        let path = shapes::path(analysis, &call.func);
        let first = call.arguments.args.first();
        let callback = match path {
            Some("map" | "filter" | "functools.reduce") => first,
            _ => call.arguments.find_keyword("key").map(|keyword| &keyword.value),
        };
        if let Some(callback) = callback.filter(|_| path.is_some() || call.func.is_attribute_expr())
        {
            self.invoke(callback);
        }
        if matches!(path, Some("any" | "all"))
            || shapes::consumed_argument(analysis, call).is_some()
        {
            self.flags |= ITERATES;
        }
        self.visit_arguments(&call.arguments);
    }
}

fn library_effects(path: &str) -> u8 {
    let (module, name) =
        (path.split('.').next().unwrap_or(""), path.rsplit('.').next().unwrap_or(""));
    match path {
        "time.sleep" | "asyncio.sleep" => PAUSES | CHANGES,
        "asyncio.gather" => OVERLAPS,
        "print" | "next" | "iter" | "setattr" | "exit" | "quit" | "json.dump" | "json.load" => {
            CHANGES
        }
        _ if matches!(name, "now" | "utcnow" | "today" | "setcontext" | "getcontext") => CHANGES,
        _ if module == path || is_among(module, UNCHANGING_MODULES) => 0,
        _ => CHANGES,
    }
}

impl<'a> Visitor<'a> for Walk<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let analysis = self.analysis;
        let assigned = match statement {
            Stmt::Assign(it) if it.targets.len() == 1 => it.targets.first().zip(Some(&*it.value)),
            Stmt::AnnAssign(it) => Some(&*it.target).zip(it.value.as_deref()),
            _ => None,
        };
        if let Some((target, value)) = assigned
            && let Some(variable) = analysis.variable(target)
            && shapes::is_fresh(analysis, value)
        {
            self.fresh.insert(variable);
            return self.visit_expr(value);
        }
        match statement {
            Stmt::FunctionDef(def) => {
                let defaults = def.parameters.iter().filter_map(|it| it.default());
                return defaults.for_each(|default| self.visit_expr(default));
            }
            Stmt::AugAssign(it) if it.target.is_name_expr() => {
                // Only a container changes in place, and no container takes a number but for `*=`.
                if !it.value.is_number_literal_expr() || it.op == Operator::Mult {
                    self.change(&it.target);
                }
                return self.visit_expr(&it.value);
            }
            // Even a private container may hold a list that is shared.
            Stmt::AugAssign(it) if !it.value.is_number_literal_expr() => self.flags |= CHANGES,
            Stmt::Global(_) | Stmt::Nonlocal(_) | Stmt::ClassDef(_) => self.flags |= CHANGES,
            Stmt::With(it) if !it.is_async || self.facts.has_async_contexts => {
                self.invoke_unknown();
                self.uses.extend(
                    ["__enter__", "__exit__", "__aenter__", "__aexit__"].map(Callee::Method),
                );
            }
            Stmt::Try(it) => self.flags |= if it.finalbody.is_empty() { CATCHES } else { CHANGES },
            Stmt::For(_) => self.flags |= ITERATES,
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_annotation(&mut self, _: &'a Expr) {}

    fn visit_comprehension(&mut self, clause: &'a Comprehension) {
        self.flags |= ITERATES;
        visitor::walk_comprehension(self, clause);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Some(callee) = self.callee(expr) {
            self.uses.push(callee);
            return self.escaping.push(callee);
        }
        match expr {
            Expr::Call(call) => return self.call(call),
            Expr::Name(name) if name.ctx.is_store() => {
                self.shared.extend(self.analysis.variable(expr))
            }
            Expr::Named(it) => {
                let is_private = |root| {
                    self.analysis
                        .variable(&it.target)
                        .is_some_and(|it| self.facts.is_confined(it, root))
                };
                if !self.root.is_none_or(is_private) {
                    self.flags |= CHANGES;
                }
            }
            Expr::Subscript(it) if !it.ctx.is_load() => self.change(&it.value),
            Expr::Attribute(it) if !it.ctx.is_load() => self.change(&it.value),
            Expr::Attribute(it) if self.facts.methods.contains(it.attr.as_str()) => {
                self.uses.push(Callee::Method(&it.attr));
                if !self.facts.properties.contains(it.attr.as_str()) {
                    self.escaping.push(Callee::Method(&it.attr));
                }
            }
            Expr::Await(it) if !it.value.is_call_expr() => self.invoke_unknown(),
            Expr::Starred(_) => self.flags |= ITERATES,
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) => {
                let outer = std::mem::take(&mut self.flags);
                visitor::walk_expr(self, expr);
                let first = match expr {
                    Expr::ListComp(it) => it.generators.first(),
                    Expr::SetComp(it) => it.generators.first(),
                    _ => expr.as_dict_comp_expr().and_then(|it| it.generators.first()),
                };
                let reads_once =
                    first.is_some_and(|it| shapes::is_from_action(self.analysis, &it.iter));
                if self.flags & READS != 0 && !reads_once {
                    self.flags |= OVERLAPS;
                }
                self.flags |= outer;
                return;
            }
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}
