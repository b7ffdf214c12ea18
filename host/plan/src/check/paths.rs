//! Follows a reference's path into fields and elements.

use super::{Checker, Typed};
use crate::diagnostic::{Code, is_typo_of};
use crate::ir::{Expr, Segment};
use crate::parse::Selector;
use crate::schema::{Field, Kinds, Type};
use crate::source::Span;
use crate::text::Quoted;

impl<'a> Checker<'a> {
    /// Follows `path` from `start`, as far as the schema goes; `None` after a reported fault.
    pub(super) fn follow(&mut self, start: Typed, path: &[(Selector<'a>, Span)]) -> Option<Typed> {
        let Typed { expr: Expr::Ref(root, segments), mut ty } = start else { return Some(start) };
        let mut segments = segments.into_vec();
        segments.reserve_exact(path.len());
        for (selector, span) in path {
            let kinds = self.types.likely_kinds(ty);
            let segment = match selector {
                // `items.0` is an index, where it cannot be a field.
                Selector::Name(name)
                    if kinds.meets(Kinds::ARRAY) && !kinds.meets(Kinds::OBJECT) =>
                {
                    name.parse().map_or_else(|_| Segment::Field((*name).into()), Segment::Index)
                }
                Selector::Name(name) => Segment::Field((*name).into()),
                Selector::Quoted(name) => Segment::Field((**name).into()),
                Selector::Index(index) => Segment::Index(*index),
                Selector::CurrentIndex => {
                    self.current_item("$index", *span).map(|_| Segment::CurrentIndex)?
                }
            };
            ty = match &segment {
                Segment::Field(name) => self.field_type(ty, name, *span)?,
                Segment::Index(index) => self.element_type(ty, Some(*index), *span)?,
                Segment::CurrentIndex => self.element_type(ty, None, *span)?,
            };
            segments.push(segment);
        }
        Some(Typed { expr: Expr::Ref(root, segments.into()), ty })
    }

    fn field_type(&mut self, ty: Type, name: &str, span: Span) -> Option<Type> {
        let quoted = Quoted(name);
        match self.types.field(ty, name) {
            Field::Known(field) => return Some(field),
            Field::Unlisted if self.types.is_learnt(ty) => {
                let message = format_args!(
                    "no result that this schema was learnt from had a field {quoted} here"
                );
                self.log
                    .warning(Code::UnverifiedOutput, span, message)
                    .candidates(name, || self.types.field_names(ty));
                return Some(Type::ANY);
            }
            // Most generators leave objects open without meaning to, so only a clear typo is a fault.
            Field::Unlisted
                if !self.types.field_names(ty).iter().any(|listed| is_typo_of(name, listed)) =>
            {
                let message = format_args!(
                    "the schema does not list a field {quoted}, so this cannot be checked"
                );
                self.log
                    .warning(Code::UnverifiedOutput, span, message)
                    .candidates(name, || self.types.field_names(ty));
                return Some(Type::ANY);
            }
            Field::Unlisted | Field::Impossible => {}
        }
        let (kinds, described) = (self.types.kinds(ty), self.types.describe(ty));
        // The schema stops at the array, and so does the check.
        if kinds.meets(Kinds::ARRAY) && self.types.element(ty, None) == Type::ANY {
            let message = format_args!(
                "the schema says only that this is an array, so {quoted} is unlikely to exist; pick an element first, as in `[0]`"
            );
            self.log.warning(Code::UnverifiedOutput, span, message);
            return Some(Type::ANY);
        }
        let hint =
            if kinds.meets(Kinds::ARRAY) { "; pick an element first, as in `[0]`" } else { "" };
        self.log
            .error(
                Code::UnknownField,
                span,
                format_args!("this {described} has no field {quoted}{hint}"),
            )
            .candidates(name, || self.types.field_names(ty));
        None
    }

    fn element_type(&mut self, ty: Type, index: Option<usize>, span: Span) -> Option<Type> {
        let is_array = self.types.kinds(ty).meets(Kinds::ARRAY);
        let element = if is_array { self.types.element(ty, index) } else { Type::NEVER };
        if element == Type::NEVER {
            let (described, fault) = (
                self.types.describe(ty),
                if is_array { "has no such element" } else { "is no array" },
            );
            self.log
                .error(Code::UnknownField, span, format_args!("this {described} {fault}"))
                .candidates("", || self.types.field_names(ty));
        }
        (element != Type::NEVER).then_some(element)
    }
}
