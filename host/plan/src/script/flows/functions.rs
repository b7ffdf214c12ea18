//! The script's own functions: defining them, and following a call of one.

use foldhash::HashMap;
use ruff_python_ast::{
    Decorator, Expr, ExprLambda, Identifier, Parameters, Stmt, StmtClassDef, StmtFunctionDef,
};
use ruff_text_size::{Ranged, TextRange};

use super::Tracer;
use super::deferred::Deferral;
use super::heap::{Address, Kind, Part};
use super::levels::Scope;
use super::values::{Arguments, ContextId, Key, ObjectId, Value};
use super::variables::Frame;
use crate::flow::graph::{Node, What};
use crate::script::analysis::{Analysis, ScopeId};

#[derive(Clone, Copy)]
pub(super) enum Definition<'a> {
    Function(&'a StmtFunctionDef),
    Lambda(&'a ExprLambda),
    Class(&'a StmtClassDef),
}

pub(super) struct Functions<'a> {
    /// By scope, once the definition has been run.
    pub definitions: Vec<Option<Definition<'a>>>,
    /// For each scope, that of the function that it is part of, or 0.
    owners: Vec<ScopeId>,
    contexts: Vec<Context>,
    /// By the caller, the place of the call, and the function.
    context_places: HashMap<(ContextId, TextRange, ObjectId), ContextId>,
    /// The calls that are being followed.
    open: Vec<(ObjectId, ContextId)>,
}

#[derive(Default)]
struct Context {
    scope: ScopeId,
    /// Where the function was defined.
    parent: ContextId,
    /// When this pass first entered it, or 0.
    born: u32,
    /// If it calls itself: what decides whether it does, whether it fails, and which closure it is.
    recursion: Option<[Node; 3]>,
}

impl Functions<'_> {
    pub fn new(analysis: &Analysis<'_>) -> Self {
        let mut owners = Vec::with_capacity(analysis.scopes.len());
        for (index, scope) in analysis.scopes.iter().enumerate() {
            owners.push(scope.parent.filter(|_| !scope.is_deferred).map_or(index, |it| owners[it]));
        }
        Self {
            definitions: vec![None; owners.len()],
            owners,
            contexts: vec![Context::default()],
            context_places: HashMap::default(),
            open: Vec::new(),
        }
    }

    pub fn start_pass(&mut self, now: u32) {
        self.contexts.iter_mut().for_each(|context| context.born = 0);
        self.contexts[0].born = now;
    }

    pub fn born(&self, context: ContextId) -> u32 {
        self.contexts[context as usize].born
    }

    pub fn scope(&self, context: ContextId) -> ScopeId {
        self.contexts[context as usize].scope
    }

    /// The call that holds the variables of `scope`, for code in `context`.
    pub fn home(&self, mut context: ContextId, scope: ScopeId) -> ContextId {
        while context != 0 && self.scope(context) != self.owners[scope] {
            context = self.contexts[context as usize].parent;
        }
        context
    }
}

impl<'a> Definition<'a> {
    fn parameters(self) -> Option<&'a Parameters> {
        match self {
            Self::Function(def) => Some(&def.parameters),
            Self::Lambda(lambda) => lambda.parameters.as_deref(),
            Self::Class(_) => None,
        }
    }

    pub fn range(self) -> TextRange {
        match self {
            Self::Function(def) => def.range,
            Self::Lambda(lambda) => lambda.range,
            Self::Class(class) => class.range,
        }
    }
}

impl<'a> Tracer<'a> {
    pub(super) fn define_function(&mut self, def: &'a StmtFunctionDef) {
        let decorators = self.decorators(def.decorator_list.iter());
        let function = self.function(Definition::Function(def));
        let function = self.decorate(function, decorators);
        self.bind(&def.name, function);
    }

    pub(super) fn define_lambda(&mut self, lambda: &'a ExprLambda) -> Value {
        self.function(Definition::Lambda(lambda))
    }

    pub(super) fn decorators(
        &mut self,
        all: impl Iterator<Item = &'a Decorator>,
    ) -> Vec<(&'a Expr, Value)> {
        all.map(|it| (&it.expression, self.eval(&it.expression))).collect()
    }

