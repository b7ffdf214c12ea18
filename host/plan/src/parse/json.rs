//! JSON as it was written: every value with its place in the text, duplicate keys and all.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Number;

use super::syntax_error::SyntaxError;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Null,
    True,
    False,
    Number,
    String,
    Array,
    Object,
}

/// One value. A container's contents follow it, an object's as key, value, key, value.
pub(super) struct Node {
    pub kind: Kind,
    pub span: Span,
    /// For a container, how many nodes it holds; for a string, 0 or its place from 1 in the decoded strings.
    pub link: u32,
}

/// A string with escapes, or one that may itself hold JSON.
#[derive(Default)]
pub(super) struct Decoded {
    pub text: String,
    /// Maps offsets in `text` to offsets in the document.
    pub shifts: Shifts,
    /// The JSON inside the string, once it has been read.
    pub inner: OnceCell<Box<Result<Document, SyntaxError>>>,
}

/// Pairs of a decoded and a written offset: one for the start, and one after each escape.
#[derive(Clone, Default)]
pub(super) struct Shifts(pub Vec<(u32, u32)>);

impl Shifts {
    fn apply(&self, offset: usize) -> usize {
        let passed = &self.0[..self.0.partition_point(|&(from, _)| from as usize <= offset)];
        passed.last().map_or(offset, |&(from, to)| offset - from as usize + to as usize)
    }
}

/// One JSON value and the text that it came from. A flat list keeps a large plan small.
pub(crate) struct Document {
    pub(super) text: Arc<String>,
    pub(super) nodes: Vec<Node>,
    pub(super) decoded: Vec<Decoded>,
    /// Set where the text is the inside of a string.
    pub(super) origin: Option<Arc<Enclosure>>,
}

/// Where a document lies in the one around it, which may itself lie in another.
pub(super) struct Enclosure {
    pub shifts: Shifts,
    pub outer: Option<Arc<Enclosure>>,
}

impl Document {
    pub(super) fn new(text: Arc<String>) -> Self {
        Self { text, nodes: Vec::new(), decoded: Vec::new(), origin: None }
    }

    pub fn root(&self) -> Json<'_> {
        Json { document: self, index: 0 }
    }
}

/// A value in a [`Document`].
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    pub(super) document: &'a Document,
    index: usize,
}

/// A key and its value.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub name: &'a str,
    pub key: Json<'a>,
    pub value: Json<'a>,
}

impl<'a> Json<'a> {
    fn node(self) -> &'a Node {
        &self.document.nodes[self.index]
    }

    pub fn kind(self) -> Kind {
        self.node().kind
    }

    pub fn span(self) -> Span {
        let span = self.node().span;
        self.locate(span.start()..span.end())
    }

    fn locate(self, range: Range<usize>) -> Span {
        let (mut range, mut origin) = (range, &self.document.origin);
        while let Some(enclosure) = origin {
            range = enclosure.shifts.apply(range.start)..enclosure.shifts.apply(range.end);
            origin = &enclosure.outer;
        }
        Span::new(range.start, range.end)
    }

    /// Where a part of this string's value stands in the plan.
    pub fn span_of(self, part: Range<usize>) -> Span {
        let first = self.node().span.start() + 1;
        let place =
            |offset| self.decoded().map_or(first + offset, |decoded| decoded.shifts.apply(offset));
        self.locate(place(part.start)..place(part.end))
    }

    /// The value's text, as it was written.
    pub fn written(self) -> &'a str {
        let span = self.node().span;
        &self.document.text[span.start()..span.end()]
    }

    pub(super) fn decoded(self) -> Option<&'a Decoded> {
        let index =
            (self.node().link as usize).checked_sub(1).filter(|_| self.kind() == Kind::String)?;
        self.document.decoded.get(index)
    }

    pub fn as_str(self) -> Option<&'a str> {
        (self.kind() == Kind::String).then(|| match self.decoded() {
            Some(decoded) => &decoded.text,
            None => &self.document.text[self.node().span.start() + 1..self.node().span.end() - 1],
        })
    }

    pub fn as_bool(self) -> Option<bool> {
        matches!(self.kind(), Kind::True | Kind::False).then(|| self.kind() == Kind::True)
    }

    /// The number, unless it is too large to keep as written.
    pub fn as_number(self) -> Option<Number> {
        (self.kind() == Kind::Number).then(|| exact_number(self.written()))?
    }

    /// A whole number that is not negative, even if written as `3.0`.
    pub fn as_count(self) -> Option<u64> {
        let number = self.as_number()?;
        let whole = number
            .as_f64()
            .filter(|float| float.fract() == 0.0 && (0.0..u64::MAX as f64).contains(float));
        number.as_u64().or(whole.map(|float| float as u64))
    }

    fn end(self) -> usize {
        self.index
            + 1
            + if matches!(self.kind(), Kind::Array | Kind::Object) {
                self.node().link as usize
            } else {
                0
            }
    }

    fn children(self, kind: Kind) -> impl Iterator<Item = Self> + Clone {
        let end = if self.kind() == kind { self.end() } else { 0 };
        let at = move |index| (index < end).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |child| at(child.end()))
    }

    /// An array's elements; none for anything else.
    pub fn elements(self) -> impl Iterator<Item = Self> + Clone {
        self.children(Kind::Array)
    }

    /// An object's members; none for anything else.
    pub fn members(self) -> impl Iterator<Item = Member<'a>> + Clone {
        let mut children = self.children(Kind::Object);
        std::iter::from_fn(move || {
            let (key, value) = (children.next()?, children.next()?);
            Some(Member { name: key.as_str()?, key, value })
        })
    }

    /// The elements of an array, or else this value alone.
    pub fn one_or_many(self) -> impl Iterator<Item = Self> {
        self.elements().chain((self.kind() != Kind::Array).then_some(self))
    }

    pub fn is_empty_container(self) -> bool {
        matches!(self.kind(), Kind::Array | Kind::Object) && self.node().link == 0
    }

    /// Whether both say the same, whatever the layout and the order of keys.
    pub(super) fn same_as(self, other: Self) -> bool {
        let sorted = |object: Self| {
            let mut members: Vec<Member<'_>> = object.members().collect();
            members.sort_by_key(|member| member.name);
            members
        };
        self.kind() == other.kind()
            && self.end() - self.index == other.end() - other.index
            && match self.kind() {
                Kind::String => self.as_str() == other.as_str(),
                Kind::Number => self.written() == other.written(),
                Kind::Array => {
                    self.elements().zip(other.elements()).all(|(left, right)| left.same_as(right))
                }
                Kind::Object => std::iter::zip(sorted(self), sorted(other)).all(|(left, right)| {
                    left.name == right.name && left.value.same_as(right.value)
                }),
                _ => true,
            }
    }
}

/// The number that `text` spells in JSON. An integer past 64 bits counts only if a float keeps its digits.
pub(crate) fn exact_number(text: &str) -> Option<Number> {
    let number: Number = text.parse().ok()?;
    let rounded =
        number.is_f64() && !text.contains(['.', 'e', 'E']) && number.as_f64()?.to_string() != text;
    (!rounded).then_some(number)
}
