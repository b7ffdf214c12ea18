//! Calls of builtins and of the members of modules.

use super::Tracer;
use super::kinds::{Fact, Kind, Part, Wrapper};
use super::names::{self, Does, Function, Gives};
use super::values::{Arguments, Key, Value};
use crate::flow::graph::Node;
use crate::script::library::member_of;

const NOT_FOLLOWED: &str = "what this part of the library does is not followed";

impl<'a> Tracer<'a> {
    pub(super) fn library_value(&mut self, path: &'a str) -> Value {
        if names::is_constant(path) {
            return Value::default();
        }
        if !matches!(path, "sys.stdout" | "sys.stderr") {
            return self.constant(Kind::Library(path));
        }
        let output = self.constant(Kind::Stateful);
        self.heap.keep(&output.objects);
        self.edge(self.heap[output.objects[0]].whole(), self.printed);
        output
    }

    pub(super) fn library(&mut self, path: &str, arguments: &Arguments<'a>) -> Value {
        if let Some((owner, name)) = path.rsplit_once('.').filter(|_| member_of(path) != path) {
            return self.library_method(owner, name, arguments);
        }
        let known = match path {
            "asyncio.gather" => Some(self.gather(arguments)),
            "dict" | "collections.OrderedDict" if arguments.spread.is_none() => {
                Some(self.dict_of(arguments, Kind::Dict))
            }
            _ if !arguments.is_plain() => None,
            _ if path.contains('.') || path == names::IDENTITY => {
                self.known_member(path, arguments)
            }
            _ => self.known_builtin(path, arguments),
        };
        known.unwrap_or_else(|| self.any_function(names::function(path), arguments))
    }

    fn any_function(&mut self, function: Function, arguments: &Arguments<'a>) -> Value {
        let none = Value::default();
        match function {
            Function::Computes(gives, does) => self.opaque(gives, does, &none, arguments),
            Function::ChangesFirstArgument | Function::Shuffles => {
                let result = match function {
                    Function::Shuffles => self.draw(Gives::Parts, arguments),
                    _ => self.opaque(Gives::Parts, Does::CallBack, &none, arguments),
                };
                let changed =
                    arguments.positional.first().cloned().unwrap_or_else(|| self.all_of(arguments));
                self.disturb(&changed, &result);
                result
            }
            Function::Draws(gives) => self.draw(gives, arguments),
            Function::Prints => {
                let has_file = arguments.keyword("file").is_some() || arguments.mapping.is_some();
                let does = if has_file { Does::Inspect } else { Does::Nothing };
                let (text, when) =
                    (self.opaque(Gives::Scalar, does, &none, arguments).node, self.when());
                [text, when].into_iter().for_each(|node| self.edge(node, self.printed));
                none
            }
            Function::Exits => {
                let error = self.opaque(Gives::Parts, Does::Nothing, &none, arguments);
                self.throw(&error);
                none
            }
            Function::NotFollowed => self.lose(NOT_FOLLOWED),
        }
    }

    /// A random number depends on how many were drawn before, and on how.
    fn draw(&mut self, gives: Gives, arguments: &Arguments<'a>) -> Value {
        let result = self.opaque(gives, Does::Inspect, &Value::scalar(self.random), arguments);
        let (given, when) = (self.all_of(arguments), self.when());
        let given = self.whole(&given);
        [given, when].into_iter().for_each(|node| self.edge(node, self.random));
        result
    }

    /// As in `str.lower(text)` and `date.today()`. `owner` is the path of a value.
    pub(super) fn library_method(
        &mut self,
        owner: &str,
        name: &str,
        arguments: &Arguments<'a>,
    ) -> Value {
        let function = match (names::function(member_of(owner)), names::method(name)) {
            _ if owner.starts_with("sys.std") => Function::Prints,
            (_, Some(names::Method::Changes)) => Function::NotFollowed,
            _ if names::is_hidden(name) || owner == names::UNKNOWN_CLASS => Function::NotFollowed,
            (_, Some(names::Method::OfText(gives, does))) => Function::Computes(gives, does),
            (Function::Computes(Gives::Data, _), _) => {
                Function::Computes(Gives::Data, Does::Inspect)
            }
            (Function::Computes(Gives::Iterator, _), _) => {
                Function::Computes(Gives::Iterator, Does::Inspect)
            }
            _ => Function::Computes(Gives::Parts, Does::Inspect),
        };
        self.any_function(function, arguments)
    }

