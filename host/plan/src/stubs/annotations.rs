//! Schemas as Python's type annotations, with a class for each object that lists its fields.

use foldhash::HashMap;

use super::spelling::{comment, is_plain, scalar_literal, string_literal};
use crate::schema::{Kinds, Type, Types, Variant};
use crate::{ActionDef, Schema};

/// Past this depth, or this many parts of one schema, a type is `Any`: a recursive one has no end.
const MAX_DEPTH: usize = 5;
const MAX_PARTS: usize = 200;
/// A longer `enum` is written as its kind.
const MAX_LITERALS: usize = 50;
const DICT_METHODS: &str =
    "clear copy fromkeys get items keys pop popitem setdefault update values";

/// Whether a script gives the value or gets it. Only what it gets has attributes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Input,
    Output,
}

/// Where an annotation stands.
#[derive(Clone, Copy)]
pub(super) struct Place<'p> {
    pub side: Side,
    /// The words to name a class after.
    pub title: &'p str,
    /// The members of the class around it, which hide the builtins of their names.
    pub hidden: &'p [&'p str],
    pub depth: usize,
}

impl Place<'_> {
    pub fn builtin(self, name: &str) -> String {
        if self.hidden.contains(&name) { format!("builtins.{name}") } else { name.to_owned() }
    }
}

struct Field<'a> {
    name: &'a str,
    ty: Type,
    required: bool,
    description: &'a str,
}

pub(super) struct Annotator<'a> {
    types: Types<'a>,
    for_type_checker: bool,
    parts_left: usize,
    /// The name of each class by its body, so that equal ones are written once.
    classes: HashMap<String, String>,
    /// How many classes were named after the same words.
    titles: HashMap<String, usize>,
    unwritten: String,
}

impl<'a> Annotator<'a> {
    pub fn new(for_type_checker: bool) -> Self {
        Self {
            types: Types::default(),
            for_type_checker,
            parts_left: 0,
            classes: HashMap::default(),
            titles: HashMap::default(),
            unwritten: String::new(),
        }
    }

    /// The classes that annotations have named since the last call.
    pub fn take_classes(&mut self) -> String {
        std::mem::take(&mut self.unwritten)
    }

    pub fn input(&mut self, schema: &'a Schema, or_none: bool, place: Place<'_>) -> String {
        self.parts_left = MAX_PARTS;
        let ty = self.types.of(schema);
        let ty = if or_none { self.types.or_null(ty) } else { ty };
        self.annotation(ty, place)
    }

    pub fn result(&mut self, def: &'a ActionDef) -> String {
        if def.outputs.is_empty() {
            return if def.open_outputs { "Any" } else { "Record" }.into();
        }
        self.parts_left = MAX_PARTS + def.outputs.len();
        let mut fields = Vec::new();
        for port in &def.outputs {
            let ty = self.types.of(&port.schema);
            let ty = if port.required { ty } else { self.types.or_null(ty) };
            fields.push(Field {
                name: &port.name,
                ty,
                required: true,
                description: &port.description,
            });
        }
        // A result keeps a class of its own, so that it is not named after another action.
        let body = self.record_body(&fields, def.open_outputs, &def.name, 0);
        self.define(&def.name, &body, record)
    }

    fn annotation(&mut self, ty: Type, place: Place<'_>) -> String {
        if place.depth > MAX_DEPTH || self.parts_left == 0 {
            return "Any".into();
        }
        self.parts_left -= 1;
        let mut choices = Vec::new();
        for variant in self.types.variants(ty).iter() {
            if let Some(literals) = literals(variant) {
                choices.push(literals);
            } else if variant.likely_kinds() == Kinds::ALL && variant.fields.is_empty() {
                return "Any".into();
            } else {
                choices.extend(
                    variant
                        .likely_kinds()
                        .names()
                        .map(|(_, kind)| self.of_kind(variant, kind, place)),
                );
            }
        }
        choices.sort_by_key(|choice| choice == "None");
        choices.dedup();
        if choices.is_empty() { "Any".into() } else { choices.join(" | ") }
    }

