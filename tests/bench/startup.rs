//! What starting the binary costs.

use crate::measure::Target::{self, AtMost};
use crate::measure::{interleave, show_absent};
use crate::plans;
use crate::rig::{Cores, Rig, time_command};

const PYTHON_PLUGIN: &str = "BENCH_PYTHON_PLUGIN";

pub fn all(rig: &Rig) {
    rig.write("three.json", plans::chain(3));
    let python = std::env::var(PYTHON_PLUGIN).ok();
    rig.write("plain.toml", "");
    rig.write(
        "python.toml",
        python
            .as_ref()
            .map(|path| format!("[plugins.unused]\npath = {path:?}\n"))
            .unwrap_or_default(),
    );
    let run = |config| rig.time_binary(&["run", "three.json", "--config", config], 1);
    let [version, plain, beside_python] = interleave(
        201,
        [&mut || rig.time_binary(&["--version"], 1), &mut || run("plain.toml"), &mut || {
            run("python.toml")
        }],
    );
    plain.millis().show(
        "`planhost run` of three steps, with a warm cache and the journal",
        " ms",
        Target::None,
    );
    plain.over(&version).show("… against `planhost --version`", "×", AtMost(10.0));
    match python {
        Some(_) => beside_python.over(&plain).show(
            "… with an unused Python plugin in the config, against none",
            "×",
            AtMost(1.05),
        ),
        None => show_absent("… with an unused Python plugin in the config", PYTHON_PLUGIN),
    }

    let first_run = |cores| {
        let cache = tempfile::TempDir::new_in(rig.path("")).unwrap();
        let mut command = rig.command(cores, &["run", "three.json", "--no-journal"]);
        time_command(command.env("PLANHOST_CACHE_DIR", cache.path()))
    };
    let [all_cores, one_core] =
        interleave(3, [&mut || first_run(Cores::All), &mut || first_run(Cores::One)]);
    all_cores.millis().show("The first run ever, with an empty cache", " ms", Target::None);
    one_core.over(&all_cores).show("… on one core, against all", "×", Target::None);
}
