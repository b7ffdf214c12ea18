//! The script's own functions: defining them, and following a call of one.

use ruff_python_ast::{Decorator, Expr, ExprLambda, Identifier, Parameters, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange};

use super::Tracer;
use super::contexts::{Context, Definition, Functions};
use super::deferred::Deferral;
use super::kinds::{Address, Kind, Part};
use super::levels::Scope;
use super::values::{Arguments, ContextId, Key, ObjectId, Value};
use super::variables::Frame;
use crate::flow::graph::{Node, What};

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
}
