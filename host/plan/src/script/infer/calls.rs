//! Calls of the script's own functions.

use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::Inferrer;
use super::faults::Fault;
use super::frames::{Activation, Body, FrameId};
use super::heap::Kind;
use super::reads::{Access, Key};
use super::values::{Arguments, Atom, FunctionId, Values};

/// A call that is nested more deeply is run later, so the stack holds this and one function's depth.
const MAX_DEPTH: usize = 100;
/// How many levels a call counts as.
const CALL_DEPTH: usize = 3;

impl<'a> Inferrer<'a> {
    pub(super) fn call(&mut self, call: &'a ExprCall) -> Values<'a> {
        if let Some(site) = self.analysis.site(call) {
            return self.site(site);
        }
        match (&*call.func, self.analysis.meaning(&call.func)) {
            (Expr::Attribute(method), None) => self.method_call(method, call),
            _ => {
                let callee = self.eval(&call.func);
                let arguments = self.arguments(call);
                if callee.only() == Some(Atom::Library("json.loads"))
                    && let Some(text) = call.arguments.args.first()
                {
                    self.refuse_whole_result(&arguments.at(0), text.range());
                }
                self.call_with_literal(&callee, &arguments, call)
                    .unwrap_or_else(|| self.invoke(&callee, &arguments, call.range()))
            }
        }
    }

    fn refuse_whole_result(&mut self, given: &Values<'a>, at: TextRange) {
        let result = given.only().filter(|atom| {
            matches!(atom, Atom::Result(_)) && !self.guards.tested_values.contains(atom)
        });
        self.note(at, result.map(Fault::NoText), true);
    }

    pub(super) fn arguments(&mut self, call: &'a ExprCall) -> Arguments<'a> {
        let (positional, spread) = self.sequence(&call.arguments.args);
        let spread = spread.unwrap_or_default();
        let mut arguments = Arguments { positional, spread, ..Arguments::default() };
        for keyword in &call.arguments.keywords {
            let value = self.eval(&keyword.value);
            match &keyword.arg {
                Some(name) => arguments.keywords.push((name.as_str(), value)),
                None => arguments.mappings = arguments.mappings.or(&value),
            }
        }
        arguments
    }

    /// Calls whatever `callee` may be. What the call makes is known by the range `at`.
    pub(super) fn invoke(
        &mut self,
        callee: &Values<'a>,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Values<'a> {
        let mut result = Values::default();
        self.depth += CALL_DEPTH;
        for atom in callee.iter() {
            self.fuel = self.fuel.saturating_sub(1);
            result.join(&match atom {
                _ if self.fuel == 0 => Atom::Any.into(),
                Atom::Function(function) => self.call_function(function, None, arguments, at),
                Atom::Method(function, receiver) => {
                    self.call_function(function, Some(Atom::Object(receiver).into()), arguments, at)
                }
                _ if self.depth > 2 * MAX_DEPTH => Atom::Any.into(),
                Atom::Library(name) => self.call_library(name, arguments, at),
                Atom::Getter(key, offset) => {
                    let range = TextRange::at(offset.into(), TextSize::of(key));
                    self.read(&arguments.at(0), Key { name: key, range }, Access::Attribute)
                }
                Atom::Object(class) if self.heap[class].kind == Kind::Class => {
                    self.instantiate(class, arguments, at)
                }
                Atom::NONE => Values::default(),
                _ => self.call_unknown(&atom.into(), arguments, at),
            });
        }
        self.depth -= CALL_DEPTH;
        result
    }

    /// As [`invoke`](Self::invoke), for a call that is really made at some later time.
    pub(super) fn invoke_untimely(
        &mut self,
        callee: &Values<'a>,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Values<'a> {
        let outer = std::mem::replace(&mut self.now.is_untimely, true);
        let result = self.invoke(callee, arguments, at);
        self.now.is_untimely = outer;
        result
    }

    /// Calls `function` with one argument, as `key=` and `map` do.
    pub(super) fn apply(
        &mut self,
        function: &Values<'a>,
        argument: Values<'a>,
        at: TextRange,
    ) -> Values<'a> {
        self.invoke(function, &Arguments::of([argument]), at)
    }

    /// Code that is not modelled may keep, reorder or call what it is given.
    pub(super) fn call_unknown(
        &mut self,
        callee: &Values<'a>,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Values<'a> {
        let given = arguments.all().or(callee);
        let held: Values<'a> = given.iter().filter(|atom| self.may_hold_others(*atom)).collect();
        if held.is_empty() {
            return Atom::Any.into();
        }
        let id = self.make(at, Kind::Unknown);
        self.heap.add(id, &held);
        let unknown = Values::from(Atom::Object(id));

        let callbacks: Values<'a> = held.iter().filter(|atom| atom.is_function()).collect();
        let anything = Arguments { spread: unknown.clone(), ..Arguments::default() };
        let results = self.invoke_untimely(&callbacks, &anything, at);
        self.heap.add(id, &results);
        unknown
    }

    pub(super) fn call_function(
        &mut self,
        function: FunctionId,
        receiver: Option<Values<'a>>,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Values<'a> {
        let frame = self.frames.for_call(function, at, self.now.frame);
        let bound = self.bind_arguments(function, frame, receiver, arguments);
        let known = &mut self.frames.all[frame];
        let has_run = known.run_in == self.frames.pass;
        known.parameters.resize_with(bound.len(), Values::default);
        for (parameter, values) in known.parameters.iter_mut().zip(&bound) {
            self.heap.has_grown |= parameter.join(values) && has_run;
        }
        if self.depth > MAX_DEPTH {
            self.frames.postponed.push(frame);
            let given = arguments.all().iter().filter(|it| !it.is_function()).collect();
            return self.call_unknown(&given, &Arguments::default(), at);
        }
        if !has_run {
            self.run(frame);
        }
        self.value_of(frame)
    }

    pub(super) fn value_of(&self, frame: FrameId) -> Values<'a> {
        let frame = &self.frames.all[frame];
        frame.yielded.map_or_else(|| frame.returned.clone(), |id| Atom::Object(id).into())
    }

    /// The values of the parameters, in their order.
    fn bind_arguments(
        &mut self,
        function: FunctionId,
        frame: FrameId,
        receiver: Option<Values<'a>>,
        arguments: &Arguments<'a>,
    ) -> Vec<Values<'a>> {
        let Some(parameters) = self.frames.functions[function].parameters else {
            return Vec::new();
        };
        self.fuel = self.fuel.saturating_sub(parameters.len() * (1 + arguments.keywords.len()) / 4);
        let mut positional = receiver.iter().chain(&arguments.positional);
        let by_position = parameters.posonlyargs.len() + parameters.args.len();
        let mut bound = Vec::with_capacity(parameters.len());
        for (index, parameter) in parameters.iter_non_variadic_params().enumerate() {
            let name = parameter.name().as_str();
            let given = if index < by_position { positional.next() } else { None };
            bound.push(match given.or(arguments.keyword(name)) {
                Some(values) => values.clone(),
                None => {
                    let default = self.frames.functions[function].defaults[index].clone();
                    let values = default.or(&self.peek(&arguments.mappings, name));
                    if index < by_position { values.or(&arguments.spread) } else { values }
                }
            });
        }
        if let Some(args) = &parameters.vararg {
            let id = self.heap.make(args.range, frame, Kind::Tuple);
            self.heap.set_items(id, &positional.cloned().collect::<Vec<_>>());
            self.heap.add(id, &arguments.spread);
            bound.insert(by_position, Atom::Object(id).into());
        }
        if let Some(kwargs) = &parameters.kwarg {
            let id = self.heap.make(kwargs.range, frame, Kind::Dict);
            for (name, values) in &arguments.keywords {
                if parameters.find(name).is_none() {
                    self.heap.set_field(id, name, values);
                }
            }
            self.heap.add_bases(id, &arguments.mappings);
            bound.push(Atom::Object(id).into());
        }
        bound
    }

    fn run(&mut self, frame: FrameId) {
        let Some(id) = self.frames.all[frame].function else { return };
        self.frames.all[frame].run_in = self.frames.pass;
        let function = &mut self.frames.functions[id];
        (function.run_in, function.running) = (self.frames.pass, Some(frame));
        let (parameters, body, scope) = (function.parameters, function.body, function.scope);
        let enclosing = self.frames.innermost[scope].replace(frame);
        let (outer, mark) = (self.now, self.branches.mark());
        // The top level and `main` are run once, so their tests choose between no calls.
        let is_conditional = (outer.is_conditional || outer.may_have_left) && !self.is_in_main();
        let expects_missing = outer.expects_missing;
        let known = &self.frames.all[frame];
        let is_untimely = outer.is_untimely || known.is_shared || known.yielded.is_some();
        self.now = Activation {
            frame,
            is_conditional,
            expects_missing,
            is_untimely,
            ..Activation::default()
        };
        self.branches.is_reachable = true;
        for (index, parameter) in parameters.into_iter().flatten().enumerate() {
            let values = self.frames.all[frame].parameters.get(index).cloned().unwrap_or_default();
            self.assign_identifier(parameter.name(), values);
        }
        let last = match body {
            Body::Expression(expr) => self.eval(expr),
            Body::Statements(body) => {
                self.block(body);
                if self.branches.is_reachable { Atom::NONE.into() } else { Values::default() }
            }
        };
        self.give_back(&last);
        self.branches.leave_function(mark);
        self.now = outer;
        self.frames.functions[id].running = None;
        self.frames.innermost[scope] = enclosing;
    }

    fn is_in_main(&self) -> bool {
        let main = self.analysis.main.as_ref().map(|main| main.def.range);
        let function = self.frames.all[self.now.frame].function;
        function.is_none_or(|id| Some(self.frames.functions[id].range) == main)
    }

    pub(super) fn give_back(&mut self, values: &Values<'a>) {
        self.heap.has_grown |= self.frames.all[self.now.frame].returned.join(values);
    }

    pub(super) fn yield_values(&mut self, values: &Values<'a>) {
        let id = self.make(TextRange::default(), Kind::List);
        self.heap.has_grown |= self.frames.all[self.now.frame].yielded.replace(id).is_none();
        self.heap.add(id, values);
    }

    /// Runs the postponed calls, and with unknown arguments each function that nothing has called.
    pub(super) fn run_remaining_functions(&mut self) {
        let (pass, mut next) = (self.frames.pass, 0);
        let anything = Atom::Any.into();
        let unknown =
            Arguments { spread: anything, mappings: Atom::Any.into(), ..Arguments::default() };
        self.now = Activation { is_untimely: true, ..Activation::default() };
        loop {
            if let Some(frame) = self.frames.postponed.pop() {
                if self.frames.all[frame].run_in != pass {
                    self.run(frame);
                }
                continue;
            }
            let Some(function) = self.frames.functions.get(next) else { return };
            if function.made_in == pass && function.run_in != pass {
                self.call_function(next, None, &unknown, function.range);
            }
            next += 1;
        }
    }
}
