//! What only the real binary shows: its terminal, its memory and its limits.

use std::process::Command;

use planhost_test_support::guest;
use serde_json::{Value, json};

use super::{call, step};
use crate::support::{Desk, Finished};

/// `planhost run` of these steps, after the shell has run `prelude`.
pub fn run_after(prelude: &str, desk: &Desk, steps: Vec<Value>, flags: &[&str]) -> Command {
    desk.write("plan.json", json!(steps).to_string());
    let planhost = desk.command(&["run", "plan.json", "--json", "--no-journal"]);
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{prelude} && exec \"$@\""), "sh"]).current_dir(desk.path(""));
    shell
        .arg(planhost.get_program())
        .args(planhost.get_args())
        .args(flags)
        .arg("--plugin")
        .arg(guest("misbehaving"));
    shell
        .envs(planhost.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .env_remove("PLANHOST_CONFIG");
    shell
}

/// The most memory that the command held. It must succeed.
#[cfg(target_os = "linux")]
pub fn peak_mib_of(command: &mut Command) -> u64 {
    let quiet = std::process::Stdio::null;
    let (status, peak) = crate::support::peak_memory_mib(command.stdout(quiet()).stderr(quiet()));
    assert!(status.success());
    peak
}

pub fn tolerated(effect: &str, script: &str) -> Value {
    let mut step = step(effect, script);
    step["continue_on_error"] = json!(true);
    step
}

#[test]
fn no_text_from_a_plugin_drives_the_terminal() {
    let (desk, trick) = (Desk::new(), "mark\x1b]0;title\x07\x1b[2J\u{9b}31m\x08\rend");
    for script in [
        format!("log {trick}\nprint {trick}\nprogress {trick}\nfail {trick} {trick}"),
        format!("defer fail hook {trick}\npanic {trick}"),
        format!("read /{trick}"),
        format!("output {trick}"),
    ] {
        let finished =
            Finished::from(call(&desk, &script, &[]).output().unwrap()).exits(1).says("mark");
        let text = finished.stdout + &finished.stderr;
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_host_works_in_little_address_space() {
    let desk = Desk::new();
    let mut steps = vec![step("pure", "allocate 8\nsleep 200"); 64];
    steps.extend([
        step("write", "allocate 100"),
        tolerated("write", "grow"),
        tolerated("write", "recurse"),
    ]);
    let mut command = run_after("ulimit -v 8000000", &desk, steps, &["--memory-mb", "128"]);
    let report = Finished::from(command.output().unwrap()).exits(0).json();
    assert_eq!(report["steps"][65]["error"]["code"], "out-of-memory");
    assert_eq!(report["steps"][66]["error"]["code"], "trap");
}

#[test]
fn a_call_that_hoards_files_meets_its_own_limit_before_the_processes() {
    let desk = Desk::new();
    let steps = vec![tolerated("read", "leak-files plan.json")];
    let mut command = run_after("ulimit -Sn 256", &desk, steps, &["--allow-read", "."]);
    let report = Finished::from(command.output().unwrap()).exits(0).json();
    assert_eq!(report["steps"][0]["error"]["code"], "limit-exceeded");
}

#[cfg(target_os = "linux")]
#[test]
fn the_hosts_memory_stays_bounded() {
    let desk = Desk::new();
    desk.write("config.toml", "[limits]\nmemory_mb = 48\noutput_mb = 8\ntimeout_ms = 20000");
    let peak_mib = |scripts: &[&str]| {
        let steps =
            scripts.iter().chain(&["sleep 200"]).map(|script| tolerated("write", script)).collect();
        let mut command = run_after("true", &desk, steps, &["--config", "config.toml"]);
        peak_mib_of(&mut command)
    };
    // The first run may have to compile.
    let [_, calm]: [u64; 2] = [peak_mib(&[]), peak_mib(&[])];
    let greedy =
        ["grow", "huge-text 30000", "wide-json 2000000", "huge-failure", "leak-handles", "recurse"];
    let peak = peak_mib(&greedy.repeat(4));
    assert!((calm + 40..calm + 120).contains(&peak), "{calm} MiB at rest, {peak} MiB at the peak");
}
