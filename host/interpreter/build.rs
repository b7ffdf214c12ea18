//! Compiles the interpreter, and takes its digest.

#[path = "../std/build/guests.rs"]
mod guests;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use sha2::{Digest, Sha256};

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = env::var("OUT_DIR")?;
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../interpreter");
    for built in guests::build(&workspace, "", &["interpreter"])? {
        // A copy, so that the digest and the embedded bytes cannot drift apart.
        let bytes = fs::read(&built).map_err(|error| format!("{}: {error}", built.display()))?;
        let sha256: [u8; 32] = Sha256::digest(&bytes).into();
        fs::write(Path::new(&out_dir).join("interpreter.wasm"), bytes)?;
        fs::write(Path::new(&out_dir).join("interpreter.sha256"), sha256)?;
    }
    Ok(())
}
