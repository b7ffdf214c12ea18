//! Values built from parts, each matched against the type that its place takes.

use std::fmt::Display;
use std::sync::Arc;

use super::{Checker, Place, Typed, Wanted};
use crate::diagnostic::{Code, is_slip_of};
use crate::ir::Expr;
use crate::parse::Json;
use crate::plan::{Part, Term};
use crate::schema::{Field, Kinds, Type};
use crate::source::Span;
use crate::text::Quoted;
use crate::{Object, Value};

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        let term = self.plan.term(json, self.log);
        self.term(term, json, wanted)
    }

    pub(super) fn term(&mut self, term: Term<'a>, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        match term {
            Term::Scalar(scalar) => self.scalar(scalar, wanted),
            Term::Verbatim(data) => self.verbatim(data, wanted),
            Term::Reference(reference) => self.matched_reference(&reference, wanted),
            Term::Template(parts) => self.template(parts, json.span(), wanted),
            Term::Array(array) => self.array(array, wanted),
            Term::Object(object) => self.object(object, wanted),
            Term::First(alternatives) => self.first(alternatives, wanted),
            Term::Faulty => Typed::faulty(),
        }
    }

    /// Reports a value that is known only by its type, if no such value fits.
    pub(super) fn match_types(
        &mut self,
        given: Type,
        wanted: Wanted<'a>,
        span: Span,
        subject: impl Display,
    ) -> bool {
        let fits = self.types.can_satisfy(given, wanted.ty);
        if !fits {
            let differ_inside = self.types.kinds(given).meets(self.types.kinds(wanted.ty));
            let [takes, gives] = [wanted.ty, given].map(|ty| {
                if differ_inside { self.types.describe_fully(ty) } else { self.types.describe(ty) }
            });
            self.log.error(
                Code::TypeMismatch,
                span,
                format_args!("{} takes {takes}, but {subject} is {gives}", wanted.place),
            );
        }
        fits
    }

    fn template(&mut self, parts: Vec<Part<'a>>, span: Span, wanted: Wanted<'a>) -> Typed {
        let text = Type::of(Kinds::TEXT);
        let anything = Wanted { ty: Type::ANY, ..wanted };
        if let [Part::Reference(only)] = &parts[..] {
            let takes = self.types.kinds(wanted.ty);
            if takes.without(Kinds::NULL) != Kinds::TEXT {
                return self.matched_reference(only, wanted);
            }
            let typed = self.reference(only, anything);
            if self.types.kinds(typed.ty).without(takes) == Kinds::NONE {
                self.match_types(typed.ty, wanted, only.span, "the reference");
                return typed;
            }
            return Typed { expr: Expr::Template(vec![typed.expr]), ty: text };
        }
        let lower = |part| match part {
            Part::Text(text) => Expr::Literal(text),
            Part::Reference(reference) => self.reference(&reference, anything).expr,
        };
        let expr = Expr::Template(parts.into_iter().map(lower).collect());
        if self.match_types(text, wanted, span, "a template with other text") {
            Typed { expr, ty: text }
        } else {
            Typed::faulty()
        }
    }

    fn first(&mut self, alternatives: Json<'a>, wanted: Wanted<'a>) -> Typed {
        let outer = std::mem::replace(&mut self.in_first, true);
        let lower = |alternative| self.value(alternative, wanted);
        let (exprs, types): (Vec<_>, Vec<_>) =
            alternatives.elements().map(lower).map(|it| (it.expr, it.ty)).unzip();
        self.in_first = outer;
        Typed { expr: Expr::First(exprs), ty: self.types.union(types) }
    }

    /// What the parts of a container are checked against: anything, once the container itself is a fault.
    fn container(&mut self, json: Json<'a>, kind: Kinds, wanted: Wanted<'a>) -> Type {
        if self.types.kinds(wanted.ty).meets(kind) {
            return wanted.ty;
        }
        self.report_misfit(
            json.span(),
            wanted,
            if kind == Kinds::ARRAY { "an array" } else { "an object" },
            "",
        );
        Type::ANY
    }

    fn array(&mut self, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        let ty = self.container(json, Kinds::ARRAY, wanted);
        // Literals stay values, a third of the size, until the first element that is not one.
        let (mut values, mut exprs, mut items) = (Vec::new(), Vec::new(), Type::NEVER);
        for (index, element) in json.elements().enumerate() {
            let wanted = Wanted {
                ty: self.types.element(ty, Some(index)),
                place: Place::Element(wanted.place.name()),
            };
            let typed = self.value(element, wanted);
            items = self.widened(items, typed.ty);
            match typed.expr {
                Expr::Literal(value) if exprs.is_empty() => values.push(value),
                expr => exprs.extend(values.drain(..).map(Expr::Literal).chain([expr])),
            }
        }
        let expr = if exprs.is_empty() { Expr::Literal(values.into()) } else { Expr::Array(exprs) };
        Typed { expr, ty: self.types.array_of(items) }
    }

    /// A type for both that costs nothing new, however many elements differ.
    fn widened(&mut self, so_far: Type, next: Type) -> Type {
        if so_far == Type::NEVER || so_far == next {
            next
        } else {
            Type::of(self.types.kinds(so_far) | self.types.kinds(next))
        }
    }

    fn object(&mut self, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        let ty = self.container(json, Kinds::OBJECT, wanted);
        let (mut fields, mut unknown) = (Vec::<(Arc<str>, Expr)>::new(), None);
        for member in json.members() {
            let field = match self.types.field(ty, member.name) {
                Field::Known(field) => field,
                Field::Unlisted => Type::ANY,
                Field::Impossible => {
                    let message =
                        format_args!("{} takes no field {}", wanted.place, Quoted(member.name));
                    self.log
                        .error(Code::InvalidValue, member.key.span(), message)
                        .candidates(member.name, || self.types.field_names(ty));
                    unknown = Some(member.name);
                    Type::ANY
                }
            };
            fields.push((
                member.name.into(),
                self.value(member.value, Wanted { ty: field, place: Place::Field(member.name) })
                    .expr,
            ));
        }
        for name in self.types.required_fields(ty) {
            if !fields.iter().any(|(given, _)| &**given == name)
                && !unknown.is_some_and(|written| is_slip_of(written, name))
            {
                self.log.error(
                    Code::InvalidValue,
                    json.span(),
                    format_args!("{} needs field {}", wanted.place, Quoted(name)),
                );
            }
        }
        let literal = |(name, field): &(Arc<str>, Expr)| match field {
            Expr::Literal(value) => Some((Arc::clone(name), value.clone())),
            _ => None,
        };
        let folded = fields.iter().map(literal).collect::<Option<Object>>();
        Typed {
            expr: folded.map_or(Expr::Object(fields), |object| Expr::Literal(Value::from(object))),
            ty: Type::of(Kinds::OBJECT),
        }
    }
}
