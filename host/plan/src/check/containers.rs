//! Arrays and objects that the plan spells out, with or without references inside.

use std::sync::Arc;

use super::{Checker, Place, Typed, Wanted};
use crate::Object;
use crate::diagnostic::{Code, is_typo_of};
use crate::ir::Expr;
use crate::parse::{Json, Kind, Member};
use crate::schema::{Field, Kinds, Type, Variant};
use crate::text::Quoted;

/// How many elements of a list have their shapes told apart.
const MAX_SHAPES: usize = 32;

impl<'a> Checker<'a> {
    /// What the parts of a container are checked against: anything, once the container itself is a fault.
    fn container(&mut self, json: Json<'a>, kind: Kinds, wanted: Wanted<'a>) -> Type {
        if self.types.kinds(wanted.ty).meets(kind) {
            return wanted.ty;
        }
        let given = if kind == Kinds::ARRAY { "an array" } else { "an object" };
        self.report_invalid(json.span(), wanted, given, "");
        Type::ANY
    }

    pub(super) fn array(&mut self, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        let ty = self.container(json, Kinds::ARRAY, wanted);
        let place = Place::Element(wanted.place.name());
        let outer = self.keeps_shape;
        self.keeps_shape &= json.elements().nth(MAX_SHAPES).is_none();
        // A `Value` is a third of the size of an `Expr`, so elements stay values while all are literals.
        let (mut values, mut exprs, mut shapes) = (Vec::new(), Vec::new(), Vec::new());
        for (index, element) in json.elements().enumerate() {
            let ty = self.types.element(ty, Some(index));
            let typed = self.value(element, Wanted { ty, place });
            if outer && shapes.last() != Some(&typed.ty) {
                shapes.push(typed.ty);
            }
            match typed.expr {
                Expr::Literal(value) if exprs.is_empty() => values.push(value),
                expr => exprs.extend(values.drain(..).map(Expr::Literal).chain([expr])),
            }
        }
        self.keeps_shape = outer;
        let expr = if exprs.is_empty() { Expr::Literal(values.into()) } else { Expr::Array(exprs) };
        let items = self.types.union(shapes);
        Typed { expr, ty: if outer { self.types.array_of(items) } else { Type::of(Kinds::ARRAY) } }
    }

    pub(super) fn object(&mut self, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        let ty = self.container(json, Kinds::OBJECT, wanted);
        let mut shape = self
            .keeps_shape
            .then(|| Variant { rest: Some(Type::NEVER), ..Variant::of(Kinds::OBJECT) });
        let (mut fields, mut unknown) = (Vec::<(Arc<str>, Expr)>::new(), None);
        for member in json.members() {
            if self.means_absent(ty, member) {
                continue;
            }
            let field = self.wanted_field(ty, member, wanted.place);
            unknown = unknown.or(field.is_none().then_some(member.name));
            let wanted =
                Wanted { ty: field.unwrap_or(Type::ANY), place: Place::Field(member.name) };
            let typed = self.value(member.value, wanted);
            if let Some(shape) = &mut shape {
                shape.fields.insert(member.name, typed.ty);
                shape.required.push(member.name);
            }
            fields.push((member.name.into(), typed.expr));
        }
        for name in self.types.required_fields(ty) {
            let is_given = fields.iter().any(|(given, _)| &**given == name);
            if !is_given && !unknown.is_some_and(|written| is_typo_of(written, name)) {
                let message = format_args!("{} needs field {}", wanted.place, Quoted(name));
                self.log.error(Code::InvalidValue, json.span(), message);
            }
        }
        let ty = shape.map_or(Type::of(Kinds::OBJECT), |shape| self.types.add(vec![shape]));
        Typed { expr: folded(fields), ty }
    }

    /// Whether `member` is `null` for a listed, optional field that takes no null.
    fn means_absent(&mut self, ty: Type, member: Member<'a>) -> bool {
        if member.value.kind() != Kind::Null {
            return false;
        }
        let Field::Known(field) = self.types.field(ty, member.name) else { return false };
        !self.types.kinds(field).meets(Kinds::NULL) && self.types.lists_as_optional(ty, member.name)
    }

    fn wanted_field(&mut self, ty: Type, member: Member<'a>, place: Place<'a>) -> Option<Type> {
        match self.types.field(ty, member.name) {
            Field::Known(field) => Some(field),
            Field::Unlisted => Some(Type::ANY),
            Field::Impossible => {
                let message = format_args!("{place} takes no field {}", Quoted(member.name));
                self.log
                    .error(Code::InvalidValue, member.key.span(), message)
                    .candidates(member.name, || self.types.field_names(ty));
                None
            }
        }
    }
}

pub(super) fn folded(fields: Vec<(Arc<str>, Expr)>) -> Expr {
    let literal = |(name, field): &(Arc<str>, Expr)| match field {
        Expr::Literal(value) => Some((Arc::clone(name), value.clone())),
        _ => None,
    };
    let object = fields.iter().map(literal).collect::<Option<Object>>();
    object.map_or(Expr::Object(fields), |object| Expr::Literal(object.into()))
}
