//! Starts the servers that `examples/digest/planhost.toml` names, and prints what reaches them.

mod stand_ins;

use std::io::{self, Write as _};
use std::sync::mpsc;

fn main() -> io::Result<()> {
    let (log, received) = mpsc::channel();
    let mut out = io::stdout();
    writeln!(out, "web:   {}", stand_ins::web(8701, log.clone())?)?;
    writeln!(out, "mail:  {}", stand_ins::mail(8702, log)?)?;
    writeln!(out, "model: {}", stand_ins::model(8703)?)?;
    received.iter().try_for_each(|request| writeln!(out, "{request}"))
}