    /// The members whose effect is known more closely, for arguments without `*` and `**`.
    fn known_member(&mut self, path: &str, arguments: &Arguments<'a>) -> Option<Value> {
        let (first, count) = (arguments.at(0), arguments.positional.len());
        let is_alone = count == 1 && arguments.keywords.is_empty();
        Some(match path {
            // A copy is taken to be the original, so that a change to either shows in both.
            "copy.copy" | "copy.deepcopy" if is_alone => {
                self.heap.keep(&first.objects);
                first
            }
            names::IDENTITY | "abc.abstractmethod" | "enum.unique" | "functools.total_ordering"
                if is_alone =>
            {
                first
            }
            "contextlib.contextmanager" | "contextlib.asynccontextmanager" if is_alone => first,
            "typing.cast" if count == 2 => arguments.at(1),
            "functools.wraps" => {
                Value { node: first.node, ..self.constant(Kind::Library(names::IDENTITY)) }
            }
            "functools.cache" | "functools.lru_cache" if is_alone && !first.objects.is_empty() => {
                self.wrap(Wrapper::Cached, &first)
            }
            "functools.lru_cache" => {
                let size = self.all_of(arguments).node;
                Value { node: size, ..self.constant(Kind::Library("functools.cache")) }
            }
            "functools.partial" if count > 0 => self.partial(arguments),
            "operator.itemgetter" => {
                let (keys, key) =
                    (self.all_of(arguments), arguments.literals[0].filter(|_| is_alone));
                Value { node: self.whole(&keys), ..self.constant(Kind::Getter(key, false)) }
            }
            "operator.attrgetter" => match arguments.literals[0].filter(|_| is_alone)? {
                Key::Name(name) if !name.contains('.') => {
                    self.constant(Kind::Getter(Some(Key::Name(name)), true))
                }
                _ => return None,
            },
            "collections.defaultdict" => self.default_dict(arguments),
            "collections.deque" if count < 2 && arguments.keywords.is_empty() => {
                let (element, count) = self.elements(&first);
                self.list_of(&element, count)
            }
            "collections.Counter" if count < 2 && arguments.keywords.is_empty() => {
                let counter = Value::object(Node::CLEAN, self.make(Kind::Container));
                if count == 1 {
                    let (keys, node) = (self.counted_elements(&first), self.whole(&first));
                    self.disturb(&counter, &Value { node, ..keys });
                }
                counter
            }
            "dataclasses.field" => {
                let has_settings =
                    !arguments.has_only(&["default", "default_factory", "repr", "compare"]);
                let [default, factory] = ["default", "default_factory"]
                    .map(|it| arguments.keyword(it).cloned().unwrap_or_default());
                let field = self.wrap(Wrapper::Field(has_settings), &factory);
                self.fill(field.objects[0], None, &default);
                // Which fields are shown and compared may tell of the settings.
                Value { node: self.all_of(arguments).node, ..field }
            }
            "dataclasses.asdict" if is_alone => {
                // A dataclass inside would become a dict too.
                let held = self.look_up(&first, &Default::default());
                if self
                    .reachable(&held.objects)
                    .iter()
                    .any(|it| self.heap[*it].kind == Kind::Instance)
                {
                    return None;
                }
                let dict = self.make(Kind::Dict);
                self.copy_into(dict, &first, Node::CLEAN);
                Value::object(first.node, dict)
            }
            "dataclasses.replace" if count == 1 => {
                let class = self.class_of(&first.only(|it| self.heap[it].kind == Kind::Instance));
                let class = class.only(|it| matches!(self.heap[it].kind, Kind::Class(_)));
                self.call_value(
                    &class,
                    &Arguments { mapping: Some(first), ..arguments.without_first() },
                )
            }
            "contextlib.suppress" => {
                let classes = self.all_of(arguments);
                let classes = self.whole(&classes);
                let manager = self.iterator_of(&Value::default(), &Value::default(), classes);
                self.heap.set_runs_code(manager.objects[0]);
                manager
            }
            "contextlib.nullcontext" if arguments.keywords.is_empty() => {
                self.iterator_of(&Value::default(), &first, Node::CLEAN)
            }
            "asyncio.run" if count == 1 => self.awaited(first),
            // It runs at once, and keeps its failure until it is awaited.
            "asyncio.create_task" | "asyncio.ensure_future" if count == 1 => {
                self.heap.learn(Fact::Catches);
                self.consume(&first, Node::CLEAN, 0);
                first
            }
            "asyncio.as_completed" if is_alone => {
                let (element, count) = self.elements(&first);
                self.iterator_of(&Value::default(), &element, count)
            }
            "asyncio.to_thread" if count > 0 => {
                let arguments = Arguments { is_awaited: false, ..arguments.without_first() };
                self.awaitable(|tracer| tracer.call_value(&first, &arguments))
            }
            _ => return None,
        })
    }

    pub(super) fn wrap(&mut self, wrapper: Wrapper, function: &Value) -> Value {
        let object = self.make(Kind::Wrapper(wrapper));
        self.add_part(object, Part::Link, function);
        Value::object(Node::CLEAN, object)
    }

    fn partial(&mut self, arguments: &Arguments<'a>) -> Value {
        let first = &arguments.positional[1..];
        let partial = self.wrap(Wrapper::Partial(first.len()), &arguments.positional[0]);
        for (position, value) in first.iter().enumerate() {
            self.fill(partial.objects[0], Some(Key::Index(position)), value);
        }
        if !arguments.keywords.is_empty() {
            let keywords =
                Arguments { keywords: arguments.keywords.clone(), ..Arguments::default() };
            let keywords = self.dict_of(&keywords, Kind::Dict);
            self.add_part(partial.objects[0], Part::Keys, &keywords);
        }
        partial
    }

    fn default_dict(&mut self, arguments: &Arguments<'a>) -> Value {
        self.heap.learn(Fact::HasDefaultDict);
        let (factory, dict) =
            (arguments.at(0), self.dict_of(&arguments.without_first(), Kind::DefaultDict));
        let made = match factory.objects.iter().all(|it| {
            matches!(
                self.heap[*it].kind,
                Kind::Library("list" | "set" | "dict" | "int" | "float" | "str")
            )
        }) {
            true => self.call_value(&factory, &Arguments::default()),
            false => self.call_at_any_time(&factory, &Arguments::default()),
        };
        self.fill(dict.objects[0], None, &made);
        dict
    }
}