    pub(super) fn decorate(&mut self, plain: Value, decorators: Vec<(&'a Expr, Value)>) -> Value {
        decorators.into_iter().rev().fold(plain, |inner, (expr, decorator)| {
            // The expression itself may be a call, which has a context of its own.
            let place = TextRange::empty(expr.start());
            self.at(place, |tracer| tracer.call_value(&decorator, &Arguments::of([inner])))
        })
    }

    fn function(&mut self, definition: Definition<'a>) -> Value {
        let Some(scope) = self.analysis.scope_of(&definition.range()) else {
            return self.lose("this function is not known");
        };
        self.functions.definitions[scope] = Some(definition);
        let function = self.make(Kind::Function(scope, self.frame.context));
        for parameter in
            definition.parameters().into_iter().flat_map(Parameters::iter_non_variadic_params)
        {
            if let Some(default) = parameter.default().map(|it| self.eval(it)) {
                self.fill(function, Some(Key::Name(parameter.name().as_str())), &default);
            }
        }
        Value::object(self.frame.callee, function)
    }

    /// `callee` decides whether it is this function that is called.
    pub(super) fn call_function(
        &mut self,
        function: ObjectId,
        callee: Node,
        arguments: &Arguments<'a>,
    ) -> Value {
        let Kind::Function(scope, parent) = self.heap[function].kind else {
            return Value::default();
        };
        let Some(definition) = self.functions.definitions[scope] else { return Value::default() };
        let open = self.functions.open.iter().find(|(other, _)| *other == function).map(|it| it.1);
        let mut given = self.match_parameters((function, callee), definition, arguments);
        if let Some(context) = open {
            return self.call_again(context, callee, &given);
        }
        let Functions { contexts, context_places, open, .. } = &mut self.functions;
        let context =
            *context_places.entry((self.frame.context, self.at, function)).or_insert_with(|| {
                contexts.push(Context { scope, parent, ..Context::default() });
                (contexts.len() - 1) as ContextId
            });
        open.push((function, context));
        let is_awaited = arguments.is_awaited;
        let result = match contexts[context as usize].recursion {
            None => self.start(context, definition, callee, given, is_awaited),
            Some([again, fails, closure]) => {
                self.edge(callee, closure);
                self.pass_to_recursion(context, &given);
                for (name, value) in &mut given {
                    *value = self
                        .analysis
                        .bound(name)
                        .map(|it| self.get(Address::Parameter(context, it)))
                        .unwrap_or_default();
                }
                let deferral =
                    Deferral { demand: again, timing: Node::CLEAN, shares_objects: true };
                // An inner call may be awaited later, even if this one is awaited at once.
                let (result, failure) =
                    self.defer(deferral, |it| it.start(context, definition, closure, given, false));
                self.edge(failure, fails);
                self.may_raise(fails, Node::CLEAN);
                let cell = self.cell(Address::Result(context));
                self.add(cell, &result);
                result
            }
        };
        self.functions.open.pop();
        result
    }

    /// A function calls itself. All of its calls are then followed as one.
    fn call_again(
        &mut self,
        context: ContextId,
        callee: Node,
        given: &[(&'a Identifier, Value)],
    ) -> Value {
        let recursion = &mut self.functions.contexts[context as usize].recursion;
        self.heap.has_grown |= recursion.is_none();
        let [again, fails, closure] =
            *recursion.get_or_insert_with(|| [(); 3].map(|()| self.graph.net.node()));
        self.edge(callee, closure);
        self.pass_to_recursion(context, given);
        let when = self.since(self.functions.born(context), u32::MAX);
        self.edge(when, again);
        self.may_raise(fails, Node::CLEAN);
        self.get(Address::Result(context))
    }

    fn pass_to_recursion(&mut self, context: ContextId, given: &[(&'a Identifier, Value)]) {
        for (name, value) in given {
            if let Some(variable) = self.analysis.bound(name) {
                let cell = self.cell(Address::Parameter(context, variable));
                self.add(cell, value);
            }
        }
    }

    /// Runs the function now, or makes the generator or coroutine that will.
    fn start(
        &mut self,
        context: ContextId,
        definition: Definition<'a>,
        callee: Node,
        given: Vec<(&'a Identifier, Value)>,
        is_awaited: bool,
    ) -> Value {
        let run = |tracer: &mut Self, generator| {
            let mut frame = Frame::new(context, tracer.control.levels.len(), callee);
            frame.generator = generator;
            tracer.run(frame, definition, given)
        };
        if self.outline.generators.contains(&definition.range()) {
            return self.lazy_iterator(&Value::default(), true, |tracer, generator| {
                let (returned, left) = run(tracer, Some(generator));
                tracer.add_part(generator, Part::Keys, &returned);
                tracer.edge(left, tracer.heap[generator].size());
            });
        }
        match definition {
            Definition::Function(def) if def.is_async && !is_awaited => {
                self.awaitable(|it| run(it, None).0)
            }
            _ => run(self, None).0,
        }
    }

    /// Returns its result, and what decides where it returns.
    fn run(
        &mut self,
        frame: Frame,
        definition: Definition<'a>,
        given: Vec<(&'a Identifier, Value)>,
    ) -> (Value, Node) {
        let context = frame.context as usize;
        let outer = std::mem::replace(&mut self.frame, frame);
        let ((), level) = self.within(Scope::Function, Node::CLEAN, |tracer| {
            if tracer.functions.contexts[context].born == 0 {
                tracer.functions.contexts[context].born = tracer.control.tick();
            }
            tracer.frame.receiver =
                given.first().map(|(_, value)| value.clone()).unwrap_or_default();
            for (name, value) in given {
                let node = tracer.label(value.node, name.range, What::Passed);
                if let Some(variable) = tracer.analysis.bound(name) {
                    tracer.set_variable(variable, Value { node, ..value });
                }
            }
            match definition {
                Definition::Function(def) => tracer.block(&def.body),
                Definition::Lambda(lambda) => tracer.frame.returned = tracer.eval(&lambda.body),
                Definition::Class(_) => {}
            }
        });
        let returned = std::mem::replace(&mut self.frame, outer).returned;
        self.heap.keep(&returned.objects);
        let result = self.with(returned, level.left);
        // If the script calls `main` itself, what that last returned may be its value.
        if self
            .analysis
            .main
            .as_ref()
            .is_some_and(|it| it.is_called && it.def.range == definition.range())
        {
            let (earlier, when) = (std::mem::take(&mut self.main_results), self.when());
            let all = self.either(earlier, &result);
            self.main_results = self.with(all, when);
        }
        (result, level.left)
    }

    fn match_parameters(
        &mut self,
        (function, callee): (ObjectId, Node),
        definition: Definition<'a>,
        arguments: &Arguments<'a>,
    ) -> Vec<(&'a Identifier, Value)> {
        let Some(parameters) = definition.parameters() else { return Vec::new() };
        let (known, by_position) =
            (arguments.positional.len(), parameters.posonlyargs.len() + parameters.args.len());
        let mut given = Vec::with_capacity(parameters.len());
        for (index, parameter) in parameters.iter_non_variadic_params().enumerate() {
            let (name, takes_position) = (parameter.name().as_str(), index < by_position);
            let by_name = arguments.keyword(name).filter(|_| index >= parameters.posonlyargs.len());
            if let Some(value) =
                arguments.positional.get(index).filter(|_| takes_position).or(by_name)
            {
                given.push((parameter.name(), value.clone()));
                continue;
            }
            let default = self.get(Address::Field(function, Key::Name(name)));
            let mut value = self.with(default, callee);
            if let Some(spread) = arguments.spread.as_ref().filter(|_| takes_position) {
                let (element, count) = (self.nth(spread, index - known), self.size(spread));
                value = self.either(value, &element);
                value = self.with(value, count);
            }
            if let Some(mapping) = &arguments.mapping {
                let entry = self.look_up(mapping, &Key::Name(name).into());
                self.include(&mut value, &entry);
            }
            given.push((parameter.name(), value));
        }
        if let Some(rest) = &parameters.vararg {
            let others = arguments.positional.get(by_position..).unwrap_or_default();
            let value = match &arguments.spread {
                // A wrapper hands its `*args` on as they are.
                Some(spread) if known == by_position => spread.clone(),
                spread => self.sequence(others, spread.as_ref(), Kind::Tuple),
            };
            given.push((&rest.name, value));
        }
        if let Some(rest) = &parameters.kwarg {
            let is_surplus = |name: &str| {
                !parameters.args.iter().chain(&parameters.kwonlyargs).any(|it| it.name() == name)
            };
            let keywords =
                arguments.keywords.iter().filter(|(name, _)| is_surplus(name)).cloned().collect();
            let surplus =
                Arguments { keywords, mapping: arguments.mapping.clone(), ..Arguments::default() };
            given.push((&rest.name, self.dict_of(&surplus, Kind::Dict)));
        }
        given
    }

    /// Whether a function only compares and reads attributes, so that it has no effect on anything.
    pub(super) fn only_looks(&self, function: ObjectId) -> bool {
        let Kind::Function(scope, _) = self.heap[function].kind else { return false };
        let Some(Definition::Function(def)) = self.functions.definitions[scope] else {
            return false;
        };
        self.only_looks_in(&def.body)
    }

    fn only_looks_in(&self, body: &[Stmt]) -> bool {
        let has_effect = |expr: &Expr| match expr {
            Expr::Name(_) | Expr::Attribute(_) | Expr::BoolOp(_) | Expr::UnaryOp(_) => false,
            Expr::Tuple(_) | Expr::If(_) => false,
            Expr::Compare(it) => it.ops.iter().any(|op| op.is_in() || op.is_not_in()),
            Expr::Call(call) => {
                !matches!(self.path_of(&call.func), Some("isinstance" | "len" | "type"))
            }
            _ => !expr.is_literal_expr(),
        };
        let looks = |expr: &Expr| !ruff_python_ast::helpers::any_over_expr(expr, has_effect);
        body.iter().all(|stmt| match stmt {
            Stmt::Return(it) => it.value.as_deref().is_none_or(looks),
            Stmt::Expr(it) => looks(&it.value),
            Stmt::If(it) => {
                it.elif_else_clauses.is_empty() && looks(&it.test) && self.only_looks_in(&it.body)
            }
            _ => false,
        })
    }
}
