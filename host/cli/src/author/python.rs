//! Plugins in Python.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Context as _;
use planhost::Port;
use serde_json::Value as Json;

use super::project::{Files, Kit, Project, Spec};
use super::shape::{self, Kind, Shape};
use super::{stamp, tool};

const TOOL: &str = "componentize-py";
const VERSION: &str = "0.25.1";
const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const KEYWORDS: &str = "and as assert async await break class continue def del elif else except finally for from global \
    if import in is lambda nonlocal not or pass raise return try while with yield";

macro_rules! text {
    ($path:literal) => {
        include_str!(concat!("../../../../plugins/sdk-python/", $path))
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
            "planhost/_app.py",
            "planhost/_codec.py",
            "planhost/_docstring.py",
            "planhost/_exports.py",
            "planhost/_failure.py",
            "planhost/_hook.py",
            "planhost/_host.py",
            "planhost/_imports.py",
            "planhost/_json.py",
            "planhost/_plugin.py",
            "planhost/_signature.py",
            "planhost/_transport.py",
            "planhost/_types.py",
            "planhost/http.py",
            "planhost/py.typed",
            "wit/kit.wit",
        ]
    }

    fn scaffold(&self, name: &str, spec: Option<&Spec>) -> Files {
        let fill = |template: &str| {
            template.replace("__NAME__", name).replace("__TOOL__", &format!("{TOOL}=={VERSION}"))
        };
        vec![
            (self.marker().into(), fill(text!("template/pyproject.toml.in"))),
            (
                self.source().into(),
                spec.map_or_else(|| fill(text!("template/plugin.py")), |spec| source(name, spec)),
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
        let own = Some(project.dir.join(".venv")).filter(|venv| venv.is_dir());
        let venv = own.or_else(|| env::var_os("VIRTUAL_ENV").map(PathBuf::from));
        let inputs = || {
            venv.iter()
                .flat_map(|venv| package_records(venv))
                .chain([project.dir.join("src")])
                .collect()
        };
        stamp::build_if_stale(project, inputs, |output| {
            componentize(project, venv.as_deref(), output)
        })
    }
}

fn componentize(project: &Project, venv: Option<&Path>, output: &Path) -> anyhow::Result<()> {
    let install = format!("python3 -m venv .venv && .venv/{SCRIPTS}/pip install {TOOL}=={VERSION}");
    let installed =
        venv.map(|venv| venv.join(SCRIPTS).join(TOOL).with_extension(env::consts::EXE_EXTENSION));
    let program = installed.filter(|program| program.is_file()).unwrap_or(TOOL.into());
    // The kit is written against the bindings that this version generates.
    let version = tool::output(Command::new(&program).arg("--version"), &install)?;
    if !String::from_utf8_lossy(&version.stdout).split_whitespace().any(|word| word == VERSION) {
        return Err(tool::missing(&format!("{TOOL} {VERSION}"), &install));
    }

    let mut command = Command::new(program);
    command
        .current_dir(&project.dir)
        .env("RUST_BACKTRACE", "0")
        .envs(venv.map(|venv| ("VIRTUAL_ENV", venv)));
    command.args([
        "--quiet",
        "-d",
        ".planhost/wit",
        "-d",
        ".planhost/python/wit",
        "-w",
        "planhost:python-kit/kit",
    ]);
    command
        .args(["componentize", "planhost._app", "-p", "src", "-p", ".planhost/python", "-o"])
        .arg(output);
    tool::run(
        &format!("Building {} with {TOOL}", project.name),
        &mut command,
        &install,
        authors_part,
    )
}

/// The author's frames and the error, without the tool's own traceback around them. It mounts `src` at `/0`.
fn authors_part(printed: &str) -> String {
    let inner = printed.split_once("AssertionError: ").map_or(printed, |(_, inner)| inner);
    let inner = if inner.contains("Traceback") {
        inner.split("\nCaused by:").next().unwrap_or(inner)
    } else {
        inner
    };
    let mut is_shown = true;
    let lines = inner.lines().filter(|line| {
        if let Some(file) = line.strip_prefix("  File \"") {
            is_shown = !["/1/", "/python/", "<frozen"].iter().any(|root| file.starts_with(root));
        }
        is_shown || !line.starts_with("  ")
    });
    lines.collect::<Vec<_>>().join("\n").replace("File \"/0/", "File \"src/")
}

/// Each installed package has a file that holds the hashes of all its others.
fn package_records(venv: &Path) -> Vec<PathBuf> {
    let children =
        |dir: PathBuf| fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let sites =
        children(venv.join("lib")).chain([venv.join("Lib")]).map(|dir| dir.join("site-packages"));
    sites
        .flat_map(children)
        .map(|package| package.join("RECORD"))
        .filter(|record| record.is_file())
        .collect()
}

fn source(name: &str, spec: &Spec) -> String {
    let parameters: String =
        spec.inputs.iter().map(|port| format!("    {},\n", declaration(port, true))).collect();
    let parameters =
        if parameters.is_empty() { parameters } else { format!("\n    *,\n{parameters}") };
    let fields: String =
        spec.outputs.iter().map(|port| format!("    {}\n", declaration(port, false))).collect();
    let (returned, outputs) = if fields.is_empty() {
        ("None", fields)
    } else {
        let doc = docstring("What `run` gives.", "Attributes", &spec.outputs);
        ("Outputs", format!("@dataclass\nclass Outputs:\n{doc}\n\n{fields}\n\n"))
    };
    let (description, doc) =
        (Json::from(spec.description.as_str()), docstring(&spec.description, "Args", &spec.inputs));
    format!(
        r#""""The actions of {name}."""

from dataclasses import dataclass
from typing import Annotated, Any

from planhost import Failure, Plugin, Schema

plugin = Plugin("{name}", version="0.1.0", description={description})


{outputs}# If it changes nothing, make it "read"; if it needs no files and no network either, "pure".
@plugin.action("write")
def run({parameters}) -> {returned}:
{doc}
    raise Failure("not-implemented", "this action is not written yet")
"#
    )
}

fn declaration(port: &Port, is_input: bool) -> String {
    let mut shape = Shape::of(port.schema.json());
    let default = if is_input && !port.required { shape.take_default() } else { None };
    let rest = match default {
        Some(default) => format!(" = {}", shape::literal(&default, scalar)),
        None if port.required => String::new(),
        None => if is_input { " | None = None" } else { " | None" }.into(),
    };
    format!("{}: {}{rest}", identifier(&port.name), hint(shape))
}

fn hint(Shape { kind, keywords }: Shape) -> String {
    let hint = match kind {
        Kind::Text => "str".into(),
        Kind::Bytes => "bytes".into(),
        Kind::Integer => "int".into(),
        Kind::Number => "float".into(),
        Kind::Boolean => "bool".into(),
        Kind::List(item) => format!("list[{}]", hint(*item)),
        Kind::Object => "dict[str, Any]".into(),
        Kind::Any => String::from("Any"),
    };
    if keywords.is_empty() {
        return hint;
    }
    let argument = |(keyword, value): (String, Json)| {
        if !keyword.is_empty()
            && keyword.bytes().all(|byte| byte.is_ascii_alphabetic())
            && identifier(&keyword) == keyword
        {
            format!("{keyword}={}", shape::literal(&value, scalar))
        } else {
            format!("**{}", shape::literal(&Json::from_iter([(keyword, value)]), scalar))
        }
    };
    format!(
        "Annotated[{hint}, Schema({})]",
        keywords.into_iter().map(argument).collect::<Vec<_>>().join(", ")
    )
}

fn scalar(value: &Json) -> String {
    match value {
        Json::Null => "None".into(),
        Json::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        other => other.to_string(),
    }
}

fn identifier(name: &str) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        format!("{name}_")
    } else {
        name.to_owned()
    }
}

/// Each description stays on its line and inside the quotes, whatever a model wrote there.
fn docstring(summary: &str, heading: &str, ports: &[Port]) -> String {
    let escaped = |text: &str| {
        let quoted = Json::from(text.split_whitespace().collect::<Vec<_>>().join(" ")).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let entry = |port: &Port| {
        format!("        {}: {}\n", identifier(&port.name), escaped(&port.description))
    };
    let entries: String = ports.iter().map(entry).collect();
    let section =
        if ports.is_empty() { entries } else { format!("\n\n    {heading}:\n{entries}    ") };
    format!("    \"\"\"{}{section}\"\"\"", escaped(summary))
}
