//! What an expression may be, and the arguments of a call.

use std::ops::Deref;

use ruff_python_ast::Expr;
use smallvec::SmallVec;

use crate::flow::graph::Node;

/// Stands for all objects that one place makes, on one way of calls to it.
pub(super) type ObjectId = u32;
/// Stands for all calls of a function on one way of calls. The top level is 0.
pub(super) type ContextId = u32;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Value {
    /// What decides which value it is. What an object holds has nodes of its own.
    pub node: Node,
    /// Text, a number and whatever else cannot change or hold anything is no object.
    pub objects: Objects,
}

/// Sorted.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Objects(SmallVec<[ObjectId; 4]>);

/// A key, index or attribute that the script spells out. On a dict, `x.name` is `x["name"]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Name(&'a str),
    Index(usize),
}

/// Which part of a container is meant.
#[derive(Clone, Default)]
pub(super) struct Selector<'a> {
    /// `None` if it may be any.
    pub key: Option<Key<'a>>,
    /// A computed key, with a node for all that it holds.
    pub computed: Value,
}

#[derive(Clone, Default)]
pub(super) struct Arguments<'a> {
    pub positional: SmallVec<[Value; 2]>,
    /// A list or tuple of further positional ones.
    pub spread: Option<Value>,
    pub keywords: Vec<(&'a str, Value)>,
    /// A dict of further keywords.
    pub mapping: Option<Value>,
    /// The first two positional ones, where they are literal.
    pub literals: [Option<Key<'a>>; 2],
    /// Whether the keyword `key` is surely a function, and not `None`.
    pub has_key_function: bool,
    /// Whether the result is awaited at once.
    pub is_awaited: bool,
}

impl Value {
    pub fn scalar(node: Node) -> Self {
        Self { node, objects: Objects::default() }
    }

    pub fn object(node: Node, object: ObjectId) -> Self {
        Self { node, objects: [object].into_iter().collect() }
    }

    /// The same value, where it is one of the objects that `keep` holds for.
    pub fn only(&self, keep: impl Fn(ObjectId) -> bool) -> Self {
        Self {
            node: self.node,
            objects: Objects(self.objects.iter().copied().filter(|it| keep(*it)).collect()),
        }
    }
}

impl Objects {
    /// Whether it is new.
    pub fn insert(&mut self, object: ObjectId) -> bool {
        self.0.binary_search(&object).map_err(|place| self.0.insert(place, object)).is_err()
    }

    /// Whether any is new.
    pub fn include(&mut self, others: &[ObjectId]) -> bool {
        let known = self.0.len();
        for object in others {
            self.insert(*object);
        }
        self.0.len() > known
    }
}

impl Deref for Objects {
    type Target = [ObjectId];

    fn deref(&self) -> &[ObjectId] {
        &self.0
    }
}

impl FromIterator<ObjectId> for Objects {
    fn from_iter<I: IntoIterator<Item = ObjectId>>(objects: I) -> Self {
        let mut objects: SmallVec<_> = objects.into_iter().collect();
        objects.sort_unstable();
        objects.dedup();
        Self(objects)
    }
}

impl<'a> Key<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        match expr {
            Expr::StringLiteral(text) => Some(Self::Name(text.value.to_str())),
            Expr::NumberLiteral(number) => Some(Self::Index(number.value.as_int()?.as_usize()?)),
            _ => None,
        }
    }
}

impl<'a> From<Key<'a>> for Selector<'a> {
    fn from(key: Key<'a>) -> Self {
        Self { key: Some(key), computed: Value::default() }
    }
}

impl Arguments<'_> {
    pub fn of(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    /// Whether the call has no `*` and no `**`.
    pub fn is_plain(&self) -> bool {
        self.spread.is_none() && self.mapping.is_none()
    }

    /// The argument at this position, or one that depends on nothing.
    pub fn at(&self, position: usize) -> Value {
        self.positional.get(position).cloned().unwrap_or_default()
    }

    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().find(|(keyword, _)| *keyword == name).map(|(_, value)| value)
    }

    /// Whether it has no other keywords than these.
    pub fn has_only(&self, names: &[&str]) -> bool {
        self.keywords.iter().all(|(name, _)| names.contains(name))
    }

    pub fn preceded_by(&self, first: Value) -> Self {
        let mut all = Self { literals: [None, self.literals[0]], ..self.clone() };
        all.positional.insert(0, first);
        all
    }

    pub fn without_first(&self) -> Self {
        let positional = self.positional.iter().skip(1).cloned().collect();
        Self { positional, literals: [self.literals[1], None], ..self.clone() }
    }
}
