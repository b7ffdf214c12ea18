//! The sets of values that an expression may have.

use smallvec::SmallVec;

use crate::schema::{Kinds, Type};

/// A larger set keeps its first members, and allows everything.
const MAX_ATOMS: usize = 32;
/// More texts than this, or longer ones, count only as text.
const MAX_TEXTS: usize = 8;
const MAX_TEXT_BYTES: usize = 64;

/// An index into the heap.
pub(super) type ObjectId = usize;
/// An index into the functions met so far.
pub(super) type FunctionId = usize;

/// One alternative.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Atom<'a> {
    Any,
    /// `None`, a flag, a number, text or bytes.
    Scalar(Kinds),
    /// One text, which may be used as a key.
    Text(&'a str),
    /// The result of the site with this index.
    Result(usize),
    /// A part of a result, or an input of the plan.
    Data(Type),
    /// An `ActionError`.
    Failure,
    /// Something that the script made.
    Object(ObjectId),
    Function(FunctionId),
    /// A function with its `self`.
    Method(FunctionId, ObjectId),
    /// A builtin or a member of a module, by its name or dotted path.
    Library(&'a str),
    /// `itemgetter("key")` or `attrgetter("key")`, with the offset of the key.
    Getter(&'a str, u32),
}

impl<'a> Atom<'a> {
    pub const NONE: Self = Self::Scalar(Kinds::NULL);
    pub const BOOLEAN: Self = Self::Scalar(Kinds::BOOLEAN);
    pub const INTEGER: Self = Self::Scalar(Kinds::INTEGER);
    pub const NUMBER: Self = Self::Scalar(Kinds::NUMBER);
    pub const TEXT: Self = Self::Scalar(Kinds::TEXT);
    pub const BYTES: Self = Self::Scalar(Kinds::BYTES);

    pub fn text(text: &'a str) -> Self {
        if text.len() <= MAX_TEXT_BYTES { Self::Text(text) } else { Self::TEXT }
    }

    pub fn is_function(self) -> bool {
        matches!(self, Self::Function(_) | Self::Method(..))
    }

    pub fn data(ty: Type) -> Self {
        if ty == Type::ANY { Self::Any } else { Self::Data(ty) }
    }
}

/// Empty where no value has been seen to arrive yet.
#[derive(Clone, Default)]
pub(super) struct Values<'a>(SmallVec<[Atom<'a>; 2]>);

impl<'a> Values<'a> {
    pub fn iter(&self) -> impl Iterator<Item = Atom<'a>> + Clone {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn only(&self) -> Option<Atom<'a>> {
        if let [only] = self.0[..] { Some(only) } else { None }
    }

    /// The texts, if it holds nothing else.
    pub fn texts(&self) -> Option<SmallVec<[&'a str; 2]>> {
        self.iter()
            .map(|atom| if let Atom::Text(text) = atom { Some(text) } else { None })
            .collect()
    }

    pub fn without_none(&self) -> Self {
        self.iter().filter(|atom| *atom != Atom::NONE).collect()
    }

    /// Says whether the set has grown.
    pub fn add(&mut self, atom: Atom<'a>) -> bool {
        let is_text = |atom: &Atom<'_>| matches!(atom, Atom::Text(_));
        if self.0.contains(&atom) || is_text(&atom) && self.0.contains(&Atom::TEXT) {
            return false;
        }
        if is_text(&atom) && self.0.iter().filter(|it| is_text(it)).count() == MAX_TEXTS {
            return self.add(Atom::TEXT);
        }
        if self.0.len() >= MAX_ATOMS && atom != Atom::Any {
            return self.add(Atom::Any);
        }
        if atom == Atom::TEXT && !self.0.contains(&Atom::Any) {
            self.0.retain(|it| !is_text(it));
        }
        self.0.push(atom);
        true
    }

    /// Says whether the set has grown.
    pub fn join(&mut self, other: &Self) -> bool {
        if self.is_empty() {
            self.clone_from(other);
            return !other.is_empty();
        }
        let mut has_grown = false;
        for atom in other.iter() {
            has_grown |= self.add(atom);
        }
        has_grown
    }

    pub fn or(mut self, other: &Self) -> Self {
        self.join(other);
        self
    }

    pub fn with(mut self, atom: Atom<'a>) -> Self {
        self.add(atom);
        self
    }
}

impl<'a> From<Atom<'a>> for Values<'a> {
    fn from(atom: Atom<'a>) -> Self {
        let mut values = Self::default();
        values.0.push(atom);
        values
    }
}

impl<'a> FromIterator<Atom<'a>> for Values<'a> {
    fn from_iter<I: IntoIterator<Item = Atom<'a>>>(atoms: I) -> Self {
        atoms.into_iter().fold(Self::default(), Self::with)
    }
}

/// The arguments of a call.
#[derive(Clone, Default)]
pub(super) struct Arguments<'a> {
    pub positional: Vec<Values<'a>>,
    /// Those that follow, where `*` hides how many they are.
    pub spread: Values<'a>,
    pub keywords: Vec<(&'a str, Values<'a>)>,
    /// What stands after `**`.
    pub mappings: Values<'a>,
}

impl<'a> Arguments<'a> {
    pub fn of(positional: impl IntoIterator<Item = Values<'a>>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    /// Empty if there is none.
    pub fn at(&self, index: usize) -> Values<'a> {
        self.positional.get(index).unwrap_or(&self.spread).clone()
    }

    pub fn keyword(&self, name: &str) -> Option<&Values<'a>> {
        self.keywords.iter().find(|(keyword, _)| *keyword == name).map(|(_, value)| value)
    }

    /// The positional arguments from `index` on, together.
    pub fn from(&self, index: usize) -> Values<'a> {
        self.positional.iter().skip(index).fold(self.spread.clone(), Values::or)
    }

    pub fn all(&self) -> Values<'a> {
        self.keywords.iter().fold(self.from(0).or(&self.mappings), |all, (_, it)| all.or(it))
    }
}
