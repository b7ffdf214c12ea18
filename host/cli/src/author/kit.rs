//! What the commands need to know about a language.

pub use planhost_planner::PluginSpec as Spec;

pub use super::project::Project;

pub const WIT: &str = include_str!("../../../../wit/plugin.wit");

/// Paths in a project, each with its text.
pub type Files = Vec<(String, String)>;

/// One language's SDK, templates and build.
pub trait Kit: Sync {
    /// The file that marks a folder as a project in this language.
    fn marker(&self) -> &'static str;

    /// The file that holds the actions.
    fn source(&self) -> &'static str;

    /// The SDK's files, by their paths in the project's `.planhost` folder.
    fn carried(&self) -> &'static [(&'static str, &'static str)];

    /// A new project's own files, but for its README and cases: the starter's, or those for `spec`.
    fn scaffold(&self, name: &str, spec: Option<&Spec>) -> Files;

    /// Names that no input or output of a spec can have.
    fn unusable_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// The plugin's name, from the text of its marker file.
    fn name(&self, marker_text: &str) -> anyhow::Result<String>;

    /// Leaves the component at [`Project::wasm`].
    fn build(&self, project: &Project) -> anyhow::Result<()>;
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Language {
    #[default]
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

impl Language {
    pub fn kit(self) -> &'static dyn Kit {
        match self {
            Self::Rust => &super::rust::Rust,
            Self::Python => &super::python::Python,
            Self::Js => &super::js::Js,
        }
    }
}
