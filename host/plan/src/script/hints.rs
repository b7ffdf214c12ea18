//! The schemas that type hints give. A hint is never evaluated, so its names need no import.

use foldhash::HashMap;
use ruff_python_ast::{Expr, Keyword, Operator, Stmt, StmtClassDef};
use ruff_python_parser::parse_expression;
use serde_json::{Map, Value as Json, json};

use super::literal::{literal, text};
use crate::text::Quoted;

/// How many parts one hint may have, and how deeply they may nest.
const MAX_PARTS: usize = 1000;
const MAX_DEPTH: usize = 24;
/// A hint in quotes is parsed, and this bounds the depth of its tree.
const MAX_QUOTED_BYTES: usize = 200;

/// Why the values of a hint cannot arrive as JSON.
pub(super) enum Unfit {
    Type(String),
    Keys,
    TooLarge,
}

impl Unfit {
    /// Says what to write instead for the parameter `name`.
    pub fn advice(&self, name: &str) -> String {
        let word = match self {
            Self::Type(word) => word.as_str(),
            Self::Keys => {
                return "its keys are text; write `dict[str, …]`, and convert them".into();
            }
            Self::TooLarge => return "this hint is too large; write `dict` or `list`".into(),
        };
        let (hint, conversion) = match word {
            "Decimal" | "Path" | "PurePath" | "UUID" => ("str", word.to_owned()),
            "date" | "datetime" | "time" => ("str", format!("{word}.fromisoformat")),
            "tuple" | "Tuple" | "set" | "Set" | "frozenset" | "FrozenSet" | "deque" => {
                ("list", word.to_lowercase())
            }
            _ => {
                let what = if word.is_empty() { "this".into() } else { Quoted(word).to_string() };
                return format!(
                    "never {what}; write `str`, `int`, `float`, `bool`, `list`, `dict`, a `Literal` or a `TypedDict`, and convert the value in `main`"
                );
            }
        };
        format!("never `{word}`; write `{hint}` for it, and convert as in `{conversion}({name})`")
    }
}

