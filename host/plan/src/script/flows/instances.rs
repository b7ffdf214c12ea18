//! Makes an instance of one of the script's own classes.
//!
//! Python calls some methods unseen, such as `__str__` and properties. Those that only tell of their
//! instance are followed when it is made, as if anything could call them. Any other loses the script.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::Tracer;
use super::classes::Family;
use super::contexts::Definition;
use super::kinds::{Kind, Part, Wrapper};
use super::names::{self, Does, Gives};
use super::values::{Arguments, Key, ObjectId, Value};
use crate::flow::graph::Node;

impl<'a> Tracer<'a> {
    pub(super) fn keep_exception_arguments(&mut self, error: &Value, arguments: &Arguments<'a>) {
        let given = self.opaque(Gives::Parts, Does::Nothing, &Value::default(), arguments);
        self.set_item(error, &Default::default(), &given);
    }

    pub(super) fn instantiate(&mut self, class: &Value, arguments: &Arguments<'a>) -> Value {
        let family = self.family(class);
        let has_base = |prefix: &str| family.bases.iter().any(|base| base.starts_with(prefix));
        if has_base("enum.") {
            let given = self.all_of(arguments);
            let selector = self.computed_key(given);
            return self.look_up(class, &selector);
        }
        if has_base("typing.TypedDict") {
            let unpacked = arguments.spread.as_ref().map(|it| Arguments {
                positional: [self.nth(it, 0)].into_iter().collect(),
                ..arguments.clone()
            });
            return self.dict_of(unpacked.as_ref().unwrap_or(arguments), Kind::Dict);
        }
        let object = self.make(Kind::Instance);
        let instance = Value::object(class.node, object);
        self.add_part(object, Part::Link, class);
        let is_tuple = has_base("typing.NamedTuple");
        if is_tuple || family.classes.iter().any(|(_, def)| self.is_record(def)) {
            self.fill_record(object, &family, is_tuple, arguments);
        }
        if family.bases.iter().any(|base| names::is_exception(base)) {
            self.keep_exception_arguments(&instance, arguments);
        }
        for (name, arguments) in [("__init__", arguments), ("__post_init__", &Arguments::default())]
        {
            let method = self.member(class, name);
            let method = self.bind_member(&method, Some(object), class);
            if !method.objects.is_empty() {
                self.call_value(&method, &Arguments { is_awaited: false, ..arguments.clone() });
            }
        }
        self.follow_unseen_calls(object, &family);
        instance
    }

    /// Sets the fields of a dataclass or a named tuple.
    fn fill_record(
        &mut self,
        record: ObjectId,
        family: &Family<'a>,
        is_tuple: bool,
        arguments: &Arguments<'a>,
    ) {
        let class = Value::object(Node::CLEAN, family.classes[0].0);
        let (mut fields, mut is_in_order) = (Vec::new(), family.classes.len() == 1);
        for stmt in family.classes.iter().flat_map(|(_, def)| &def.body) {
            match stmt {
                Stmt::AnnAssign(it) => {
                    let name = it.target.as_name_expr().map_or("", |name| name.id.as_str());
                    let hint = &self.analysis.text.code()[it.annotation.range()];
                    is_in_order &= !fields.contains(&name) && !hint.contains("ClassVar");
                    fields.push(name);
                }
                Stmt::FunctionDef(_) | Stmt::Expr(_) | Stmt::Pass(_) | Stmt::Assign(_) => {}
                _ => drop(self.lose("a dataclass has statements among its fields")),
            }
        }
        self.work += fields.len() * fields.len() / 8;
        let mut values = Vec::new();
        for name in &fields {
            let mut default = self.member(&class, name);
            for &field in default.clone().objects.iter() {
                if let Kind::Wrapper(Wrapper::Field(has_settings)) = self.heap[field].kind {
                    is_in_order &= !has_settings;
                    let (given, factory) = (
                        self.heap.get_part(field, Part::Rest),
                        self.heap.get_part(field, Part::Link),
                    );
                    // Each field's factory makes an object of its own.
                    let place =
                        TextRange::empty(self.at.start() + TextSize::new(values.len() as u32));
                    let made = match factory.objects.is_empty() {
                        true => factory,
                        false => {
                            self.at(place, |it| it.call_value(&factory, &Arguments::default()))
                        }
                    };
                    default = self.either(default.only(|it| it != field), &given);
                    self.include(&mut default, &made);
                }
            }
            values.push(default);
        }
        for (position, (name, mut value)) in fields.iter().zip(values).enumerate() {
            let by_position = arguments.positional.get(position).filter(|_| is_in_order);
            for given in by_position.into_iter().chain(arguments.keyword(name)) {
                self.include(&mut value, given);
            }
            if let Some(given) =
                arguments.mapping.as_ref().map(|it| self.look_up(it, &Key::Name(name).into()))
            {
                self.include(&mut value, &given);
            }
            self.fill(record, Some(Key::Name(name)), &value);
            if is_tuple {
                self.fill(record, is_in_order.then_some(Key::Index(position)), &value);
            }
        }
        if !is_in_order && !arguments.positional.is_empty() || arguments.spread.is_some() {
            let any = self.all_of(&Arguments {
                keywords: Vec::new(),
                mapping: None,
                ..arguments.clone()
            });
            self.fill(record, None, &any);
        }
    }

    pub(super) fn follow_unseen_calls(&mut self, object: ObjectId, family: &Family<'a>) {
        let instance = Value::object(Node::CLEAN, object);
        for (key, member) in
            family.classes.iter().flat_map(|(class, _)| self.entries(*class)).collect::<Vec<_>>()
        {
            let Some(Key::Name(name)) = key else { continue };
            for &property in member
                .only(|it| self.heap[it].kind == Kind::Wrapper(Wrapper::Property))
                .objects
                .iter()
            {
                let getter = self.heap.get_part(property, Part::Link);
                let value = self.call_at_any_time(&getter, &Arguments::of([instance.clone()]));
                let value = self.with(value, member.node);
                self.fill(object, key, &value);
            }
            if !name.starts_with("__")
                || !name.ends_with("__")
                || names::is_called_openly(name)
                || !(member.objects.iter().any(|it| self.is_function(*it))
                    || self.may_be_called(&member))
            {
                continue;
            }
            let count = match name {
                "__str__" | "__repr__" | "__hash__" | "__len__" | "__bool__" => 1,
                "__eq__" | "__ne__" | "__lt__" | "__le__" | "__gt__" | "__ge__"
                    if member.objects.iter().all(|it| self.only_looks(*it)) =>
                {
                    2
                }
                _ => {
                    let methods = family.classes.iter().flat_map(|(_, class)| &class.body);
                    let def =
                        methods.filter_map(Stmt::as_function_def_stmt).find(|it| &it.name == name);
                    let cause = "Python calls this special method unseen; give it an ordinary name";
                    return drop(
                        self.at(def.map_or(self.at, |it| it.name.range), |it| it.lose(cause)),
                    );
                }
            };
            let result =
                self.call_at_any_time(&member, &Arguments::of(vec![instance.clone(); count]));
            let told = self.whole(&result);
            let is_size = matches!(name, "__len__" | "__bool__");
            self.edge(
                told,
                if is_size { self.heap[object].size() } else { self.heap[object].whole() },
            );
        }
    }

    /// Whether a function only compares and reads attributes, so that it has no effect on anything.
    fn only_looks(&self, function: ObjectId) -> bool {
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
        let looks = |expr: &Expr| !any_over_expr(expr, has_effect);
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
