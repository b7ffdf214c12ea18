//! Values built from parts, each matched against the type that its place takes.

use std::fmt::Display;

use super::{Checker, Typed, Wanted};
use crate::diagnostic::Code;
use crate::ir::Expr;
use crate::parse::{Json, Part, Term};
use crate::schema::{Kinds, Type};
use crate::source::Span;
use crate::text::Clipped;

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        let term = self.plan.term(json, self.log);
        self.term(term, json, wanted)
    }

    /// As [`value`](Self::value), with a type that lists the fields of the objects in it.
    pub(super) fn shaped_value(&mut self, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        self.keeps_shape = true;
        let typed = self.value(json, wanted);
        self.keeps_shape = false;
        typed
    }

    pub(super) fn term(&mut self, term: Term<'a>, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        match term {
            Term::Scalar(scalar) => match scalar.as_str() {
                Some(text) if self.report_lookalike(scalar, text, 0) => Typed::faulty(),
                _ => self.scalar(scalar, wanted),
            },
            Term::Verbatim(data) => self.verbatim(data, wanted),
            Term::Reference(reference) => self.matched_reference(&reference, wanted),
            Term::Template(parts) => self.template(parts, json, wanted),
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
            let (takes, gives) = (Clipped(&takes, 200), Clipped(&gives, 200));
            let message = format_args!("{} takes {takes}, but {subject} is {gives}", wanted.place);
            self.log.error(Code::TypeMismatch, span, message);
        } else if self.types.is_learnt(given) {
            let seen = self.types.likely_kinds(given).without(Kinds::NULL);
            if seen != Kinds::NONE && !seen.meets(self.types.kinds(wanted.ty).accepted()) {
                let [takes, gives] = [wanted.ty, given].map(|ty| self.types.describe(ty));
                let message = format_args!(
                    "{} takes {takes}, but {subject} was {gives} in the results that its schema was learnt from",
                    wanted.place
                );
                self.log.warning(Code::UnverifiedOutput, span, message);
            }
        }
        fits
    }

    fn template(&mut self, parts: Vec<Part<'a>>, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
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
        let check = |part| match part {
            Part::Text(text, offset) => {
                self.report_lookalike(json, text, offset);
                Expr::Literal(text.into())
            }
            Part::Reference(reference) => self.reference(&reference, anything).expr,
        };
        let expr = Expr::Template(parts.into_iter().map(check).collect());
        if self.match_types(text, wanted, json.span(), "a template with other text") {
            Typed { expr, ty: text }
        } else {
            Typed::faulty()
        }
    }

    fn first(&mut self, alternatives: Json<'a>, wanted: Wanted<'a>) -> Typed {
        let outer = std::mem::replace(&mut self.in_first, true);
        let check = |alternative| self.value(alternative, wanted);
        let (exprs, types): (Vec<_>, Vec<_>) =
            alternatives.elements().map(check).map(|it| (it.expr, it.ty)).unzip();
        self.in_first = outer;
        Typed { expr: Expr::First(exprs), ty: self.types.union(types) }
    }
}
