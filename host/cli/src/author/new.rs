//! `planhost new`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context as _, bail, ensure};
use planhost::Plugin;
use serde_json::json;

use super::language::Language;
use super::project::{self, Files, Kit, Project, Spec};
use crate::exit::Exit;
use crate::input::files;
use crate::options::Shared;
use crate::render;

const README: &str = include_str!("templates/README.md.in");
const SPEC_CASE: &str = include_str!("templates/run.toml.in");
const STARTER_CASES: [(&str, &str); 3] = [
    ("tests/greets.toml", include_str!("templates/greets.toml.in")),
    ("tests/needs_a_name.toml", include_str!("templates/needs_a_name.toml.in")),
    ("tests/works_in_a_plan.toml", include_str!("templates/works_in_a_plan.toml.in")),
];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The plugin's name, and its folder's [default with --spec: the spec's name]
    #[arg(required_unless_present = "spec")]
    name: Option<String>,
    /// The language to write it in
    #[arg(long, value_enum, default_value_t)]
    lang: Language,
    /// Take the action's inputs and outputs from this file, as `planhost plan` prints it; `-` is standard input
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
}

pub fn run(args: &Args, shared: &Shared) -> anyhow::Result<Exit> {
    let kit = args.lang.kit();
    let read = |path: &Path| {
        read_spec(path, kit).with_context(|| format!("cannot use the spec {}", path.display()))
    };
    let spec = args.spec.as_deref().map(read).transpose()?;
    let name =
        args.name.clone().or(spec.as_ref().map(|spec| spec.name.clone())).unwrap_or_default();
    project::validate_name(&name)?;
    ensure!(
        !["planhost", "planhost-sdk", "planner"].contains(&name.as_str())
            && Plugin::standard().all(|(taken, _)| taken != name),
        "`{name}` is the name of a part of planhost, so a host could not load both: choose another NAME"
    );

    let project = Project { dir: std::path::absolute(&name)?, name, kit };
    let files = scaffold(&project, spec.as_ref());
    create(&project, &files)?;
    let name = &project.name;
    if shared.json {
        render::json(
            &json!({"name": name, "files": files.iter().map(|(path, _)| path).collect::<Vec<_>>()}),
        )?;
    } else {
        render::print(format_args!(
            "Made {name}/, with its code in {}. Next:\n\n  cd {name}\n  planhost test",
            kit.source()
        ))?;
    }
    Ok(Exit::Success)
}

fn read_spec(path: &Path, kit: &dyn Kit) -> anyhow::Result<Spec> {
    let mut spec = Spec::from_json(&serde_json::from_str(&files::text(path)?)?)?;
    // The checks ask for descriptions, and a new project passes its tests.
    let fill = |description: &mut String, default: String| {
        *description =
            if description.trim().is_empty() { default } else { description.trim().to_owned() };
    };
    fill(&mut spec.description, format!("Runs {}.", spec.name.replace('_', " ")));
    for port in spec.inputs.iter_mut().chain(&mut spec.outputs) {
        ensure!(
            !kit.unusable_names().contains(&&*port.name),
            "`{}` cannot name a value in this language: rename it",
            port.name
        );
        fill(&mut port.description, format!("The {}.", port.name.replace('_', " ")));
    }
    Ok(spec)
}

fn scaffold(Project { name, kit, .. }: &Project, spec: Option<&Spec>) -> Files {
    let call =
        if spec.is_some() { format!("list {name}") } else { format!("call {name}.greet name=Ada") };
    let fill = |template: &str| {
        template
            .replace("__CALL__", &call)
            .replace("__SOURCE__", kit.source())
            .replace("__NAME__", name)
    };
    let mut files = kit.scaffold(name, spec);
    files.push(("README.md".into(), fill(README)));
    match spec {
        None => files.extend(STARTER_CASES.map(|(path, case)| (path.into(), fill(case)))),
        Some(spec) => {
            let call = planhost_harness::sample_call("run", &spec.inputs);
            files.extend(
                call.map(|call| ("tests/run.toml".into(), SPEC_CASE.replace("__CALL__", &call))),
            );
        }
    }
    files
}

/// Makes the whole folder, or leaves nothing.
fn create(project: &Project, files: &Files) -> anyhow::Result<()> {
    match fs::create_dir(&project.dir) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("`{}` already exists here: choose another name, or move it away", project.name)
        }
        created => created.with_context(|| format!("cannot make {}", project.dir.display()))?,
    }
    let written = files
        .iter()
        .try_for_each(|(path, text)| project::write(&project.dir.join(path), text.as_bytes()));
    written
        .and_then(|()| project.write_kit())
        .inspect_err(|_| drop(fs::remove_dir_all(&project.dir)))
}
