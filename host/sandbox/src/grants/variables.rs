//! `${NAME}` in an operator's text.

use std::ffi::OsString;

const OPENING: &str = "${";

/// Why a template could not be expanded. It never quotes the template, which may hold a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VariableError {
    /// A `${` is not closed.
    #[error("a `${{` lacks its `}}`")]
    Unclosed,
    /// The environment has no variable of this name.
    #[error("the environment variable {0} is not set")]
    Unset(String),
}

/// Replaces each `${NAME}` with that environment variable of this process.
pub fn expand_variables(template: &str) -> Result<OsString, VariableError> {
    let mut parts = template.split(OPENING);
    let mut expanded = OsString::from(parts.next().unwrap_or_default());
    for part in parts {
        let (name, rest) = part.split_once('}').ok_or(VariableError::Unclosed)?;
        expanded.push(std::env::var_os(name).ok_or_else(|| VariableError::Unset(name.into()))?);
        expanded.push(rest);
    }
    Ok(expanded)
}

pub(super) fn variables_in(template: &str) -> impl Iterator<Item = &str> {
    template.split(OPENING).skip(1).filter_map(|part| Some(part.split_once('}')?.0))
}

pub(crate) fn has_variables(template: &str) -> bool {
    template.contains(OPENING)
}
