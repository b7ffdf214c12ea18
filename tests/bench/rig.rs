//! The host and the binary under measurement.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use planhost::{ActionList, Host, HostBuilder, Plugin, Report, Value};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::measure::time_each;

pub struct Rig {
    pub runtime: Runtime,
    pub host: Host,
    /// Beside the build, so on a real disk.
    dir: TempDir,
}

#[derive(Clone, Copy)]
pub enum Cores {
    All,
    One,
}

fn cache_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench-cache")
}

pub fn builder() -> HostBuilder {
    Host::builder()
        .cache_dir(cache_dir())
        .standard_plugins()
        .plugin(Plugin::file(planhost_test_support::guest("misbehaving")))
}

impl Rig {
    pub fn new() -> Self {
        let runtime = Runtime::new().unwrap();
        let host = runtime.block_on(builder().build()).unwrap();
        Self { runtime, host, dir: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap() }
    }

    pub fn build(&self, builder: HostBuilder) -> Host {
        self.runtime.block_on(builder.build()).unwrap()
    }

    pub fn check(&self, plan: String) -> ActionList {
        self.host.check(plan).unwrap_or_else(|rejected| panic!("{rejected}"))
    }

    pub fn run_on(&self, host: &Host, list: &ActionList, value: impl Into<Value>) -> Report {
        let report = self.runtime.block_on(host.run(list).input("value", value).into_future());
        assert!(report.succeeded(), "{:?}", report.error);
        report
    }

    /// Microseconds for each of `count` calls.
    pub fn time(&self, list: &ActionList, count: usize) -> f64 {
        time_each(count, || self.run_on(&self.host, list, 1))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn command(&self, cores: Cores, args: &[&str]) -> Command {
        const BINARY: &str = env!("CARGO_BIN_EXE_planhost");
        let (program, launch): (_, &[_]) = match cores {
            Cores::All => (BINARY, &[]),
            Cores::One => ("taskset", &["--cpu-list", "0", BINARY]),
        };
        let mut command = Command::new(program);
        command
            .args(launch)
            .args(args)
            .current_dir(self.dir.path())
            .env_remove("PLANHOST_CONFIG")
            .stdin(Stdio::null());
        command
            .env("PLANHOST_CACHE_DIR", cache_dir())
            .env("PLANHOST_STATE_DIR", self.path("state"));
        command
    }

    /// Microseconds for each of `count` calls, from the start of the process to the end of its output.
    pub fn time_binary(&self, args: &[&str], count: usize) -> f64 {
        time_command(&mut self.command(Cores::All, args)) / count as f64
    }
}

pub fn time_command(command: &mut Command) -> f64 {
    time_each(1, || {
        let output = command.output().unwrap();
        assert!(
            output.status.success(),
            "{command:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output
    })
}
