//! The controls that suit a question's schema, and the answer that they send.

use std::collections::BTreeMap;

use planhost::{Object, Pending, Value};

/// The one field of an answer that is typed whole, and what a program sends for any schema.
const WHOLE: &str = "answer";
/// An object with more properties is typed as JSON, and a longer `enum` as text.
const MOST_PROPERTIES: usize = 20;
const MOST_OPTIONS: usize = 50;

/// The fields of a form, as they were sent.
#[derive(Default)]
pub struct Typed(BTreeMap<String, String>);

impl Typed {
    pub fn new(pairs: Vec<(String, String)>) -> Result<Self, String> {
        let mut fields = BTreeMap::new();
        for (name, text) in pairs {
            if fields.contains_key(&name) {
                return Err(format!("The form has `{name}` twice."));
            }
            // A browser sends each line break as CR LF.
            fields.insert(name, text.replace("\r\n", "\n"));
        }
        Ok(Self(fields))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
}

pub struct Field {
    /// In the form. It is a position, so that no property's name can collide with the form's own.
    pub name: String,
    /// `None` if the field is the whole answer.
    pub property: Option<String>,
    pub label: String,
    pub hint: String,
    pub required: bool,
    pub control: Control,
    /// What it holds at first.
    pub text: String,
}

pub enum Control {
    Text,
    /// With its `step`.
    Number(&'static str),
    /// Each option's label and value. The form sends its position.
    Choice(Vec<(String, Value)>),
    Json,
}

pub fn fields(pending: &Pending, typed: &Typed) -> Vec<Field> {
    let schema = &pending.inputs["schema"];
    let properties = keyword(schema, "properties").and_then(Value::as_object);
    let mut fields = match properties.filter(|it| (1..=MOST_PROPERTIES).contains(&it.len())) {
        Some(properties) => {
            let required = keyword(schema, "required").and_then(Value::as_array);
            let field = |(index, (name, schema)): (usize, (&str, &Value))| Field {
                property: Some(name.to_owned()),
                required: required.unwrap_or_default().iter().any(|it| it.as_str() == Some(name)),
                ..Field::new(format!("field{index}"), name, schema)
            };
            properties.iter().enumerate().map(field).collect()
        }
        None => {
            let mut field = Field::new(WHOLE.to_owned(), "Answer", schema);
            if let Control::Choice(_) | Control::Number(_) = field.control {
                field.name = "field0".to_owned();
            }
            vec![field]
        }
    };
    for field in &mut fields {
        field.text = typed.get(&field.name).unwrap_or_default().to_owned();
    }
    fields
}

/// The answer in a form, if it fits the question's schema.
pub fn read_answer(pending: &Pending, typed: &Typed) -> Result<Value, String> {
    if let Some(text) = typed.get(WHOLE) {
        return pending.read_answer(text);
    }
    let mut object = Object::default();
    for field in fields(pending, typed) {
        let value = match typed.get(&field.name) {
            None if field.required => return Err(format!("`{}` is missing", field.label)),
            None => continue,
            Some("") if !field.required => continue,
            Some(text) => field.read(text)?,
        };
        match field.property {
            Some(property) => object.insert(property, value),
            None => return pending.check_answer(value),
        };
    }
    pending.check_answer(object.into())
}

impl Field {
    fn new(name: String, label: &str, schema: &Value) -> Self {
        let text = |name| keyword(schema, name).and_then(Value::as_str);
        let control = Control::new(schema);
        let bound = |(name, words)| keyword(schema, name).map(|bound| format!("{words} {bound}"));
        let bounds =
            [("minimum", "at least"), ("maximum", "at most")].into_iter().filter_map(bound);
        let hints = text("description").map(str::to_owned).into_iter().chain(bounds);
        let hints = hints.chain(matches!(control, Control::Json).then(|| "as JSON".to_owned()));
        Self {
            name,
            property: None,
            // Never the schema's `title`, which could name another property than the one it fills.
            label: label.to_owned(),
            hint: hints.collect::<Vec<_>>().join(", "),
            required: true,
            control,
            text: String::new(),
        }
    }

    pub fn is_chosen(&self, position: &usize) -> bool {
        self.text.parse() == Ok(*position)
    }

    fn read(&self, text: &str) -> Result<Value, String> {
        let (value, expected) = match &self.control {
            Control::Text => return Ok(text.into()),
            Control::Choice(options) => {
                let option = text.parse().ok().and_then(|position: usize| options.get(position));
                (option.map(|(_, value)| value.clone()), "one of the options")
            }
            // A browser also sends `.5` and `007`, which are not JSON.
            Control::Number(_) => {
                let integer = text.parse::<i64>().ok().map(Value::from);
                let float = text.parse::<f64>().ok().filter(|it| it.is_finite()).map(Value::from);
                (integer.or_else(|| serde_json::from_str(text).ok()).or(float), "a number")
            }
            Control::Json => (serde_json::from_str(text).ok(), "JSON"),
        };
        value.ok_or_else(|| format!("`{}` must be {expected}", self.label))
    }
}

impl Control {
    fn new(schema: &Value) -> Self {
        let options = keyword(schema, "enum").and_then(Value::as_array);
        if let Some(options) = options.filter(|it| (1..=MOST_OPTIONS).contains(&it.len())) {
            // Among other types, the text "1" must not look like the number.
            let all_text = options.iter().all(|it| it.as_str().is_some_and(|it| !it.is_empty()));
            let label =
                |it: &Value| if all_text { it.to_string() } else { it.to_json().to_string() };
            return Self::Choice(options.iter().map(|it| (label(it), it.clone())).collect());
        }
        match keyword(schema, "type").and_then(Value::as_str) {
            Some("boolean") => {
                Self::Choice(vec![("Yes".into(), true.into()), ("No".into(), false.into())])
            }
            Some("integer") => Self::Number("1"),
            Some("number") => Self::Number("any"),
            Some("string") => Self::Text,
            None if schema.as_object().is_none_or(Object::is_empty) => Self::Text,
            _ => Self::Json,
        }
    }
}

fn keyword<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    schema.as_object()?.get(name)
}
