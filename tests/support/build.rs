//! Compiles the example plugins and the test guests, and tells the tests where they are.

#[path = "../../host/std/build/guests.rs"]
mod guests;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const WORKSPACES: [(&str, &[&str]); 2] = [
    ("../../plugins", &["plan_tool", "task_tool", "ticket"]),
    ("../guests", &["misbehaving", "plain"]),
];

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = env::var("OUT_DIR")?;
    for (workspace, names) in WORKSPACES {
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join(workspace);
        for (name, built) in names.iter().zip(guests::build(&workspace, "plugin_", names)?) {
            fs::copy(built, Path::new(&out_dir).join(format!("{name}.wasm")))?;
        }
    }
    Ok(())
}
