//! What a script uses, which decides how all of it is lowered. A script pays only for what it uses.

use std::slice;

use foldhash::{HashMap, HashSet};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    ExceptHandler, Expr, ExprCall, ExprLambda, Operator, Stmt, StmtClassDef, StmtFunctionDef,
};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::appending::is_text;
use super::shapes;
use crate::script::analysis::{Analysis, Meaning, VariableId};

#[derive(Default)]
pub(super) struct Facts<'a> {
    /// It has something to run when it is stopped.
    pub has_finally: bool,
    /// It looks at exceptions, or raises one that Monty cannot.
    pub catches: bool,
    /// It awaits something other than a call, so a coroutine must wait to be awaited.
    pub keeps_awaitables: bool,
    /// An `async with` may be more than a semaphore.
    pub has_async_contexts: bool,
    /// An object may be false.
    pub has_truth: bool,
    /// An object has a length.
    pub has_length: bool,
    /// Objects are compared with `<`.
    pub has_order: bool,
    /// It uses `functools.cmp_to_key`.
    pub has_compared_keys: bool,
    /// Members of an enumeration are also strings or integers.
    pub has_mixed_enum: bool,
    /// It may look at the key of a `KeyError`, of which Monty keeps only the text.
    pub shows_keys: bool,
    /// It appends to a string with `+=`.
    pub appends_text: bool,
    /// It uses `datetime`.
    pub has_dates: bool,
    /// An iterator may be kept in a variable.
    pub keeps_iterators: bool,
    pub functions: Vec<&'a StmtFunctionDef>,
    pub lambdas: Vec<&'a ExprLambda>,
    pub classes: HashMap<VariableId, &'a StmtClassDef>,
    /// The classes that another inherits from.
    pub parents: HashSet<VariableId>,
    pub methods: HashSet<&'a str>,
    pub properties: HashSet<&'a str>,
    /// The attributes whose assignment goes through the prelude.
    pub guarded: HashSet<&'a str>,
    /// Where each generator function yields, in order, by the function's start.
    pub yields: HashMap<TextSize, Vec<TextSize>>,
    /// The iterators that are not consumed where they are made.
    pub iterators: Vec<&'a Expr>,
    /// For each variable, how many of its bindings can only give it a number or a string.
    scalar_bindings: HashMap<VariableId, usize>,
    /// For each variable, from its first mention to its last.
    mentions: HashMap<VariableId, TextRange>,
}

impl<'a> Facts<'a> {
    pub fn of(analysis: &'a Analysis<'a>) -> Self {
        let mut survey = Survey {
            analysis,
            facts: Facts::default(),
            function: None,
            consumed: HashSet::default(),
            looped_over: HashSet::default(),
            class_variables: Vec::new(),
            has_async_with: false,
            has_walrus: false,
            may_stop_iteration: false,
        };
        survey.visit_body(analysis.body);
        let mut facts = survey.facts;
        if !facts.parents.is_empty() {
            facts.guarded.extend(survey.class_variables);
        }
        facts.has_finally |= survey.has_async_with && facts.has_async_contexts;
        facts.catches |= facts.has_finally || survey.may_stop_iteration && !facts.yields.is_empty();
        if survey.has_walrus {
            for (range, meaning) in &analysis.meanings {
                if let Meaning::Variable(variable) = meaning {
                    let cover = facts.mentions.entry(*variable).or_insert(*range);
                    *cover = cover.cover(*range);
                }
            }
        }
        facts
    }

    /// Whether `expr` is a variable that never holds a container.
    pub fn is_scalar(&self, analysis: &Analysis<'_>, expr: &Expr) -> bool {
        analysis.variable(expr).is_some_and(|id| {
            self.scalar_bindings.get(&id)
                == analysis.variables.get(id).map(|variable| &variable.bindings)
        })
    }

    /// Whether the target of a `:=` is mentioned only inside `range`.
    pub fn is_confined(&self, variable: VariableId, range: TextRange) -> bool {
        self.mentions.get(&variable).is_some_and(|cover| range.contains_range(*cover))
    }
}

