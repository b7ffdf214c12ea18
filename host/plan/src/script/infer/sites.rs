//! Calls of actions: the types of their arguments, and of their results.

use ruff_text_size::{Ranged, TextRange};

use super::Inferrer;
use super::faults::Fault;
use super::heap::{Kind, Object};
use super::values::{Atom, Values};
use crate::schema::{Field, Kinds, Type, Variant};
use crate::script::literal;
use crate::{ActionDef, Port};

/// How much of the script's own lists and dicts is described.
const MAX_DEPTH: usize = 4;
const MAX_PARTS: usize = 100;

impl<'a> Inferrer<'a> {
    pub(super) fn site(&mut self, index: usize) -> Values<'a> {
        let site = &self.analysis.sites[index];
        for argument in &site.arguments {
            let values = self.eval(argument.value);
            let Some(entry) = site.action else { continue };
            let at = argument.value.range();
            let Some(name) = argument.name else {
                self.check_unpacked(index, &entry.def, &values, at);
                continue;
            };
            let input = entry.def.inputs.iter().find(|input| &*input.name == name);
            // A constant has been validated whole.
            if let Some(input) = input.filter(|_| !self.is_constant(argument.value)) {
                let fault = self.mismatch(index, input, &values);
                self.note(at, fault, true);
            }
        }
        if site.action.is_some() && site.hook.is_none() { Atom::Result(index) } else { Atom::Any }
            .into()
    }

    fn is_constant(&self, expr: &ruff_python_ast::Expr) -> bool {
        expr.is_literal_expr() || literal::constant(self.analysis, expr).is_some()
    }

    fn mismatch(&mut self, site: usize, input: &'a Port, values: &Values<'a>) -> Option<Fault<'a>> {
        if values.iter().any(|atom| self.guards.tested_values.contains(&atom)) {
            return None;
        }
        let wanted = self.types.of(&input.schema);
        if wanted == Type::ANY {
            return None;
        }
        let given = self.type_of(values, &mut Describing::for_input());
        let result = values.without_none().only();
        (!self.types.can_satisfy(given, wanted)).then_some(Fault::Mismatch {
            site,
            input,
            given,
            result,
        })
    }

    /// The keys of `**dict`, where the script spells them out.
    fn check_unpacked(
        &mut self,
        site: usize,
        def: &'a ActionDef,
        values: &Values<'a>,
        at: TextRange,
    ) {
        let dict = values.only().filter(|atom| self.heap.kind(*atom) == Some(Kind::Dict));
        let Some(id) = dict.and_then(|atom| self.heap.contents(atom)) else {
            return self.note(at, None, true);
        };
        let object = &self.heap[id];
        let fields = object.fields.iter().filter(|_| !object.is_reordered).take(MAX_PARTS);
        let fields: Vec<_> = fields.map(|(name, values)| (*name, values.clone())).collect();
        let fault = fields.into_iter().find_map(|(name, values)| {
            match def.inputs.iter().find(|input| &*input.name == name) {
                Some(input) => self.mismatch(site, input, &values),
                None if def.takes_other_inputs() || matches!(name, "_retry" | "_timeout_ms") => {
                    None
                }
                None => Some(Fault::UnknownInput(site, name)),
            }
        });
        // A shared helper collects the keys of all its callers.
        self.note(at, fault, false);
    }

    /// The type of one output of a site. An optional one may be `None`.
    pub(super) fn output(&mut self, site: usize, name: &str) -> Field {
        let Some(entry) = self.analysis.sites[site].action else { return Field::Known(Type::ANY) };
        let Some(index) = entry.def.outputs.iter().position(|port| &*port.name == name) else {
            return if entry.def.open_outputs { Field::Unlisted } else { Field::Impossible };
        };
        let port = &entry.def.outputs[index];
        let given = self.schemas.get(&site).filter(|(output, _)| *output == index);
        let ty = self.types.of(given.map_or(&port.schema, |(_, schema)| schema));
        Field::Known(if port.required { ty } else { self.types.or_null(ty) })
    }

    /// A type that allows all of `values`.
    pub(super) fn type_of(&mut self, values: &Values<'a>, how: &mut Describing) -> Type {
        let given = if how.is_input { values.without_none() } else { values.clone() };
        // A variable that is only ever `None` is tested before it is used.
        if given.is_empty() {
            return Type::ANY;
        }
        let types: Vec<Type> = values.iter().map(|atom| self.atom_type(atom, how)).collect();
        self.types.union(types)
    }

    fn atom_type(&mut self, atom: Atom<'a>, how: &mut Describing) -> Type {
        let kinds = self.atom_kinds(atom);
        let is_container = kinds.meets(Kinds::ARRAY | Kinds::OBJECT);
        match atom {
            Atom::Data(ty) if !is_container || !self.heap.changes_results() => return ty,
            Atom::Result(_) if !self.heap.changes_results() => {}
            Atom::Object(_) if kinds != Kinds::ALL => {}
            _ => return Type::of(kinds),
        }
        if how.depth == MAX_DEPTH || how.parts == 0 {
            return Type::of(kinds);
        }
        (how.depth, how.parts) = (how.depth + 1, how.parts - 1);
        let ty = match atom {
            Atom::Result(site) => self.result_type(site),
            Atom::Object(id) if kinds == Kinds::OBJECT => self.dict_type(id, how),
            Atom::Object(id) => {
                let items = self.type_of(&self.heap[id].all.clone(), how);
                self.types.array_of(items)
            }
            _ => Type::of(kinds),
        };
        how.depth -= 1;
        ty
    }

    fn result_type(&mut self, site: usize) -> Type {
        let Some(entry) = self.analysis.sites[site].action else { return Type::ANY };
        let mut result = Variant::of(Kinds::OBJECT);
        for port in &entry.def.outputs {
            if let Field::Known(ty) = self.output(site, &port.name) {
                result.fields.insert(&port.name, ty);
                result.required.extend(port.required.then_some(&*port.name));
            }
        }
        result.rest = Some(if entry.def.open_outputs { Type::ANY } else { Type::NEVER });
        self.types.add(vec![result])
    }

    fn dict_type(&mut self, id: usize, how: &mut Describing) -> Type {
        let Object { fields, rest, bases, .. } = &self.heap[id];
        if !rest.is_empty() || !bases.is_empty() || fields.len() > MAX_PARTS {
            return Type::of(Kinds::OBJECT);
        }
        let mut dict = Variant::of(Kinds::OBJECT);
        for (index, (name, values)) in fields.clone().iter().enumerate() {
            let is_stored = self.guards.stored_keys.contains(name);
            dict.fields.insert(name, if is_stored { Type::ANY } else { self.type_of(values, how) });
            dict.required.extend(self.heap[id].always_has(index).then_some(name));
        }
        let is_closed = self.guards.stored_keys.is_empty();
        dict.rest = Some(if is_closed { Type::NEVER } else { Type::ANY });
        self.types.add(vec![dict])
    }
}

/// The state of one conversion of values to a type.
pub(super) struct Describing {
    is_input: bool,
    depth: usize,
    /// How many more lists and dicts are looked into.
    parts: usize,
}

impl Describing {
    fn for_input() -> Self {
        Self { is_input: true, depth: 0, parts: MAX_PARTS }
    }

    pub fn for_output() -> Self {
        Self { is_input: false, ..Self::for_input() }
    }
}
