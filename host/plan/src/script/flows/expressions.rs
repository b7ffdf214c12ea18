//! Gives each expression its value.

use ruff_python_ast::{
    CmpOp, Expr, ExprCompare, ExprDict, InterpolatedStringElement, Operator, UnaryOp,
};
use ruff_text_size::Ranged;

use super::Tracer;
use super::comprehensions::Collect;
use super::kinds::{Kind, Part};
use super::values::{Key, ObjectId, Selector, Value};
use crate::flow::graph::{Node, What};
use crate::script::analysis::Meaning;

/// In a longer list or tuple, the elements are not told apart by their position.
const MAX_POSITIONS: usize = 16;

impl<'a> Tracer<'a> {
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value {
        if expr.is_literal_expr() {
            return Value::default();
        }
        self.at(expr.range(), |tracer| {
            let value = tracer.evaluate(expr);
            // A value of the wrong type may make whatever uses it fail.
            tracer.may_fail(value.node);
            value
        })
    }

    pub(super) fn eval_optional(&mut self, expr: Option<&'a Expr>) -> Value {
        expr.map(|expr| self.eval(expr)).unwrap_or_default()
    }

    fn evaluate(&mut self, expr: &'a Expr) -> Value {
        match expr {
            Expr::Name(_) | Expr::Attribute(_) => self.named(expr),
            Expr::Call(call) => self.call(call, false),
            Expr::Await(it) => {
                let value = self.eval_awaited(&it.value);
                self.awaited(value)
            }
            Expr::Subscript(it) => {
                let (owner, selector) = (self.eval(&it.value), self.selector(&it.slice));
                match it.slice.is_slice_expr() {
                    true => self.slice(&owner, selector.computed.node),
                    false => self.item(&owner, &selector),
                }
            }
            Expr::Slice(it) => {
                let bounds =
                    [&it.lower, &it.upper, &it.step].map(|it| self.eval_optional(it.as_deref()));
                self.computed_from(&bounds)
            }
            Expr::FString(text) => {
                let mut shown = Vec::new();
                text.value.elements().for_each(|element| self.interpolate(element, &mut shown));
                self.computed_from(&shown)
            }
            Expr::BinOp(it) => {
                let (left, right) = (self.eval(&it.left), self.eval(&it.right));
                self.operate(&left, it.op, &right)
            }
            Expr::UnaryOp(it) => {
                let operand = self.eval(&it.operand);
                match it.op {
                    UnaryOp::Not => Value::scalar(self.size(&operand)),
                    _ => self.operate(&operand, Operator::Sub, &Value::default()),
                }
            }
            Expr::Compare(compare) => self.compare(compare),
            Expr::BoolOp(chain) => self.short_circuit(&chain.values),
            Expr::If(it) => {
                let test = self.test(&it.test);
                let [one, other] =
                    self.branch(test, |one| one.eval(&it.body), |other| other.eval(&it.orelse));
                let either = self.either(one, &other);
                self.with(either, test)
            }
            Expr::Named(it) => {
                let value = self.eval(&it.value);
                self.assign(&it.target, value.clone());
                value
            }
            Expr::Lambda(lambda) => self.define_lambda(lambda),
            Expr::Yield(it) => {
                let value = self.eval_optional(it.value.as_deref());
                self.give_element(value)
            }
            Expr::YieldFrom(it) => {
                let iterable = self.eval(&it.value);
                self.for_each(&iterable, (&[], &[]), it.range, |it, element| {
                    drop(it.give_element(element))
                });
                // Its value is what the other generator returns.
                let mut returned = Value::scalar(iterable.node);
                for &generator in iterable.objects.iter() {
                    let held = self.heap.get_part(generator, Part::Keys);
                    self.include(&mut returned, &held);
                }
                returned
            }
            _ => self.container(expr),
        }
    }