struct Survey<'a> {
    analysis: &'a Analysis<'a>,
    facts: Facts<'a>,
    /// The start of the function being visited.
    function: Option<TextSize>,
    consumed: HashSet<TextRange>,
    looped_over: HashSet<TextRange>,
    class_variables: Vec<&'a str>,
    has_async_with: bool,
    has_walrus: bool,
    /// It calls `next` without a default.
    may_stop_iteration: bool,
}

impl<'a> Survey<'a> {
    fn class(&mut self, class: &'a StmtClassDef) {
        let (analysis, facts) = (self.analysis, &mut self.facts);
        facts.classes.extend(analysis.bound(&class.name).map(|variable| (variable, class)));
        facts.parents.extend(class.bases().iter().filter_map(|base| analysis.variable(base)));
        let bases: Vec<_> =
            class.bases().iter().filter_map(|it| shapes::path(analysis, it)).collect();
        let is_enum = bases.iter().any(|base| base.starts_with("enum."));
        let is_mixed = is_enum && bases != ["enum.Enum"];
        facts.has_length |= is_enum;
        facts.has_mixed_enum |= is_mixed;
        facts.has_order |= is_mixed;
        facts.has_truth |= is_mixed && bases.iter().any(|it| matches!(*it, "int" | "enum.IntEnum"));
        let has_option = |name| {
            let mut calls =
                class.decorator_list.iter().filter_map(|it| it.expression.as_call_expr());
            calls.any(|call| call.arguments.find_keyword(name).is_some())
        };
        facts.has_order |= has_option("order");
        let is_frozen = has_option("frozen");
        facts.catches |= is_frozen;
        for statement in &class.body {
            match statement {
                Stmt::FunctionDef(def) => self.method(def),
                Stmt::Assign(it) => {
                    let names = it.targets.iter().filter_map(Expr::as_name_expr);
                    self.class_variables.extend(names.map(|name| name.id.as_str()));
                }
                Stmt::AnnAssign(it) => match it.target.as_name_expr() {
                    Some(name) if is_frozen => self.facts.guarded.extend([name.id.as_str()]),
                    Some(name) if it.value.is_some() => self.class_variables.push(&name.id),
                    _ => {}
                },
                _ => {}
            }
        }
    }

    fn method(&mut self, def: &'a StmtFunctionDef) {
        let (name, facts) = (def.name.as_str(), &mut self.facts);
        facts.methods.insert(name);
        facts.has_length |= name == "__len__";
        facts.has_truth |= matches!(name, "__len__" | "__bool__");
        facts.has_order |= matches!(name, "__lt__" | "__le__" | "__gt__" | "__ge__");
        facts.has_async_contexts |= name == "__aenter__";
        facts.keeps_iterators |= name == "__next__";
        for decorator in &def.decorator_list {
            let path = shapes::path(self.analysis, &decorator.expression);
            if matches!(path, Some("property" | "functools.cached_property")) {
                facts.properties.insert(name);
                facts.guarded.insert(name);
            }
        }
    }

    fn call(&mut self, call: &'a ExprCall) {
        let arguments = &call.arguments;
        let path = shapes::path(self.analysis, &call.func);
        self.may_stop_iteration |= path == Some("next") && arguments.len() == 1;
        let index = match path {
            Some("any" | "all" | "next") => Some(0),
            _ => shapes::consumed_argument(self.analysis, call),
        };
        let argument = index.and_then(|index| arguments.args.get(index));
        self.consume(argument);
        self.facts.catches |= arguments.find_keyword("return_exceptions").is_some();
    }

    fn count_scalar_bindings(&mut self, statement: &Stmt) {
        let is_scalar = |value: &Expr| value.is_literal_expr() || value.is_f_string_expr();
        let targets = match statement {
            Stmt::Assign(it) if is_scalar(&it.value) => &*it.targets,
            Stmt::AnnAssign(it) if it.value.as_deref().is_some_and(is_scalar) => {
                slice::from_ref(&*it.target)
            }
            Stmt::AugAssign(it) if it.op != Operator::Mult || is_scalar(&it.value) => {
                slice::from_ref(&*it.target)
            }
            _ => &[],
        };
        for variable in targets.iter().filter_map(|target| self.analysis.variable(target)) {
            *self.facts.scalar_bindings.entry(variable).or_default() += 1;
        }
    }

