//! All that a guest can import. Whatever reaches beyond the instance is checked by its `CallState`.

mod cli;
mod host;
mod linker;
mod waiting;

pub(crate) use self::linker::linker;
