//! Compiles the standard plugins, and writes the table that embeds them.

mod guests;

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use sha2::{Digest, Sha256};

const NAMES: [&str; 12] =
    ["core", "csv", "fs", "html", "http", "json", "math", "table", "text", "xlsx", "xml", "yaml"];

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = env::var("OUT_DIR")?;
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugins");
    let mut table = String::from("&[\n");
    for (name, built) in NAMES.iter().zip(guests::build(&workspace, &NAMES)?) {
        // A copy, so that the digest and the embedded bytes cannot drift apart.
        let bytes = fs::read(&built).map_err(|error| format!("{}: {error}", built.display()))?;
        let copy = Path::new(&out_dir).join(format!("{name}.wasm"));
        fs::write(&copy, &bytes)?;
        let sha256: [u8; 32] = Sha256::digest(&bytes).into();
        writeln!(
            table,
            "StandardPlugin {{ name: {name:?}, bytes: include_bytes!({copy:?}), sha256: {sha256:?} }},"
        )?;
    }
    fs::write(Path::new(&out_dir).join("plugins.rs"), table + "]")?;
    Ok(())
}