    fn consume(&mut self, expr: Option<&Expr>) {
        let lazy = expr.filter(|expr| shapes::is_lazy(self.analysis, expr));
        self.consumed.extend(lazy.map(Ranged::range));
    }

    fn path(&mut self, path: &str) {
        let facts = &mut self.facts;
        facts.catches |= matches!(path, "sys.exit" | "exit" | "quit" | "contextlib.ExitStack");
        facts.has_async_contexts |= path == "contextlib.asynccontextmanager";
        facts.has_dates |= path.starts_with("datetime");
        facts.has_compared_keys |= path == "functools.cmp_to_key";
        facts.keeps_iterators |= matches!(path, "itertools.groupby" | "itertools.tee");
        if let Some(name) = path.strip_prefix("asyncio.") {
            let starts_task = matches!(name, "create_task" | "ensure_future");
            facts.catches |= starts_task;
            facts.keeps_awaitables |=
                starts_task || matches!(name, "gather" | "as_completed" | "to_thread");
        }
    }
}

impl<'a> Visitor<'a> for Survey<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let outer = self.function;
        self.count_scalar_bindings(statement);
        match statement {
            Stmt::FunctionDef(def) => {
                self.facts.functions.push(def);
                self.function = Some(def.start());
            }
            Stmt::ClassDef(class) => self.class(class),
            Stmt::Try(it) => {
                self.facts.catches = true;
                self.facts.shows_keys |=
                    it.handlers.iter().any(|ExceptHandler::ExceptHandler(handler)| {
                        let kind = handler
                            .type_
                            .as_ref()
                            .and_then(|kind| shapes::path(self.analysis, kind));
                        handler.name.is_some()
                            && matches!(
                                kind,
                                None | Some(
                                    "KeyError" | "LookupError" | "Exception" | "BaseException"
                                )
                            )
                    });
                self.facts.has_finally |= !it.finalbody.is_empty();
            }
            Stmt::With(it) if it.is_async => self.has_async_with = true,
            Stmt::With(_) => self.facts.has_finally = true,
            Stmt::Raise(it) => {
                self.facts.catches |= shapes::native_raise(self.analysis, it).is_none()
            }
            Stmt::AugAssign(it) => self.facts.appends_text |= is_text(&it.value),
            Stmt::For(it) => self.looped_over.extend([it.iter.range()]),
            Stmt::Assign(it) if matches!(&*it.targets, [Expr::Tuple(_) | Expr::List(_)]) => {
                self.consume(Some(&it.value));
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
        self.function = outer;
    }

    fn visit_annotation(&mut self, _: &'a Expr) {}

    fn visit_comprehension(&mut self, clause: &'a ruff_python_ast::Comprehension) {
        self.looped_over.insert(clause.iter.range());
        visitor::walk_comprehension(self, clause);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Some(path) = shapes::path(self.analysis, expr) {
            self.path(path);
        }
        if shapes::is_lazy(self.analysis, expr) && !self.consumed.contains(&expr.range()) {
            self.facts.iterators.push(expr);
            self.facts.keeps_iterators |= !self.looped_over.contains(&expr.range());
        }
        match expr {
            Expr::Call(call) => self.call(call),
            Expr::Starred(it) => self.consume(Some(&it.value)),
            Expr::Lambda(lambda) => self.facts.lambdas.push(lambda),
            Expr::Named(_) => self.has_walrus = true,
            Expr::Await(it) => self.facts.keeps_awaitables |= !it.value.is_call_expr(),
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                self.facts.keeps_iterators = true;
                if let Some(function) = self.function {
                    self.facts.yields.entry(function).or_default().push(expr.start());
                }
            }
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}
