//! A call's inputs, laid out so that a long one cannot push a short one out of sight.
//!
//! In each object the short members come first, and a long text scrolls in a box of its own.

use std::borrow::Cow;

use askama::Template;
use planhost::{Object, Value};

use super::visible::Visible;
use crate::text::grouped;

/// Up to this much markup, members keep their order.
const SHORT_BYTES: usize = 400;
/// About what the tags around a member take.
const MEMBER_BYTES: usize = 100;
/// Anything deeper is shown as JSON: a phone has no room to indent it.
const MOST_DEPTH: usize = 4;
/// A text scrolls if it has more lines than this, or more characters than the next.
const MOST_LINES: usize = 8;
const MOST_CHARS: usize = 1000;
/// The end of a text that scrolls is repeated below its box.
const TAIL_CHARS: usize = 60;
const MOST_LEFT_OUT: usize = 10;

/// The fields of an object, or the elements of an array.
#[derive(Template)]
#[template(path = "operator/inputs.html", whitespace = "suppress")]
pub struct Members<'a> {
    list: Vec<Member<'a>>,
    /// The names of the first inputs that did not fit.
    left_out: Vec<Visible<'static>>,
}

struct Member<'a> {
    name: Visible<'a>,
    content: Content<'a>,
    /// About how much markup it takes.
    bytes: usize,
}

enum Content<'a> {
    Leaf(Leaf<'a>),
    Nested(Members<'a>),
}

struct Leaf<'a> {
    text: Visible<'a>,
    /// Its type, and whatever else a reader should know.
    note: String,
    /// Whether it may be a path or an address, whose letters must stay in their order.
    is_word: bool,
    /// Set if it scrolls.
    tail: Option<Visible<'static>>,
}

impl<'a> Members<'a> {
    /// As many whole inputs as take at most `budget` bytes of markup, and whether that is all.
    pub fn within(inputs: &'a Object, budget: usize) -> (Self, bool) {
        let mut members = Self::of_object(inputs, 0);
        let mut total = 0;
        let fits = |member: &&Member<'_>| {
            total += member.bytes;
            total <= budget
        };
        let shown = members.list.iter().take_while(fits).count();
        let rest = members.list.split_off(shown);
        let names = rest.iter().take(MOST_LEFT_OUT).map(|member| member.name.shortened(40));
        members.left_out = names.collect();
        (members, rest.is_empty())
    }

    fn of_object(fields: &'a Object, depth: usize) -> Self {
        let member = |(name, value): (&'a str, _)| Member::new(name.into(), value, depth);
        let mut list: Vec<_> = fields.iter().map(member).collect();
        list.sort_by_key(|member| member.bytes.max(SHORT_BYTES));
        Self { list, left_out: Vec::new() }
    }

    fn of_array(items: &'a [Value], depth: usize) -> Self {
        let member = |(index, item)| Member::new(format!("[{index}]").into(), item, depth);
        Self { list: items.iter().enumerate().map(member).collect(), left_out: Vec::new() }
    }
}

impl<'a> Member<'a> {
    fn new(name: Cow<'a, str>, value: &'a Value, depth: usize) -> Self {
        let content = match value {
            Value::Object(fields) if depth < MOST_DEPTH && !fields.is_empty() => {
                Content::Nested(Members::of_object(fields, depth + 1))
            }
            Value::Array(items) if depth < MOST_DEPTH && !items.is_empty() => {
                Content::Nested(Members::of_array(items, depth + 1))
            }
            _ => Content::Leaf(Leaf::new(value)),
        };
        let content_bytes = match &content {
            Content::Leaf(leaf) => leaf.text.bytes(),
            Content::Nested(members) => members.list.iter().map(|member| member.bytes).sum(),
        };
        let name = Visible::new(name);
        Self { bytes: MEMBER_BYTES + name.bytes() + content_bytes, name, content }
    }
}

impl<'a> Leaf<'a> {
    fn new(value: &'a Value) -> Self {
        let (text, kind): (Cow<'a, str>, _) = match value {
            Value::Text(text) if text.is_empty() => ("".into(), "empty text"),
            Value::Text(text) => (text.as_str().into(), ""),
            Value::Bytes(bytes) => match str::from_utf8(bytes) {
                Ok(text) => (text.into(), "bytes, as UTF-8"),
                Err(_) => (value.to_string().into(), "bytes, in base64"),
            },
            Value::Number(_) => (value.to_string().into(), "number"),
            Value::Bool(_) => (value.to_string().into(), "boolean"),
            _ => (value.to_string().into(), "JSON"),
        };
        let (chars, lines) = (text.chars().count(), text.lines().count());
        let is_word = !text.contains([' ', '\n']) || (lines == 1 && text.contains(['/', '@']));
        let tail = (chars > MOST_CHARS || lines > MOST_LINES).then(|| {
            Visible::new(text.chars().skip(chars.saturating_sub(TAIL_CHARS)).collect::<String>())
        });

        let mut notes = Vec::from_iter((!kind.is_empty()).then(|| kind.to_owned()));
        if is_word && !text.is_ascii() {
            notes.push("not all ASCII: a letter may only look like another".to_owned());
        }
        if tail.is_some() {
            let lines =
                if lines > 1 { format!(" in {} lines", grouped(lines as u64)) } else { "".into() };
            notes.push(format!("{} characters{lines}", grouped(chars as u64)));
        }
        Self { text: Visible::new(text), note: notes.join("; "), is_word, tail }
    }
}
