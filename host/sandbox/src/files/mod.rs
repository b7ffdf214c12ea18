//! `wasi:filesystem`, as one tree in which only the granted directories can be entered.
//!
//! A guest's libc answers by itself for a path under no preopen, and the host could not say which grant
//! is missing. So `/` is always preopened. A directory's descriptor is just its path; each access is
//! located among the grants, and then made by wasmtime in the directory that holds the file.

mod descriptor;
mod handles;
mod locate;
mod path_ops;
mod stream;
