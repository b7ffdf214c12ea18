//! What evaluating an expression may do, through all the functions that it may call.

use foldhash::{HashMap, HashSet};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Comprehension, Expr, ExprCall, Operator, Stmt, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::facts::Facts;
use super::shapes::{self, UNCHANGING_METHODS, is_among};
use crate::Effect;
use crate::script::analysis::{Analysis, ScopeKind, VariableId};

/// Makes a request of the host.
pub(super) const PAUSES: u8 = 1;
/// Calls a `pure` or `read` action.
pub(super) const READS: u8 = 1 << 1;
/// Evaluating it again, or earlier, could be noticed.
pub(super) const CHANGES: u8 = 1 << 2;
pub(super) const CATCHES: u8 = 1 << 3;
/// Runs a function that the script defines with `def`, or one that is not known.
pub(super) const RUNS_FUNCTION: u8 = 1 << 4;
/// Could use up an iterator that a variable holds.
pub(super) const ITERATES: u8 = 1 << 5;
/// Overlaps calls of its own.
pub(super) const OVERLAPS: u8 = 1 << 6;

const UNCHANGING_MODULES: &str = "base64 binascii calendar collections copy dataclasses datetime decimal \
    fnmatch hashlib html json math operator os pathlib re statistics string textwrap typing unicodedata urllib";

/// Something that can be called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee<'a> {
    Variable(VariableId),
    Lambda(TextSize),
    /// Every method of this name.
    Method(&'a str),
    /// Every function that is used as a value.
    Unknown,
}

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
        graph.add(None, top);
        for lambda in &facts.lambdas {
            let mut walk = effects.walk(None);
            walk.visit_expr(&lambda.body);
            graph.add(Some(Callee::Lambda(lambda.start())), walk);
            graph.link(Callee::Lambda(lambda.start()), Callee::Unknown);
        }
        for def in &facts.functions {
            effects.add_function(def, &mut graph);
        }
        for (variable, class) in &facts.classes {
            *graph.known.entry(Callee::Variable(*variable)).or_default() |= RUNS_FUNCTION;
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
            graph.add(Some(Callee::Variable(*variable)), walk);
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
        graph.add(Some(Callee::Variable(variable)), walk);
        let scope = analysis.variables.get(variable).and_then(|it| analysis.scopes.get(it.scope));
        if scope.is_some_and(|scope| scope.kind == ScopeKind::Class) {
            graph.link(Callee::Variable(variable), Callee::Method(&def.name));
        }
    }

    fn walk(&self, root: Option<TextRange>) -> Walk<'a> {
        Walk {
            analysis: self.analysis,
            facts: self.facts,
            root,
            flags: 0,
            uses: Vec::new(),
            escaping: Vec::new(),
            fresh: HashSet::default(),
            shared: HashSet::default(),
            changed: Vec::new(),
        }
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

    /// Whether taking an item from some iterator may make a request.
    pub fn has_pausing_iterators(&self) -> bool {
        let mut functions = self.facts.functions.iter().filter(|def| {
            self.facts.yields.contains_key(&def.start())
                || matches!(def.name.as_str(), "__iter__" | "__next__")
        });
        functions.any(|def| self.of_function(def) & PAUSES != 0)
            || self.facts.iterators.iter().any(|it| self.of_advancing(it) & PAUSES != 0)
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

/// Each callee's own effects, and who calls it.
#[derive(Default)]
struct Graph<'a> {
    known: HashMap<Callee<'a>, u8>,
    callers: HashMap<Callee<'a>, Vec<Callee<'a>>>,
}

impl<'a> Graph<'a> {
    fn link(&mut self, callee: Callee<'a>, caller: Callee<'a>) {
        self.callers.entry(callee).or_default().push(caller);
    }

    fn add(&mut self, caller: Option<Callee<'a>>, walk: Walk<'a>) {
        if let Some(caller) = caller {
            *self.known.entry(caller).or_default() |= walk.own_flags();
            for callee in walk.uses {
                self.link(callee, caller);
            }
        }
        for callee in walk.escaping {
            self.link(callee, Callee::Unknown);
        }
    }

    fn solve(mut self) -> HashMap<Callee<'a>, u8> {
        let mut pending: Vec<_> =
            self.known.iter().map(|(callee, flags)| (*callee, *flags)).collect();
        while let Some((callee, flags)) = pending.pop() {
            for caller in self.callers.get(&callee).into_iter().flatten() {
                let known = self.known.entry(*caller).or_default();
                if flags & !*known != 0 {
                    *known |= flags;
                    pending.push((*caller, *known));
                }
            }
        }
        self.known
    }
}

/// Collects what one function or expression does itself.
struct Walk<'a> {
    analysis: &'a Analysis<'a>,
    facts: &'a Facts<'a>,
    root: Option<TextRange>,
    flags: u8,
    uses: Vec<Callee<'a>>,
    /// Functions that are used as values.
    escaping: Vec<Callee<'a>>,
    /// Variables that are given a new container, and those that are given anything else.
    fresh: HashSet<VariableId>,
    shared: HashSet<VariableId>,
    /// Variables whose value is changed in place.
    changed: Vec<VariableId>,
}

impl<'a> Walk<'a> {
    fn own_flags(&self) -> u8 {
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

    fn invoke_unknown(&mut self) {
        self.flags |= CHANGES | RUNS_FUNCTION;
        self.uses.push(Callee::Unknown);
    }

    fn invoke(&mut self, callee: &'a Expr) {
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
