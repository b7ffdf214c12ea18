//! Shows what is about to be written, and asks whether to.

use std::io::{self, IsTerminal as _};

use anyhow::bail;

use crate::options::Shared;
use crate::render;

/// On standard output, unless that is kept for JSON.
pub fn show(text: &str, shared: &Shared) -> io::Result<()> {
    if shared.json {
        render::note(text);
        return Ok(());
    }
    render::print(text)
}

/// Takes anything but a yes for a no.
pub async fn confirm(question: &str) -> anyhow::Result<bool> {
    render::prompt(&format!("{} [y/N] ", render::one_line(question)));
    let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await?.transpose()?;
    if answer.is_none() || !io::stdin().is_terminal() {
        render::prompt("\n");
    }
    let Some(answer) = answer else {
        bail!("nobody answered, so nothing was changed; pass --yes to go ahead without being asked")
    };
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
