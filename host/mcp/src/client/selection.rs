//! Which of a server's tools become actions, and with what outputs. It holds the config's names to the server's.

use std::sync::Arc;

use planhost_plan::text::Clipped;
use rmcp::model::Tool;

use super::outputs::OutputsFile;
use super::server::Server;
use super::tool::RemoteTool;

/// How many tools an error offers.
const MAX_OFFERED: usize = 5;

/// `Err` holds the fault of the config.
pub fn select(server: &Arc<Server>, tools: &[Tool]) -> Result<Vec<RemoteTool>, String> {
    let Server { name, config, warnings, .. } = &**server;
    let names: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
    if let Some(unknown) = config.named_tools().iter().find(|name| !names.contains(name)) {
        return Err(no_such_tool("`effects`", unknown, &names));
    }
    for pattern in config.only.iter().flatten() {
        if !names.iter().any(|name| matches(pattern, name)) {
            return Err(no_such_tool("`only`", pattern, &names));
        }
    }
    let outputs = read_outputs(server, &names)?;

    let mut usable = Vec::new();
    for tool in tools {
        if config.only.as_ref().is_some_and(|only| !only.iter().any(|it| matches(it, &tool.name))) {
            continue;
        }
        let shown = format!("{name}.{}", Clipped(&tool.name, 100));
        let value = match &outputs {
            Some(outputs) => outputs.schema(&tool.name)?,
            None => None,
        };
        match (RemoteTool::new(server, tool), value) {
            (Ok(tool), None) => usable.push(tool),
            (Ok(tool), Some(value)) if !tool.names_outputs() => usable.push(tool.with_value(value)),
            (Ok(tool), Some(_)) => {
                warnings.send(format!(
                    "declares the outputs of `{shown}` itself, so its entry in `outputs` is not used"
                ));
                usable.push(tool);
            }
            (Err(cause), _) => warnings.send(format!(
                "lists a tool that cannot be used, so `{shown}` is left out: {cause}"
            )),
        }
    }
    Ok(usable)
}

fn read_outputs(server: &Server, names: &[&str]) -> Result<Option<OutputsFile>, String> {
    let Some(path) = server.config.outputs_file(&server.dir) else { return Ok(None) };
    let Some(outputs) = OutputsFile::read(&path)? else {
        // The calls that it is learnt from have to run first.
        let (path, name) = (path.display(), &server.name);
        server
            .warnings
            .send(format!("has no schemas in {path} yet; `planhost learn {name}` writes them"));
        return Ok(None);
    };
    for tool in outputs.tools().filter(|tool| !names.contains(tool)) {
        if !outputs.is_learnt(tool) {
            return Err(no_such_tool(&path.display().to_string(), tool, names));
        }
        // That is no typo: the server had this tool once.
        let tool = Clipped(tool, 100);
        server.warnings.send(format!("no longer lists `{tool}`, whose schema was learnt"));
    }
    Ok(Some(outputs))
}

/// To a glob `/` parts a path, and here it is a character like any other.
fn matches(pattern: &str, name: &str) -> bool {
    let flat = |text: &str| text.replace('/', "\0");
    // A leading `!` would select every other tool.
    pattern == name || !pattern.starts_with('!') && fast_glob::glob_match(flat(pattern), flat(name))
}

fn no_such_tool(source: &str, written: &str, names: &[&str]) -> String {
    let stem = written.replace('*', "").to_lowercase();
    let distance = |name: &&str| {
        let name = Clipped(name, 100).to_string().to_lowercase();
        // What a `*` would have covered does not count.
        let covered = if written.contains('*') { name.len().saturating_sub(stem.len()) } else { 0 };
        (strsim::osa_distance(&stem, &name).saturating_sub(covered), name.len())
    };
    let mut nearest = names.to_vec();
    nearest.sort_by_cached_key(distance);
    let nearest: Vec<String> =
        nearest.iter().take(MAX_OFFERED).map(|name| Clipped(name, 100).to_string()).collect();
    let written = Clipped(written, 100);
    if nearest.is_empty() {
        return format!("{source} names `{written}`, but the server has no tools");
    }
    format!(
        "{source} names `{written}`, but the server has no such tool; the nearest are: {}",
        nearest.join(", ")
    )
}
