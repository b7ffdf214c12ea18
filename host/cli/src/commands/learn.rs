//! `planhost learn`.

use anyhow::ensure;

use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, count, one_line};
use crate::setup::{self, Setup};

#[derive(clap::Args)]
pub struct Args {
    /// The server's name, as in [mcp.NAME]
    #[allow(rustdoc::broken_intra_doc_links, reason = "this is the text of --help")]
    name: String,
}

pub fn run(Args { name }: Args, shared: &Shared) -> anyhow::Result<Exit> {
    ensure!(!shared.no_journal, "this command reads the journal, so it cannot take --no-journal");
    let config = Setup::load(shared)?.config;
    ensure!(config.file().is_some(), "name the config file that has the server, with --config");
    let file = config.outputs_file(&name)?;
    let done = planhost_mcp::learn(&setup::open_journal()?, &name, &file)?;
    let is_empty = done.learnt.is_empty() && done.kept.is_empty();

    if shared.json {
        render::json(
            &serde_json::json!({"file": file.to_string_lossy(), "learnt": done.learnt, "kept": done.kept}),
        )?;
    } else {
        for (tool, results) in &done.learnt {
            render::print(format_args!("{}: from {}", one_line(tool), count(*results, "result")))?;
        }
        for tool in &done.kept {
            render::print(format_args!("{}: left as it was written", one_line(tool)))?;
        }
        if !done.learnt.is_empty() {
            render::note(format_args!("Wrote {}", one_line(&file.to_string_lossy())));
        }
    }
    if is_empty {
        render::warning(format_args!(
            "nothing was learnt: the journal has no JSON result of a tool of `{name}` that declares no outputs; call the tools first"
        ));
        return Ok(Exit::Failed);
    }
    Ok(Exit::Success)
}
