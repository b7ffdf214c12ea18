//! Calls: their arguments, and what each kind of callee does with them.

use ruff_python_ast::{Expr, ExprAttribute, ExprCall};
use ruff_text_size::Ranged;

use super::Tracer;
use super::comprehensions::Collect;
use super::kinds::{Address, Kind, Part, Wrapper};
use super::levels::Scope;
use super::names::{self, Does, Gives};
use super::values::{Arguments, Key, ObjectId, Value};
use crate::flow::graph::Node;
use crate::script::analysis::Meaning;

impl<'a> Tracer<'a> {
    /// The builtin or the member of a module that `expr` names.
    pub(super) fn path_of(&self, expr: &Expr) -> Option<&'a str> {
        match self.analysis.meaning(expr)? {
            Meaning::Builtin(name) => Some(name),
            Meaning::Library(path) => Some(path),
            Meaning::Variable(_) => None,
        }
    }

    /// Whether it can be called, and holds nothing that a script can get at or change.
    pub(super) fn is_function(&self, object: ObjectId) -> bool {
        use Kind::{Bound, Function, Getter, Library, Method, Wrapper};
        matches!(
            self.heap[object].kind,
            Function(..) | Bound(..) | Method(..) | Library(_) | Getter(..) | Wrapper(_)
        )
    }

    pub(super) fn call(&mut self, call: &'a ExprCall, is_awaited: bool) -> Value {
        if let Some(site) = self.analysis.site(call) {
            return self.site(site);
        }
        let path = self.path_of(&call.func);
        let (callee, method) = match &*call.func {
            _ if path.is_some() => (Value::default(), None),
            Expr::Attribute(it) => match self.inherited(it) {
                Some(inherited) => return self.call_inherited(inherited, call),
                None => (self.eval(&it.value), Some(it.attr.as_str())),
            },
            func => (self.eval(func), None),
        };
        let is_own = |it: &ObjectId| matches!(self.heap[*it].kind, Kind::Instance | Kind::Class(_));
        let collect = match (path, method) {
            (Some("any" | "all" | "next"), _) => Some(Collect::UntilEnough),
            (Some(path), _) => names::uses_up_at_once(path).then_some(Collect::List),
            (_, Some("join" | "extend")) if !callee.objects.iter().any(is_own) => {
                Some(Collect::List)
            }
            _ => None,
        };
        let arguments = match (path, &*call.arguments.args) {
            (Some("asyncio.run"), [main])
                if !main.is_starred_expr() && call.arguments.len() == 1 =>
            {
                Arguments::of([self.eval_awaited(main)])
            }
            _ => Arguments { is_awaited, ..self.arguments(call, collect) },
        };
        let run = |tracer: &mut Self| match (path, method) {
            (Some(path), _) => tracer.library(path, &arguments),
            (_, Some(name)) => tracer.call_method(&callee, name, &arguments),
            _ => tracer.call_value(&callee, &arguments),
        };
        match path.is_none() && self.outline.awaited_later.contains(&call.range()) {
            true => self.awaitable(run),
            false => run(self),
        }
    }

    /// The name in `super().name`.
    fn inherited(&self, method: &'a ExprAttribute) -> Option<&'a str> {
        let call = method.value.as_call_expr().filter(|call| call.arguments.is_empty())?;
        (self.path_of(&call.func) == Some("super")).then(|| method.attr.as_str())
    }

    /// With `collect`, the callee uses a generator expression up at once if that comes first.
    pub(super) fn arguments(
        &mut self,
        call: &'a ExprCall,
        collect: Option<Collect<'a>>,
    ) -> Arguments<'a> {
        let (written, mut arguments) = (&call.arguments, Arguments::default());
        // The other arguments are computed before it starts.
        let is_idle =
            |expr: &Expr| expr.is_literal_expr() || expr.is_name_expr() || expr.is_lambda_expr();
        let others = written.args.iter().skip(1).chain(written.keywords.iter().map(|it| &it.value));
        let collect = collect.filter(|_| others.into_iter().all(is_idle));
        for (position, expr) in written.args.iter().enumerate() {
            let (inner, collect) = match expr {
                Expr::Starred(it) => (&*it.value, Some(Collect::List)),
                _ => (expr, collect.filter(|_| position == 0)),
            };
            let value = match (inner, collect) {
                (Expr::Generator(it), Some(collect)) => self
                    .at(it.range, |tracer| tracer.comprehension(&it.generators, &it.elt, collect)),
                _ => self.eval(inner),
            };
            if expr.is_starred_expr() || arguments.spread.is_some() {
                let earlier = arguments.spread.take();
                arguments.spread = Some(
                    self.at(expr.range(), |it| it.spread(earlier, value, expr.is_starred_expr())),
                );
            } else {
                arguments.positional.push(value);
                if let Some(literal) = arguments.literals.get_mut(position) {
                    *literal = Key::of(expr);
                }
            }
        }
        for keyword in &written.keywords {
            let value = self.eval(&keyword.value);
            match (&keyword.arg, arguments.mapping.take()) {
                (Some(name), mapping) => {
                    arguments.has_key_function |=
                        name == "key" && self.is_surely_function(&keyword.value);
                    arguments.keywords.push((name.as_str(), value));
                    arguments.mapping = mapping;
                }
                (None, None) => arguments.mapping = Some(value),
                (None, Some(earlier)) => {
                    arguments.mapping =
                        Some(self.at(keyword.range, |it| it.combine(&[&earlier, &value])));
                }
            }
        }
        // Too many or too few make the call fail.
        for unpacked in arguments.spread.iter().chain(&arguments.mapping) {
            self.size(unpacked);
        }
        arguments
    }

    fn is_surely_function(&self, expr: &Expr) -> bool {
        let variable = self.analysis.variable(expr).map(|it| &self.analysis.variables[it]);
        let made_by = expr.as_call_expr().and_then(|call| self.path_of(&call.func));
        expr.is_lambda_expr()
            || self.path_of(expr).is_some()
            || variable.and_then(|it| it.function).is_some_and(|def| def.decorator_list.is_empty())
            || made_by.is_some_and(|path| path.ends_with("getter"))
    }

    /// The arguments from the first `*` on, as one sequence.
    fn spread(&mut self, earlier: Option<Value>, value: Value, is_starred: bool) -> Value {
        let is_sequence = |it: &ObjectId| matches!(self.heap[*it].kind, Kind::List | Kind::Tuple);
        if earlier.is_none() && !value.objects.is_empty() && value.objects.iter().all(is_sequence) {
            return value;
        }
        let mut element = if is_starred { self.counted_elements(&value) } else { value };
        if let Some(earlier) = earlier.map(|it| self.counted_elements(&it)) {
            self.include(&mut element, &earlier);
        }
        self.list_of(&element, element.node)
    }

    /// A new list or tuple of `first`, and then the elements of `others`.
    pub(super) fn sequence(
        &mut self,
        first: &[Value],
        others: Option<&Value>,
        kind: Kind<'a>,
    ) -> Value {
        let sequence = self.make(kind);
        for (position, value) in first.iter().enumerate() {
            self.fill(sequence, Some(Key::Index(position)), value);
        }
        if let Some((element, count)) = others.map(|others| self.elements(others)) {
            self.fill(sequence, None, &element);
            self.edge(count, self.heap[sequence].size());
        }
        Value::object(Node::CLEAN, sequence)
    }

    /// What any of the arguments may be.
    pub(super) fn all_of(&mut self, arguments: &Arguments<'a>) -> Value {
        let mut all = Value::default();
        for value in arguments.positional.iter().chain(arguments.keywords.iter().map(|it| &it.1)) {
            self.include(&mut all, value);
        }
        if let Some(spread) = arguments.spread.as_ref().map(|it| self.counted_elements(it)) {
            self.include(&mut all, &spread);
        }
        if let Some(mapping) = &arguments.mapping {
            let (values, keys) =
                (self.look_up(mapping, &Default::default()), self.counted_elements(mapping));
            all = self.either(all, &values);
            all = self.with(all, keys.node);
        }
        all
    }

    pub(super) fn call_value(&mut self, callee: &Value, arguments: &Arguments<'a>) -> Value {
        let (result, _) = self.within(Scope::Branch, callee.node, |tracer| {
            let mut result = Value::scalar(callee.node);
            for &object in callee.objects.iter() {
                let one = tracer.at(tracer.at, |it| it.call_object(object, callee.node, arguments));
                tracer.include(&mut result, &one);
            }
            if callee.objects.is_empty() {
                result = tracer.opaque(Gives::Parts, Does::Nothing, callee, arguments);
            }
            result
        });
        result
    }

    fn call_object(&mut self, object: ObjectId, node: Node, arguments: &Arguments<'a>) -> Value {
        let callee = Value::object(node, object);
        match self.heap[object].kind {
            Kind::Function(..) => self.call_function(object, node, arguments),
            Kind::Bound(function, receiver) => {
                let arguments = arguments.preceded_by(Value::object(node, receiver));
                self.call_object(function, node, &arguments)
            }
            Kind::Method(name, receiver) => {
                let receiver = Value { node, objects: receiver.into_iter().collect() };
                self.builtin_method(&receiver, name, arguments)
            }
            Kind::Library(path) => self.library(path, arguments),
            Kind::Class(_) => self.instantiate(&callee, arguments),
            Kind::Instance => {
                let method = self.attribute(&callee, "__call__");
                self.call_value(&method.only(|it| it != object), arguments)
            }
            Kind::Getter(key, is_attribute) => {
                let owner = self.all_of(arguments);
                match key {
                    Some(Key::Name(name)) if is_attribute => self.attribute(&owner, name),
                    Some(key) => self.item(&owner, &key.into()),
                    None => {
                        self.opaque(Gives::Parts, Does::Inspect, &Value::scalar(node), arguments)
                    }
                }
            }
            Kind::Wrapper(wrapper) => self.call_wrapped(object, wrapper, node, arguments),
            _ => {
                let made = self.opaque(Gives::Parts, Does::Nothing, &callee, arguments);
                let result = self.call_held_functions(&callee, arguments);
                self.either(made, &result)
            }
        }
    }

    /// What the library made may be any function that it was given.
    pub(super) fn call_held_functions(
        &mut self,
        holder: &Value,
        arguments: &Arguments<'a>,
    ) -> Value {
        let mut functions = Value::scalar(holder.node);
        for &object in holder.only(|it| self.heap[it].kind == Kind::Mixed).objects.iter() {
            functions.objects.include(&self.heap.get_part(object, Part::Link).objects);
        }
        if functions.objects.is_empty() {
            Value::default()
        } else {
            self.call_value(&functions, arguments)
        }
    }

    fn call_wrapped(
        &mut self,
        object: ObjectId,
        wrapper: Wrapper,
        node: Node,
        arguments: &Arguments<'a>,
    ) -> Value {
        let function = self.heap.get_part(object, Part::Link);
        let function = self.with(function, node);
        match wrapper {
            Wrapper::Partial(count) => {
                let mut all = Arguments { literals: [None; 2], ..arguments.clone() };
                for position in (0..count).rev() {
                    let first = self.get(Address::Field(object, Key::Index(position)));
                    all.positional.insert(0, self.with(first, node));
                }
                let keywords = self.heap.get_part(object, Part::Keys);
                if !keywords.objects.is_empty() {
                    let keywords = self.with(keywords, node);
                    all.mapping = Some(self.either(keywords, &all.mapping.unwrap_or_default()));
                }
                self.call_value(&function, &all)
            }
            // Whether it runs, and what it gives, depends on all of its calls.
            Wrapper::Cached => {
                let given = self.all_of(arguments);
                let calls = self.heap[object].size();
                for cause in
                    [self.whole(&given), self.since(self.heap.born(object), u32::MAX), node]
                {
                    self.edge(cause, calls);
                }
                let function = self.with(function, calls);
                let result = self.call_value(&function, arguments);
                self.fill(object, None, &result);
                self.heap.get_part(object, Part::Rest)
            }
            Wrapper::Static => self.call_value(&function, arguments),
            Wrapper::ClassMethod | Wrapper::Property | Wrapper::Field(_) => Value::default(),
        }
    }
}
