//! Plugins in JavaScript or TypeScript.

mod install;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Context as _;
use planhost::Port;
use serde::Deserialize;
use serde_json::Value as Json;

use self::install::{Dependencies, INSTALL_NODE, TOOL};
use super::project::{Files, Kit, Project, Spec, WIT};
use super::shape::{self, Kind, Shape};
use super::{stamp, tool};
use crate::input::files;

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

macro_rules! text {
    ($path:literal) => {
        include_str!(concat!("../../../../../plugins/sdk-js/", $path))
    };
}

/// componentize-js reads one folder of WIT, with the packages that it uses in `deps`.
macro_rules! sdk {
    ($($path:literal),* $(,)?) => {
        &[("js/wit/deps/plugin.wit", WIT), $((concat!("js/", $path), text!($path))),*]
    };
}

#[derive(Deserialize)]
struct Package {
    name: String,
    main: Option<String>,
    #[serde(flatten)]
    dependencies: Dependencies,
}

pub struct Js;

impl Kit for Js {
    fn marker(&self) -> &'static str {
        "package.json"
    }

    fn source(&self) -> &'static str {
        "src/plugin.js"
    }

    fn carried(&self) -> &'static [(&'static str, &'static str)] {
        sdk![
            "build.mjs",
            "build/bundle.mjs",
            "build/cache.mjs",
            "build/call-stack.mjs",
            "build/computed-imports.mjs",
            "build/engine.mjs",
            "build/intl.mjs",
            "build/locales.mjs",
            "build/modules.mjs",
            "build/packages.mjs",
            "build/places.mjs",
            "build/polyfills.mjs",
            "build/refusals.mjs",
            "build/setup.mjs",
            "build/snapshot.mjs",
            "build/survey.mjs",
            "build/syntax.mjs",
            "build/tables/characters.mjs",
            "build/tables/collation.mjs",
            "build/tables/normal-forms.mjs",
            "build/tables/unicode-classes.mjs",
            "package-lock.json",
            "package.json",
            "src/backtrace.ts",
            "src/call-stack.ts",
            "src/exports.ts",
            "src/facts.ts",
            "src/failure.ts",
            "src/files.ts",
            "src/globals.ts",
            "src/hook.ts",
            "src/host.ts",
            "src/http.ts",
            "src/imports.d.ts",
            "src/index.ts",
            "src/json.ts",
            "src/main.ts",
            "src/paths.ts",
            "src/plugin.ts",
            "src/polyfills/collator.ts",
            "src/polyfills/data-locale.js",
            "src/polyfills/define.ts",
            "src/polyfills/intl.ts",
            "src/polyfills/letter-case.ts",
            "src/polyfills/normalize.ts",
            "src/polyfills/regexp.ts",
            "src/polyfills/sort-key.js",
            "src/t.ts",
            "src/type.ts",
            "tsconfig.base.json",
            "wit/kit.wit",
        ]
    }

    fn scaffold(&self, name: &str, spec: Option<&Spec>) -> Files {
        let fill = |template: &str| template.replace("__NAME__", name);
        vec![
            (self.marker().into(), fill(text!("template/package.json.in"))),
            (
                self.source().into(),
                spec.map_or_else(|| fill(text!("template/plugin.js")), |spec| source(name, spec)),
            ),
            ("tsconfig.json".into(), text!("template/tsconfig.json.in").into()),
            (".gitignore".into(), text!("template/gitignore.in").into()),
        ]
    }

    fn name(&self, marker_text: &str) -> anyhow::Result<String> {
        Ok(serde_json::from_str::<Package>(marker_text)?.name)
    }

    fn build(&self, project: &Project) -> anyhow::Result<()> {
        let package: Package =
            serde_json::from_str(&files::text(&project.dir.join(self.marker()))?)?;
        let main = project.dir.join(package.main.as_deref().unwrap_or(self.source()));
        install::if_changed(project, &package.dependencies)?;
        let bundled = project.kit_dir().join("bundled.txt");
        let inputs = || {
            fs::read_to_string(&bundled).unwrap_or_default().lines().map(PathBuf::from).collect()
        };
        stamp::build_if_stale(project, inputs, |output| {
            let toolchain = install::toolchain(&project.dir).ok_or_else(|| {
                tool::missing(
                    TOOL,
                    "npm install --save-dev @bytecodealliance/componentize-js@0.23.0",
                )
            })?;
            fs::metadata(&main)
                .with_context(|| format!("cannot open the package's `main`, {}", main.display()))?;
            let mut node = Command::new("node");
            node.current_dir(&project.dir).env("RUST_BACKTRACE", "0");
            node.arg(".planhost/js/build.mjs").args([&toolchain, &main, output, &bundled]);
            tool::run(
                &format!("Building {} with {TOOL}", project.name),
                &mut node,
                INSTALL_NODE,
                str::to_owned,
            )
        })
    }
}

fn source(name: &str, spec: &Spec) -> String {
    let description = Json::from(spec.description.as_str());
    let (inputs, outputs) = (ports("inputs", &spec.inputs), ports("outputs", &spec.outputs));
    format!(
        r#"import {{ action, Failure, plugin, t }} from "planhost";

const run = action({{
  description: {description},
  // If it changes nothing, make it "read"; if it needs no files and no network either, "pure".
  effect: "write",
{inputs}{outputs}  run(inputs) {{
    throw new Failure("not-implemented", "this action is not written yet");
  }},
}});

export default plugin({{
  name: "{name}",
  version: "0.1.0",
  description: {description},
  actions: {{ run }},
}});
"#
    )
}

fn ports(key: &str, ports: &[Port]) -> String {
    let entry = |port: &Port| {
        let mut shape = Shape::of(port.schema.json());
        let presence =
            match (key == "inputs" && !port.required).then(|| shape.take_default()).flatten() {
                Some(default) => format!(".default({})", shape::literal(&default, scalar)),
                None => if port.required { "" } else { ".optional()" }.into(),
            };
        format!("    {}: {}{presence},\n", port.name, builder(shape, &port.description))
    };
    if ports.is_empty() {
        String::new()
    } else {
        format!("  {key}: {{\n{}  }},\n", ports.iter().map(entry).collect::<String>())
    }
}

fn builder(Shape { kind, keywords }: Shape, description: &str) -> String {
    let (function, item) = match kind {
        Kind::Text => ("string", None),
        Kind::Bytes => ("bytes", None),
        Kind::Integer => ("integer", None),
        Kind::Number => ("number", None),
        Kind::Boolean => ("boolean", None),
        Kind::List(item) => ("array", Some(builder(*item, ""))),
        Kind::Object => ("record", Some("t.json()".into())),
        Kind::Any => ("json", None),
    };
    let keywords = (!keywords.is_empty()).then(|| shape::literal(&keywords.into(), scalar));
    let description = (keywords.is_some() || !description.is_empty())
        .then(|| Json::from(description).to_string());
    format!(
        "t.{function}({})",
        [item, description, keywords].into_iter().flatten().collect::<Vec<_>>().join(", ")
    )
}

fn scalar(value: &Json) -> String {
    let size = value.as_u64().or(value.as_i64().map(i64::unsigned_abs));
    if size.is_some_and(|size| size > MAX_SAFE_INTEGER) {
        format!("{value}n")
    } else {
        value.to_string()
    }
}