    fn of_kind(&mut self, variant: &Variant<'a>, kind: Kinds, place: Place<'_>) -> String {
        let inside = Place { depth: place.depth + 1, ..place };
        match kind {
            Kinds::NULL => "None".into(),
            Kinds::BOOLEAN => place.builtin("bool"),
            Kinds::INTEGER => place.builtin("int"),
            Kinds::NUMBER => place.builtin("float"),
            Kinds::TEXT => place.builtin("str"),
            Kinds::BYTES => place.builtin("bytes"),
            Kinds::ARRAY => {
                let items = self.types.union(variant.prefix.iter().copied().chain([variant.items]));
                // To a type checker, a list of one kind of dict is no `list` of dicts.
                let is_loose =
                    place.side == Side::Input && self.types.kinds(items) == Kinds::OBJECT;
                let container = if is_loose { "Sequence".into() } else { place.builtin("list") };
                format!("{container}[{}]", self.annotation(items, inside))
            }
            _ if variant.fields.is_empty() => {
                let values = self.annotation(variant.rest.unwrap_or(Type::ANY), inside);
                format!("{}[{}, {values}]", place.builtin("dict"), place.builtin("str"))
            }
            _ => {
                let field = |(&name, &ty)| Field {
                    name,
                    ty,
                    required: variant.required.contains(&name),
                    description: "",
                };
                let fields: Vec<Field<'a>> = variant.fields.iter().map(field).collect();
                let is_open = variant.rest.is_some_and(|rest| rest != Type::NEVER);
                match place.side {
                    Side::Input => self.typed_dict(&fields, place.title, inside.depth),
                    Side::Output => {
                        let body = self.record_body(&fields, is_open, place.title, inside.depth);
                        self.define_once(place.title, body, record)
                    }
                }
            }
        }
    }

    fn record_body(
        &mut self,
        fields: &[Field<'a>],
        is_open: bool,
        title: &str,
        depth: usize,
    ) -> String {
        let hidden: Vec<&str> = fields.iter().map(|field| field.name).collect();
        let mut body = String::new();
        for Field { name, ty, required, description } in fields {
            let title = format!("{title} {name}");
            let annotation = self.annotation(
                *ty,
                Place { side: Side::Output, title: &title, hidden: &hidden, depth },
            );
            let remark = comment(if *required { description } else { "May be absent." });
            let hides_method =
                self.for_type_checker && DICT_METHODS.split(' ').any(|it| it == *name);
            let waiver = if hides_method { "  # type: ignore" } else { "" };
            body += &if is_plain(name) {
                format!("    {name}: {annotation}{waiver}{remark}\n")
            } else {
                format!("    #: [{}]: {annotation}{remark}\n", string_literal(name))
            };
        }
        if is_open {
            let name = Place { side: Side::Output, title, hidden: &hidden, depth }.builtin("str");
            body += &format!("    def __getattr__(self, name: {name}) -> Any: ...\n");
        } else if !fields.iter().any(|field| is_plain(field.name)) {
            body += "    ...\n";
        }
        body
    }

    fn typed_dict(&mut self, fields: &[Field<'a>], title: &str, depth: usize) -> String {
        let mut entries = Vec::new();
        for Field { name, ty, required, .. } in fields {
            let title = format!("{title} {name}");
            let annotation = self
                .annotation(*ty, Place { side: Side::Input, title: &title, hidden: &[], depth });
            let annotation =
                if *required { annotation } else { format!("NotRequired[{annotation}]") };
            entries.push(format!("{}: {annotation}", string_literal(name)));
        }
        let body = entries.join(", ");
        self.define_once(title, body, |name, body| {
            format!("{name} = TypedDict(\"{name}\", {{{body}}})\n")
        })
    }

    /// The name of the class with this body, which is written if it is new.
    fn define_once(&mut self, title: &str, body: String, write: ClassWriter) -> String {
        if let Some(known) = self.classes.get(&body) {
            return known.clone();
        }
        let name = self.define(title, &body, write);
        self.classes.insert(body, name.clone());
        name
    }

    /// Writes a class, and gives its name.
    fn define(&mut self, title: &str, body: &str, write: ClassWriter) -> String {
        let mut name = class_name(title);
        let count = self.titles.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 || ["_", "_Step", "_Module"].contains(&name.as_str()) {
            name += &format!("R{count}");
        }
        self.unwritten += &write(&name, body);
        name
    }
}

/// Makes a class's definition from its name and its body.
type ClassWriter = fn(&str, &str) -> String;

fn record(name: &str, body: &str) -> String {
    format!("class {name}(Record):\n{body}")
}

fn literals(variant: &Variant<'_>) -> Option<String> {
    let values = variant.values.filter(|values| (1..=MAX_LITERALS).contains(&values.len()))?;
    let written: Vec<String> = values.iter().map(scalar_literal).collect::<Option<_>>()?;
    Some(format!("Literal[{}]", written.join(", ")))
}

/// `_FsReadText` for `fs.read_text`. It has no digit, so that a number after it makes a new name.
fn class_name(title: &str) -> String {
    let mut name = String::from("_");
    for word in title.split(|it: char| !it.is_ascii_alphabetic()) {
        let mut letters = word.chars();
        name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        name.extend(letters);
    }
    name.truncate(60);
    name
}
