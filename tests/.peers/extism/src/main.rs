//! Times Extism, with fuel, on a chain of calls that pass a value along.
//!
//! Reads lines of `fresh|reused STEPS BYTES`, and answers each with the microseconds for one step.

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use extism::{Plugin, PluginBuilder};

fn main() -> Result<()> {
    let guest = include_bytes!("echo.wat").as_slice();
    let compiled = PluginBuilder::new(guest).with_fuel_limit(u64::MAX >> 1).compile()?;
    let mut reused = Plugin::new_from_compiled(&compiled)?;
    for line in std::io::stdin().lines() {
        let line = line?;
        let [mode, steps, bytes] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("cannot read `{line}`")
        };
        let steps: u32 = steps.parse()?;
        let first = vec![b'1'; bytes.parse::<usize>()?.next_multiple_of(8)];
        let mut value = first.clone();
        let began = Instant::now();
        for _ in 0..steps {
            value = match mode {
                "fresh" => Plugin::new_from_compiled(&compiled)?.call("echo", value)?,
                _ => reused.call("echo", value)?,
            };
        }
        let elapsed = began.elapsed();
        ensure!(value == first, "the guest changed the value");
        println!("{}", elapsed.as_secs_f64() * 1e6 / f64::from(steps));
    }
    Ok(())
}
