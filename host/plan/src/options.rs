//! How strict the checker is.

/// How strict the checker is.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Lets `steps.ID` stand for an output, with a warning.
    pub allow_implicit_outputs: bool,
    /// Rejects a plan that has warnings.
    pub deny_warnings: bool,
}
