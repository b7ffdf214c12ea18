//! Plugins in Python.
//!
//! A component is CPython, and a snapshot of its memory after the plugin's top level. Each stage of making one is
//! repeated only when its own inputs change:
//!
//! ```text
//! the kit ──componentize-py──► base            once for each version of the kit, in the user's cache
//! dependencies ──pip──► packages ──► archive   once for each list of them, in the project
//! base + archive + src ──► snapshot            after each edit, in planhost's own sandbox
//! ```

mod base;
mod builder;
mod dependencies;
mod environment;
mod scaffold;
mod snapshot;

use anyhow::Context as _;

use self::environment::Environment;
use super::project::{Files, Kit, Project, Spec};
use super::stamp;

macro_rules! text {
    ($path:literal) => {
        include_str!(concat!("../../../../../plugins/sdk-python/", $path))
    };
}

macro_rules! sdk {
    ($($path:literal),* $(,)?) => {
        &[$((concat!("python/", $path), text!($path))),*]
    };
}

pub struct Python;

impl Kit for Python {
    fn marker(&self) -> &'static str {
        "pyproject.toml"
    }

    fn source(&self) -> &'static str {
        "src/plugin.py"
    }

    fn carried(&self) -> &'static [(&'static str, &'static str)] {
        sdk![
            "planhost/__init__.py",
            "planhost/_absent.py",
            "planhost/_app.py",
            "planhost/_builder/__init__.py",
            "planhost/_builder/archive.py",
            "planhost/_builder/checks.py",
            "planhost/_builder/packages.py",
            "planhost/_builder/problems.py",
            "planhost/_builder/sources.py",
            "planhost/_bundle.py",
            "planhost/_codec.py",
            "planhost/_docstring.py",
            "planhost/_exports.py",
            "planhost/_failure.py",
            "planhost/_files/__init__.py",
            "planhost/_files/folders.py",
            "planhost/_files/streams.py",
            "planhost/_hook.py",
            "planhost/_host.py",
            "planhost/_json.py",
            "planhost/_plugin.py",
            "planhost/_signature.py",
            "planhost/_transport.py",
            "planhost/_types.py",
            "planhost/_uncaught.py",
            "planhost/http.py",
            "planhost/py.typed",
            "wit/kit.wit",
        ]
    }

    fn scaffold(&self, name: &str, spec: Option<&Spec>) -> Files {
        let fill = |template: &str| template.replace("__NAME__", name);
        vec![
            (self.marker().into(), fill(text!("template/pyproject.toml.in"))),
            (
                self.source().into(),
                spec.map_or_else(
                    || fill(text!("template/plugin.py")),
                    |spec| scaffold::source(name, spec),
                ),
            ),
            (".gitignore".into(), text!("template/gitignore.in").into()),
        ]
    }

    fn name(&self, marker_text: &str) -> anyhow::Result<String> {
        let tables: toml::Table = marker_text.parse()?;
        let name = tables.get("project").and_then(|project| project.get("name")?.as_str());
        name.map(String::from).context("it has no `name` under [project]")
    }

    fn build(&self, project: &Project) -> anyhow::Result<()> {
        let environment = Environment::of(project);
        let inputs = || environment.package_records().chain([project.dir.join("src")]).collect();
        stamp::build_if_stale(project, inputs, |output| {
            let component = builder::build(project, &environment);
            super::project::write(
                output,
                &tokio::runtime::Runtime::new()?.block_on(Box::pin(component))?,
            )
        })
    }
}
