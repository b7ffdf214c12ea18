//! The kinds of objects, and the names of the places that hold values.

use ruff_text_size::TextRange;

use super::values::{ContextId, Key, ObjectId};
use crate::script::analysis::{ScopeId, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind<'a> {
    /// Also a set, a deque or a view.
    List,
    Tuple,
    Dict,
    DefaultDict,
    /// A list or a dict.
    Container,
    /// A new tree of unknown shape, such as an output, at this depth. Its parts are made when they
    /// are read, and are in [`Part::Link`] too.
    Data(u8),
    /// What the library made of its arguments. Any part of it may be itself or any part of them.
    /// The functions among those are in [`Part::Link`].
    Mixed,
    /// An iterator, a buffer, or whatever else changes by being used. Those that it draws on are in
    /// [`Part::Link`].
    Stateful,
    Awaitable,
    /// Its classes are in [`Part::Link`].
    Instance,
    /// Its bases are in [`Part::Link`].
    Class(ScopeId),
    /// With where it was defined. Its fields are its defaults.
    Function(ScopeId, ContextId),
    /// A function, and its first argument.
    Bound(ObjectId, ObjectId),
    /// A method of one of Python's own values.
    Method(&'a str, Option<ObjectId>),
    Library(&'a str),
    /// An `itemgetter`, or with `true` an `attrgetter`.
    Getter(Option<Key<'a>>, bool),
    /// The function in [`Part::Link`], changed in this way.
    Wrapper(Wrapper),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Wrapper {
    /// Its fields hold the first arguments: a list of so many, and a dict.
    Partial(usize),
    Cached,
    Static,
    ClassMethod,
    Property,
    /// A dataclass's `field`: a factory, and a default in [`Part::Rest`]. With `true`, it has other settings.
    Field(bool),
}

/// The cells that every object has, beside those of its fields.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// What is under a key that is not known, and so may be under any.
    Rest,
    /// The rest and all fields.
    All,
    Keys,
    Link,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Address<'a> {
    Field(ObjectId, Key<'a>),
    Variable(ContextId, VariableId),
    /// A variable at the start of the loop at this place.
    Loop(ContextId, TextRange, VariableId),
    /// Of a recursive function.
    Parameter(ContextId, VariableId),
    Result(ContextId),
    Class(ScopeId),
    /// Every exception that the script raises.
    Raised,
}

/// Something that holds for the script as a whole. It may be learnt after it was asked for.
#[derive(Clone, Copy)]
pub(super) enum Fact {
    Catches,
    DefersCode,
    /// A container holds an iterator, a buffer or an awaitable.
    HoldsState,
    HasDefaultDict,
    /// An object of its own has a method that is named like one of Python's.
    HasLookalike,
}
