//! Gives each expression its values.

use ruff_python_ast::{
    BoolOp, CmpOp, Expr, ExprBoolOp, ExprCompare, InterpolatedStringElement, Number, Operator,
    UnaryOp,
};
use ruff_text_size::{Ranged, TextRange};

use super::Inferrer;
use super::frames::{Body, Role};
use super::heap::Kind;
use super::reads::{Access, Key};
use super::values::{Arguments, Atom, Values};
use crate::schema::Kinds;
use crate::script::analysis::Meaning;

impl<'a> Inferrer<'a> {
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Values<'a> {
        if self.fuel == 0 {
            return Atom::Any.into();
        }
        self.fuel -= 1;
        self.depth += 1;
        let values = match expr {
            Expr::Call(call) => self.call(call),
            Expr::Subscript(subscript) => self.subscript(subscript),
            Expr::Name(_) | Expr::Attribute(_) => self.named(expr),
            Expr::Dict(dict) => self.dict(dict),
            _ => self.constant(expr).map_or_else(|| self.compound(expr), Values::from),
        };
        self.depth -= 1;
        values
    }

    pub(super) fn eval_all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        for expr in exprs {
            self.eval(expr);
        }
    }

    fn named(&mut self, expr: &'a Expr) -> Values<'a> {
        match (self.analysis.meaning(expr), expr) {
            (Some(Meaning::Variable(variable)), _) => self.variable(*variable),
            (Some(Meaning::Builtin(name)), _) => Atom::Library(name).into(),
            (Some(Meaning::Library(path)), _) => Atom::Library(path).into(),
            (None, Expr::Attribute(attribute)) => {
                let owner = self.eval(&attribute.value);
                let key = Key { name: attribute.attr.as_str(), range: attribute.attr.range };
                self.read(&owner, key, Access::Attribute)
            }
            (None, _) => Atom::Any.into(),
        }
    }

    /// An expression whose value does not depend on its parts.
    fn constant(&mut self, expr: &'a Expr) -> Option<Atom<'a>> {
        Some(match expr {
            Expr::NoneLiteral(_) => Atom::NONE,
            Expr::BooleanLiteral(_) => Atom::BOOLEAN,
            Expr::StringLiteral(text) => Atom::text(text.value.to_str()),
            Expr::BytesLiteral(_) => Atom::BYTES,
            Expr::NumberLiteral(number) => match number.value {
                Number::Int(_) => Atom::INTEGER,
                Number::Float(_) => Atom::NUMBER,
                Number::Complex { .. } => Atom::Any,
            },
            Expr::FString(text) => {
                for element in text.value.elements() {
                    self.interpolate(element);
                }
                Atom::TEXT
            }
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => {
                self.eval(&unary.operand);
                Atom::BOOLEAN
            }
            Expr::Compare(compare) => self.compare(compare),
            Expr::Slice(slice) => {
                self.eval_all(
                    [&slice.lower, &slice.upper, &slice.step].into_iter().flatten().map(|it| &**it),
                );
                Atom::Any
            }
            Expr::Yield(it) => {
                let values = it.value.as_ref().map_or(Atom::NONE.into(), |it| self.eval(it));
                self.yield_values(&values);
                Atom::Any
            }
            Expr::YieldFrom(it) => {
                let iterable = self.eval(&it.value);
                let elements = self.elements(&iterable, it.range);
                self.yield_values(&elements);
                Atom::Any
            }
            _ => return None,
        })
    }

    fn compound(&mut self, expr: &'a Expr) -> Values<'a> {
        let at = expr.range();
        match expr {
            Expr::BoolOp(chain) => self.short_circuit(chain),
            Expr::If(choice) => {
                self.eval(&choice.test);
                self.conditionally(|it| it.eval(&choice.body).or(&it.eval(&choice.orelse)))
            }
            Expr::Named(named) => {
                let values = self.eval(&named.value);
                self.maybe_assign(self.analysis.variable(&named.target), &values);
                values
            }
            Expr::BinOp(it) => {
                let (left, right) = (self.eval(&it.left), self.eval(&it.right));
                self.operate(&left, it.op, &right, at)
            }
            Expr::UnaryOp(it) => {
                let operand = self.eval(&it.operand);
                self.operate(&Atom::INTEGER.into(), Operator::Sub, &operand, at)
            }
            Expr::Await(it) => {
                let values = self.eval(&it.value);
                self.awaited(&values)
            }
            Expr::Lambda(it) => {
                self.function(at, it.parameters.as_deref(), Body::Expression(&it.body), Role::Plain)
            }
            Expr::List(it) => self.display(&it.elts, Kind::List, at),
            Expr::Tuple(it) => self.display(&it.elts, Kind::Tuple, at),
            Expr::Set(it) => {
                let set = self.display(&it.elts, Kind::List, at);
                self.reorder(&set);
                set
            }
            Expr::ListComp(it) => self.comprehension(&it.generators, None, &it.elt, at),
            Expr::SetComp(it) => self.comprehension(&it.generators, None, &it.elt, at),
            Expr::Generator(it) => self.comprehension(&it.generators, None, &it.elt, at),
            Expr::DictComp(it) => {
                self.comprehension(&it.generators, it.key.as_deref(), &it.value, at)
            }
            _ => Atom::Any.into(),
        }
    }

    fn interpolate(&mut self, element: &'a InterpolatedStringElement) {
        let Some(interpolation) = element.as_interpolation() else { return };
        self.eval(&interpolation.expression);
        for inner in interpolation.format_spec.iter().flat_map(|spec| &spec.elements) {
            self.interpolate(inner);
        }
    }

    fn short_circuit(&mut self, chain: &'a ExprBoolOp) -> Values<'a> {
        let mut all = Values::default();
        for (index, operand) in chain.values.iter().enumerate() {
            let values = if index == 0 {
                self.eval(operand)
            } else {
                self.conditionally(|it| it.eval(operand))
            };
            let skips_none = chain.op == BoolOp::Or && index + 1 < chain.values.len();
            all.join(&if skips_none { values.without_none() } else { values });
        }
        all
    }

    fn compare(&mut self, compare: &'a ExprCompare) -> Atom<'a> {
        let mut left = self.eval(&compare.left);
        for (op, operand) in compare.ops.iter().zip(&compare.comparators) {
            let right = self.eval(operand);
            if matches!(op, CmpOp::In | CmpOp::NotIn) && self.kinds(&right) != Kinds::TEXT {
                for key in left.texts().unwrap_or_default() {
                    self.test_key(&right, key);
                }
            }
            left = right;
        }
        Atom::BOOLEAN
    }

    pub(super) fn operate(
        &mut self,
        left: &Values<'a>,
        op: Operator,
        right: &Values<'a>,
        at: TextRange,
    ) -> Values<'a> {
        if left.is_empty() || right.is_empty() {
            return Values::default();
        }
        // `None` is no operand, so a script that gets here has another value.
        let [one, other] = [left, right].map(|side| self.kinds(side).without(Kinds::NULL));
        let within = |kinds: Kinds, allowed: Kinds| {
            kinds != Kinds::NONE && kinds.without(allowed) == Kinds::NONE
        };
        let both = |allowed: Kinds| within(one, allowed) && within(other, allowed);
        match op {
            Operator::Div | Operator::Pow if both(Kinds::NUMBER) => Atom::NUMBER.into(),
            _ if both(Kinds::INTEGER) => Atom::INTEGER.into(),
            _ if both(Kinds::NUMBER) => Atom::NUMBER.into(),
            Operator::Add if both(Kinds::TEXT) => Atom::TEXT.into(),
            Operator::Mod if within(one, Kinds::TEXT) => Atom::TEXT.into(),
            Operator::Mult if within(one, Kinds::TEXT) && within(other, Kinds::INTEGER) => {
                Atom::TEXT.into()
            }
            Operator::BitOr if both(Kinds::OBJECT) => self.copy_of(&left.clone().or(right), at),
            Operator::Mult if within(one, Kinds::ARRAY) => {
                let elements = self.elements(left, at);
                self.list_of(&elements, at)
            }
            _ if both(Kinds::ARRAY) => {
                let elements = self.elements(&left.clone().or(right), at);
                self.list_of(&elements, at)
            }
            _ => self.call_unknown(left, &Arguments::of([right.clone()]), at),
        }
    }
}
