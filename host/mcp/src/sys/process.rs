//! A server's process, which does not outlive planhost.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use futures::FutureExt as _;
use futures::future::{BoxFuture, Shared};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncReadExt as _;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// How long a server has to end, once after its input is closed and once after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);
/// How much of its standard error is kept to explain its end.
const STDERR_TAIL_BYTES: usize = 1000;

/// A running server's pipes.
pub struct Process {
    pub input: ChildStdin,
    pub output: ChildStdout,
    /// Says how it ended, once it has.
    pub end: Shared<BoxFuture<'static, String>>,
}

/// Starts `command`. It is ended, with all that it started, when `stop` is cancelled.
pub fn start(
    mut command: Command,
    stop: CancellationToken,
    supervisors: &TaskTracker,
) -> io::Result<Process> {
    let watchdog =
        watchdog().map_err(|error| cannot_start("/bin/sh, which watches over it", &error))?;
    let group = watchdog.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let group =
        group.ok_or_else(|| io::Error::other("the shell that watches over it has ended"))?;
    let program = command.as_std().get_program().display().to_string();
    let mut server = command
        // A signal to planhost's group, such as Ctrl-C, must leave it alive for the `finally` steps.
        .process_group(group.as_raw_nonzero().get())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| cannot_start(&format!("`{program}`"), &error))?;
    let (Some(input), Some(output), Some(errors)) =
        (server.stdin.take(), server.stdout.take(), server.stderr.take())
    else {
        return Err(io::Error::other(format!("`{program}` started without its pipes")));
    };
    let stderr_tail = tokio::spawn(tail(errors));
    let supervisor = supervisors.spawn(async move {
        let status = supervise(server, watchdog, group, stop).await;
        // A process that has left the group may hold the pipe open for ever.
        match timeout(GRACE, stderr_tail).await {
            Ok(Ok(words)) if !words.is_empty() => format!("ended ({status}), last saying: {words}"),
            _ => format!("ended ({status})"),
        }
    });
    let end = supervisor.map(|end| end.unwrap_or_else(|_| "ended".into())).boxed().shared();
    Ok(Process { input, output, end })
}

fn cannot_start(what: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot start {what}: {error}"))
}

/// The leader of a new process group, which it kills when its input closes. That happens however
/// planhost ends, by `kill -9` too.
fn watchdog() -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", "trap '' TERM; read -r _; kill -s KILL 0"])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

async fn supervise(
    mut server: Child,
    mut watchdog: Child,
    group: Pid,
    stop: CancellationToken,
) -> String {
    // The watchdog is reaped last, so until then the group's id cannot name another group.
    let signal = |signal| kill_process_group(group, signal).ok();
    if stop.run_until_cancelled(server.wait()).await.is_none()
        && timeout(GRACE, server.wait()).await.is_err()
    {
        signal(Signal::TERM);
        timeout(GRACE, server.wait()).await.ok();
    }
    signal(Signal::KILL);
    server.start_kill().ok();
    watchdog.wait().await.ok();
    server.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string())
}

async fn tail(mut errors: ChildStderr) -> String {
    let mut kept = Vec::new();
    while let Ok(read @ 1..) = errors.read_buf(&mut kept).await {
        let fresh = String::from_utf8_lossy(&kept[kept.len() - read..]);
        tracing::debug!("MCP server: {}", fresh.trim_end());
        kept.drain(..kept.len().saturating_sub(STDERR_TAIL_BYTES));
        kept.reserve(STDERR_TAIL_BYTES);
    }
    String::from_utf8_lossy(&kept).trim().to_owned()
}
