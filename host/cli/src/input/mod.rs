//! What the user gives: the command line, files, and the values of inputs.

pub mod arguments;
pub mod files;
pub mod values;