/// What the top level binds a name to.
#[derive(Clone, Copy)]
enum Definition<'a> {
    Class(&'a StmtClassDef),
    Alias(&'a Expr),
    /// By `from … import original as name`.
    Renamed(&'a str),
}

pub(super) struct Hints<'a> {
    definitions: HashMap<&'a str, Definition<'a>>,
    /// The names that are being read, since a definition may name itself.
    open: Vec<&'a str>,
    budget: usize,
}

type Read = Result<Json, Unfit>;

impl<'a> Hints<'a> {
    pub fn new(body: &'a [Stmt]) -> Self {
        let mut definitions = HashMap::default();
        for stmt in body {
            let (target, value) = match stmt {
                Stmt::Assign(it) => (it.targets.first(), Some(&*it.value)),
                Stmt::AnnAssign(it) => (Some(&*it.target), it.value.as_deref()),
                Stmt::TypeAlias(it) => (Some(&*it.name), Some(&*it.value)),
                Stmt::ClassDef(class) => {
                    definitions.insert(class.name.as_str(), Definition::Class(class));
                    continue;
                }
                Stmt::ImportFrom(import) => {
                    definitions.extend(import.names.iter().filter_map(|it| {
                        Some((it.asname.as_ref()?.as_str(), Definition::Renamed(it.name.as_str())))
                    }));
                    continue;
                }
                _ => continue,
            };
            if let (Some(Expr::Name(name)), Some(value)) = (target, value) {
                definitions.insert(name.id.as_str(), Definition::Alias(value));
            }
        }
        Self { definitions, open: Vec::new(), budget: 0 }
    }

    /// Always an object.
    pub fn schema(&mut self, hint: &Expr) -> Read {
        self.budget = MAX_PARTS;
        self.read(hint, 0)
    }

    fn read(&mut self, hint: &Expr, depth: usize) -> Read {
        if self.budget == 0 || depth > MAX_DEPTH {
            return Err(Unfit::TooLarge);
        }
        self.budget -= 1;
        let depth = depth + 1;
        match hint {
            Expr::NoneLiteral(_) => return Ok(json!({"type": "null"})),
            Expr::BinOp(union) if union.op == Operator::BitOr => {
                let choices = [self.read(&union.left, depth)?, self.read(&union.right, depth)?];
                return Ok(json!({"anyOf": choices}));
            }
            Expr::StringLiteral(quoted) => {
                let code = quoted.value.to_str().trim();
                if code.len() > MAX_QUOTED_BYTES {
                    return Err(Unfit::TooLarge);
                }
                let parsed = parse_expression(code).map_err(|_| Unfit::Type(code.into()))?;
                return self.read(parsed.expr(), depth);
            }
            Expr::Call(call) => {
                return match (word(&call.func), &call.arguments.args[..]) {
                    ("NewType", [_, base]) => self.read(base, depth),
                    ("TypedDict", [_, Expr::Dict(fields)]) => {
                        let fields = fields.items.iter();
                        let fields =
                            fields.filter_map(|it| Some((text(it.key.as_ref()?)?, &it.value)));
                        self.object(fields, &call.arguments.keywords, depth)
                    }
                    (other, _) => Err(Unfit::Type(other.into())),
                };
            }
            _ => {}
        }
        let (word, arguments) = parts(hint);
        let Some((&name, &definition)) = self.definitions.get_key_value(word) else {
            return self.standard(word, arguments, depth);
        };
        let is_open = self.open.contains(&name);
        self.open.push(name);
        let schema = match definition {
            Definition::Renamed(original) => self.standard(original, arguments, depth),
            _ if is_open => Ok(json!({})),
            Definition::Class(class) => self.typed_dict(class, depth),
            Definition::Alias(value) => self.read(value, depth),
        };
        self.open.pop();
        schema
    }

    /// One of Python's own types.
    fn standard(&mut self, word: &str, arguments: &[Expr], depth: usize) -> Read {
        let mut of = |part: &Expr| self.read(part, depth);
        let is_list = matches!(word, "list" | "List" | "Sequence" | "Iterable" | "Collection");
        let is_dict = matches!(word, "dict" | "Dict" | "Mapping" | "MutableMapping");
        Ok(match (word, arguments) {
            ("Any" | "object", _) => json!({}),
            ("str", _) => json!({"type": "string"}),
            ("int", _) => json!({"type": "integer"}),
            ("float", _) => json!({"type": "number"}),
            ("bool", _) => json!({"type": "boolean"}),
            ("bytes", _) => json!({"type": "string", "contentEncoding": "base64"}),
            (_, []) if is_list => json!({"type": "array"}),
            (_, [items]) if is_list => json!({"type": "array", "items": of(items)?}),
            (_, []) if is_dict => json!({"type": "object"}),
            (_, [keys, values]) if is_dict => {
                if !is_text(&of(keys)?) {
                    return Err(Unfit::Keys);
                }
                json!({"type": "object", "additionalProperties": of(values)?})
            }
            ("Optional", [inner]) => or_null(of(inner)?),
            ("Required" | "NotRequired" | "ReadOnly" | "Final", [inner]) => of(inner)?,
            ("Union", [_, ..]) => json!({"anyOf": arguments.iter().map(of).collect::<Read>()?}),
            ("Literal", [_, ..]) => {
                let values = arguments.iter().map(|choice| Some(literal(choice)?.to_json()));
                let values = values.collect::<Option<Json>>();
                json!({"enum": values.ok_or(Unfit::Type(String::new()))?})
            }
            ("Annotated", [inner, notes @ ..]) => {
                let mut schema = of(inner)?;
                if let Some(description) = notes.iter().find_map(text) {
                    schema["description"] = description.into();
                }
                schema
            }
            _ => return Err(Unfit::Type(word.into())),
        })
    }

    fn typed_dict(&mut self, class: &StmtClassDef, depth: usize) -> Read {
        let unfit = || Unfit::Type(class.name.to_string());
        let mut inherited = Vec::new();
        for base in class.bases().iter().filter(|base| word(base) != "TypedDict") {
            if !self.definitions.contains_key(word(base)) {
                return Err(unfit());
            }
            let schema = self.read(base, depth)?;
            inherited.push(schema.get("properties").is_some().then_some(schema).ok_or_else(unfit)?);
        }
        if class.bases().is_empty() {
            return Err(unfit());
        }
        let fields = class.body.iter().filter_map(Stmt::as_ann_assign_stmt);
        let fields = fields.map(|field| (word(&field.target), &*field.annotation));
        let mut schema = self.object(fields, class.keywords(), depth)?;
        for base in &inherited {
            for (name, field) in base["properties"].as_object().into_iter().flatten() {
                if schema["properties"].get(name).is_some() {
                    continue;
                }
                schema["properties"][name] = field.clone();
                let mut required = base["required"].as_array().into_iter().flatten();
                if let Some(all) = schema["required"].as_array_mut() {
                    all.extend(required.find(|it| *it == name).cloned());
                }
            }
        }
        Ok(schema)
    }

    fn object<'e>(
        &mut self,
        fields: impl Iterator<Item = (&'e str, &'e Expr)>,
        options: &[Keyword],
        depth: usize,
    ) -> Read {
        let is_total = options.iter().all(|it| literal(&it.value) != Some(false.into()));
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (name, hint) in fields {
            properties.insert(name.into(), self.read(hint, depth)?);
            let marker = parts(hint).0;
            if marker == "Required" || is_total && marker != "NotRequired" {
                required.push(name);
            }
        }
        Ok(json!({"type": "object", "properties": properties, "required": required}))
    }
}

pub(super) fn or_null(schema: Json) -> Json {
    let none = json!({"type": "null"});
    let is_nullable = schema == json!({})
        || schema["anyOf"].as_array().is_some_and(|choices| choices.contains(&none));
    if is_nullable { schema } else { json!({"anyOf": [schema, none]}) }
}

/// Whether some text fits.
fn is_text(schema: &Json) -> bool {
    match (schema["anyOf"].as_array(), schema["enum"].as_array()) {
        (Some(choices), _) => choices.iter().any(is_text),
        (_, Some(values)) => values.iter().any(Json::is_string),
        _ => {
            schema.get("type").is_none_or(|it| it == "string")
                && schema["contentEncoding"].is_null()
        }
    }
}

/// The last word of a name such as `typing.Optional`.
pub(super) fn word(expr: &Expr) -> &str {
    match expr {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => "",
    }
}

/// A hint such as `dict[str, int]`, as its word and its arguments.
fn parts(hint: &Expr) -> (&str, &[Expr]) {
    let Expr::Subscript(generic) = hint else { return (word(hint), &[]) };
    match &*generic.slice {
        Expr::Tuple(arguments) => (word(&generic.value), &arguments.elts),
        argument => (word(&generic.value), std::slice::from_ref(argument)),
    }
}