    fn container(&mut self, expr: &'a Expr) -> Value {
        match expr {
            Expr::List(it) => self.display(&it.elts, Kind::List),
            Expr::Tuple(it) => self.display(&it.elts, Kind::Tuple),
            Expr::Set(it) => {
                let listed = self.display(&it.elts, Kind::Tuple);
                self.set_of(&listed)
            }
            Expr::Dict(dict) => self.dict(dict),
            Expr::ListComp(it) => self.comprehension(&it.generators, &it.elt, Collect::List),
            Expr::SetComp(it) => self.comprehension(&it.generators, &it.elt, Collect::Set),
            Expr::DictComp(it) => match &it.key {
                Some(key) => self.comprehension(&it.generators, &it.value, Collect::Dict(key)),
                None => self.lose("a comprehension has `**`"),
            },
            Expr::Generator(generator) => self.lazy_generator(generator),
            _ => self.lose("this kind of expression is not followed"),
        }
    }

    fn named(&mut self, expr: &'a Expr) -> Value {
        match (self.analysis.meaning(expr), expr) {
            (Some(Meaning::Variable(variable)), _) => self.variable(*variable),
            (Some(Meaning::Builtin(name)), _) => self.library_value(name),
            (Some(Meaning::Library(path)), _) => self.library_value(path),
            (None, Expr::Attribute(it)) => {
                let owner = self.eval(&it.value);
                self.attribute(&owner, it.attr.as_str())
            }
            (None, _) => self.lose("this name is not known"),
        }
    }

    /// The value of an expression that is awaited at once.
    pub(super) fn eval_awaited(&mut self, expr: &'a Expr) -> Value {
        match expr {
            Expr::Call(call) => self.at(call.range(), |tracer| tracer.call(call, true)),
            _ => self.eval(expr),
        }
    }

    pub(super) fn selector(&mut self, index: &'a Expr) -> Selector<'a> {
        let computed = self.eval(index);
        Key::of(index).map_or_else(|| self.computed_key(computed), Selector::from)
    }

    pub(super) fn computed_key(&mut self, key: Value) -> Selector<'a> {
        self.may_miss(&key);
        Selector { key: None, computed: Value { node: self.whole(&key), ..key } }
    }

    /// Text or a number that is made from all that these hold.
    fn computed_from(&mut self, values: &[Value]) -> Value {
        let wholes: Vec<Node> = values.iter().map(|value| self.whole(value)).collect();
        Value::scalar(self.join(wholes))
    }

    fn interpolate(&mut self, element: &'a InterpolatedStringElement, shown: &mut Vec<Value>) {
        let Some(interpolation) = element.as_interpolation() else { return };
        shown.push(self.eval(&interpolation.expression));
        for inner in interpolation.format_spec.iter().flat_map(|spec| &spec.elements) {
            self.interpolate(inner, shown);
        }
    }

    fn short_circuit(&mut self, operands: &'a [Expr]) -> Value {
        let Some((first, later)) = operands.split_first() else { return Value::default() };
        let value = self.eval(first);
        if later.is_empty() {
            return value;
        }
        let truth = self.size(&value);
        let test = self.label(truth, first.range(), What::Condition);
        let rest = |tracer: &mut Self| tracer.at(tracer.at, |it| it.short_circuit(later));
        let [rest, _] = self.branch(test, rest, |_| Value::default());
        let either = self.either(value, &rest);
        self.with(either, test)
    }

    fn compare(&mut self, compare: &'a ExprCompare) -> Value {
        let (mut left, mut result) = (self.eval(&compare.left), Node::CLEAN);
        for (index, (op, operand)) in compare.ops.iter().zip(&compare.comparators).enumerate() {
            let mut step = |tracer: &mut Self| {
                let right = tracer.eval(operand);
                let outcome = tracer.compared(&left, *op, &right);
                left = right;
                outcome
            };
            let outcome = match index {
                0 => step(self),
                _ => self.branch(result, step, |_| Node::CLEAN)[0],
            };
            result = self.join([result, outcome]);
        }
        Value::scalar(result)
    }

