//! The plugin that the runs in `journal.db.gz` call. It is built into that file, and not by the tests.

/// Holds a run at a chosen point until a file exists, and notes each effect in the file `log`.
#[planhost_sdk::plugin(write_dir = "*")]
mod gate {
    use std::io::Write;
    use std::path::Path;
    use std::time::Duration;

    use planhost_sdk::{Error, Result, call_key, defer, defer_on_failure};

    fn append(line: &str) -> Result<()> {
        let mut log = std::fs::File::options().create(true).append(true).open("log")?;
        Ok(log.write_all(format!("{line}\n").as_bytes())?)
    }

    /// Waits until the file exists.
    #[action(read)]
    fn wait(until: &str) -> Result<()> {
        while !Path::new(until).exists() {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    /// Notes a line, and then waits.
    #[action(write)]
    #[output(text = "The line.")]
    fn note(text: String, #[default(".")] until: &str) -> Result<String> {
        append(&text)?;
        wait(until)?;
        Ok(text)
    }

    /// Defers a hook that releases `name`, and takes it.
    #[action(write)]
    fn take(name: &str, #[default(false)] undo: bool) -> Result<()> {
        if undo { defer_on_failure(name) } else { defer(name) }?;
        append(&format!("take {name}"))
    }

    /// As `take`, but notes its call key, and then waits.
    #[action(write)]
    fn take_slowly(name: &str, until: &str) -> Result<()> {
        take(name, true)?;
        append(&format!("key {}", call_key()))?;
        wait(until)
    }

    /// As `take_slowly`, and may be repeated.
    #[action(write, idempotent)]
    fn take_idempotent(name: &str, until: &str) -> Result<()> {
        take_slowly(name, until)
    }

    /// Fails, retryably, unless the file exists.
    #[action(write)]
    fn flaky(needs: &str) -> Result<()> {
        take("attempt", true)?;
        if Path::new(needs).exists() { Ok(()) } else { Err(Error::new("busy", "no").retryable()) }
    }

    /// Releasing `slow` waits for the file `open`, and releasing `stuck` fails without it.
    #[cleanup]
    fn release(name: &str) -> Result<()> {
        match name {
            "slow" => wait("open")?,
            "stuck" if !Path::new("open").exists() => return Err(Error::new("stuck", "no")),
            _ => {}
        }
        append(&format!("release {name}"))
    }
}
