//! `planhost completions`.

use crate::exit::Exit;
use crate::render;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write for
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut planhost: clap::Command) -> anyhow::Result<Exit> {
    // Into memory first, as the generator panics where a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut planhost, "planhost", &mut script);
    render::write_exact(&script)?;
    Ok(Exit::Success)
}