    fn compared(&mut self, left: &Value, op: CmpOp, right: &Value) -> Node {
        let is_dict = |it: &_| matches!(self.heap[*it].kind, Kind::Dict | Kind::DefaultDict);
        let looked_at = match op {
            CmpOp::Is | CmpOp::IsNot => return self.join([left.node, right.node]),
            CmpOp::In | CmpOp::NotIn if right.objects.iter().all(is_dict) => {
                self.counted_elements(right)
            }
            _ => right.clone(),
        };
        let both = self.either(looked_at, left);
        self.whole(&both)
    }

    pub(super) fn operate(&mut self, left: &Value, op: Operator, right: &Value) -> Value {
        let both = self.either(left.clone(), right);
        let has_scalar = left.objects.is_empty() || right.objects.is_empty();
        match op {
            _ if both.objects.is_empty() => both,
            Operator::Add if !has_scalar => self.combine(&[left, right]),
            Operator::Mult => self.combine(&[left, right]),
            Operator::BitOr if both.objects.iter().all(|it| self.is_surely_no_set(*it)) => {
                self.combine(&[left, right])
            }
            Operator::BitOr | Operator::BitAnd | Operator::BitXor | Operator::Sub => {
                let whole = self.whole(&both);
                self.parts(&both, whole)
            }
            _ => {
                let whole = self.whole(&both);
                if op == Operator::Mod {
                    self.may_be_indexed(right, whole);
                }
                // It may be a path, whose parts are lists.
                if op == Operator::Div { self.new_data(whole) } else { Value::scalar(whole) }
            }
        }
    }

    fn is_surely_no_set(&self, object: ObjectId) -> bool {
        matches!(
            self.heap[object].kind,
            Kind::Dict | Kind::DefaultDict | Kind::Data(_) | Kind::Library(_)
        )
    }

    fn display(&mut self, elements: &'a [Expr], kind: Kind<'a>) -> Value {
        if elements.len() > MAX_POSITIONS && elements.iter().all(is_constant) {
            return self.new_data(Node::CLEAN);
        }
        let object = self.make(kind);
        // After a `*`, an element's position depends on how many came before.
        let (mut has_positions, mut shift) = (elements.len() <= MAX_POSITIONS, Node::CLEAN);
        for (position, element) in elements.iter().enumerate() {
            let value = match element {
                Expr::Starred(it) => {
                    let iterable = self.eval(&it.value);
                    let (element, count) = self.elements(&iterable);
                    (has_positions, shift) = (false, self.join([shift, count]));
                    element
                }
                _ => self.eval(element),
            };
            let value = self.with(value, shift);
            self.fill(object, has_positions.then_some(Key::Index(position)), &value);
        }
        self.edge(shift, self.heap[object].size());
        Value::object(Node::CLEAN, object)
    }

    fn dict(&mut self, dict: &'a ExprDict) -> Value {
        let object = self.make(Kind::Dict);
        for item in &dict.items {
            let selector = item.key.as_ref().map(|key| self.selector(key));
            let value = self.eval(&item.value);
            let Some(Selector { key, computed }) = selector else {
                self.copy_into(object, &value, Node::CLEAN);
                continue;
            };
            let value = self.with(value, computed.node);
            self.fill(object, key, &value);
            self.add_part(object, Part::Keys, &computed);
            self.edge(computed.node, self.heap[object].size());
        }
        Value::object(Node::CLEAN, object)
    }
}

/// Whether it is data that names nothing.
fn is_constant(expr: &Expr) -> bool {
    match expr {
        Expr::List(it) => it.iter().all(is_constant),
        Expr::Tuple(it) => it.iter().all(is_constant),
        Expr::Dict(it) => {
            it.iter().all(|it| it.key.as_ref().is_some_and(is_constant) && is_constant(&it.value))
        }
        Expr::UnaryOp(it) => it.operand.is_literal_expr(),
        _ => expr.is_literal_expr(),
    }
}
