//! A filter's syntax tree: reading it, bringing it in line with jq, and telling how many results it can give.

mod parse;
mod rewrite;
mod shape;

pub use parse::parse;
pub use rewrite::rewrite;
pub use shape::iterates;
