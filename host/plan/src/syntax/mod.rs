//! Inputs whose text has a syntax of its own, which a schema declares with `x-planhost-syntax`.
//!
//! A check may miss a fault, since the action reads the text again. It never refuses valid text.

mod jq;
mod regex;

use serde_json::Value as Json;

use crate::Schema;
use crate::schema::keywords;

const KEYWORD: &str = "x-planhost-syntax";
const UNLESS_KEYWORD: &str = "x-planhost-syntax-unless";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Syntax {
    Regex,
    Glob,
    Jq,
    Url,
    /// One that is not checked, such as a replacement text.
    Other,
}

/// What an input's schema says about its syntax.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub syntax: Syntax,
    /// A boolean input that makes this one plain text.
    pub unless: Option<&'a str>,
}

impl<'a> Declared<'a> {
    /// Looks at the schema, at the schema of its elements, and through a choice with `null`.
    pub fn of(schema: &'a Schema) -> Option<Self> {
        Self::within(schema.json())
    }

    fn within(schema: &'a Json) -> Option<Self> {
        let schema = schema.as_object()?;
        let Some(name) = schema.get(KEYWORD) else {
            return match keywords::array(schema, "anyOf") {
                [null, other] | [other, null] if null["type"] == "null" => Self::within(other),
                _ => Self::within(schema.get("items")?),
            };
        };
        let syntax = match name.as_str()? {
            "regex" => Syntax::Regex,
            "glob" => Syntax::Glob,
            "jq" => Syntax::Jq,
            "url" => Syntax::Url,
            _ => Syntax::Other,
        };
        Some(Self { syntax, unless: schema.get(UNLESS_KEYWORD).and_then(Json::as_str) })
    }
}

impl Syntax {
    /// Whether text such as `${1}` or `$row.name` may be this syntax's own.
    pub fn may_resemble_references(self) -> bool {
        !matches!(self, Self::Glob | Self::Url)
    }

    /// What is wrong with `text`, such as `is not a glob: …`.
    pub fn fault(self, text: &str) -> Option<String> {
        let (kind, cause) = match self {
            Self::Regex => ("a regular expression", regex::fault(text)?),
            Self::Glob => ("a glob", fast_glob::validate(text).err()?.to_string()),
            Self::Jq => ("a jq filter", jq::fault(text)?),
            Self::Url => ("a URL", url_fault(text)?),
            Self::Other => return None,
        };
        Some(format!("is not {kind}: {cause}"))
    }
}

fn url_fault(text: &str) -> Option<String> {
    let (scheme, _) = text.trim().split_once("://").unwrap_or_default();
    if !["http", "https"].iter().any(|known| known.eq_ignore_ascii_case(scheme)) {
        return Some("it must start with http:// or https://".into());
    }
    match url::Url::parse(text.trim()) {
        Ok(url) if url.username().is_empty() && url.password().is_none() => None,
        Ok(_) => Some("credentials go in an Authorization header".into()),
        Err(error) => Some(error.to_string()),
    }
}
