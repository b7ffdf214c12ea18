//! One project with small packages of its own, from their installation to a backtrace.

use std::fs;

use serde_json::{Value, json};

use super::declare;
use crate::kits::language::PYTHON;
use crate::support::{Desk, Finished};

const SOURCE: &str = "carrier/src/plugin.py";
const GREETER: &str = "import os, bz2\ntry:\n    from ._fast import SPEED\nexcept ImportError:\n    SPEED = 'slow'\n\
    def fail():\n    raise ValueError('no')\n";

#[test]
#[ignore = "make test-all"]
fn a_plugin_carries_its_packages_and_tells_where_it_stopped() {
    let desk = project();
    let source = fs::read_to_string(PYTHON.kit("tests/carrier.py")).unwrap();
    desk.write(SOURCE, &source);
    desk.planhost(&["build", "carrier"]).exits(0).says("Installing the dependencies");
    carries_its_files(&desk);
    tells_where_it_stopped(&desk, &source);
    refuses_what_could_only_fail(&desk);

    declare(&desk, "carrier", r#""./missing-1.0-py3-none-any.whl""#);
    desk.planhost(&["build", "carrier"]).exits(1).says("missing-1.0-py3-none-any.whl");
    carries_its_files(&desk);
}

fn project() -> Desk {
    let desk = PYTHON.project("carrier");
    let greeter = [
        ("greeter/__init__.py", GREETER),
        ("greeter/_fast.abi3.so", "native"),
        ("greeter/de.py", "HELLO = 'Hallo'"),
        ("greeter/fr.py", "HELLO = 'Salut'"),
        ("greeter/data/words.txt", "é"),
        ("greeter-1.0.dist-info/entry_points.txt", "[greeter.languages]\nfr = greeter.fr:HELLO"),
    ];
    let quick = [
        ("quick/__init__.py", ""),
        ("quick/sums.py", "from . import _core"),
        ("quick/_core.abi3.so", ""),
    ];
    let client = [("client.py", "import socket\ndef get():\n    socket.socket()\n")];
    let wheels = [
        wheel(&desk, "greeter", &greeter),
        wheel(&desk, "quick", &quick),
        wheel(&desk, "client", &client),
    ];
    declare(&desk, "carrier", &format!("{}, 'planhost'", wheels.join(", ")));

    let borrowed = [("borrowed/__init__.py", ""), ("borrowed/note.txt", "from .venv")];
    distribution(&desk, "carrier/.venv/lib/python3.11/site-packages", "borrowed", &borrowed);
    desk.write("carrier/src/data/own.txt", "").write("carrier/src/.secret.env", "TOKEN=1");
    let database = rusqlite::Connection::open(desk.path("carrier/src/data/numbers.db")).unwrap();
    database.execute_batch("CREATE TABLE numbers AS SELECT 7 AS n").unwrap();
    desk
}

/// Writes a package's files and metadata into `dir`.
fn distribution(desk: &Desk, dir: &str, name: &str, files: &[(&str, &str)]) {
    let info = format!("{dir}/{name}-1.0.dist-info");
    for (path, text) in files {
        desk.write(&format!("{dir}/{path}"), text);
    }
    let record: Vec<_> = files.iter().map(|(path, _)| format!("{path},,\n")).collect();
    desk.write(&format!("{info}/RECORD"), record.concat())
        .write(
            &format!("{info}/METADATA"),
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"),
        )
        .write(
            &format!("{info}/WHEEL"),
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        );
}

/// Makes a wheel in the project, and gives its item for the list of dependencies.
fn wheel(desk: &Desk, name: &str, files: &[(&str, &str)]) -> String {
    distribution(desk, name, name, files);
    let file = format!("{name}-1.0-py3-none-any.whl");
    let members = fs::read_dir(desk.path(name)).unwrap().map(|entry| entry.unwrap().path());
    let mut zip = std::process::Command::new("python3");
    zip.args(["-m", "zipfile", "-c"]).arg(desk.path(&format!("carrier/{file}"))).args(members);
    assert!(zip.status().unwrap().success());
    format!("'./{file}'")
}

fn call(desk: &Desk, args: &[&str]) -> Finished {
    desk.planhost(&[&["call", "--json", "--plugin", "carrier/carrier.wasm"], args].concat())
}

fn carries_its_files(desk: &Desk) {
    let report = call(desk, &["carrier.carried", "language=de"]).exits(0).json();
    let expected = json!({
        "computed": "Hallo",
        "entry": "Salut",
        "modules": ["de", "fr"],
        "resource": "é",
        "version": "1.0",
        "fallback": "slow",
        "own": ["data/own.txt"],
        "database": 7,
        "borrowed": "from .venv",
        "zone": "2024-07-01T00:00:00+02:00",
        "codec": "938c",
    });
    assert_eq!(report["outputs"]["result"], expected);
    let report = call(desk, &["carrier.temporary"]).exits(0).json();
    assert_eq!(report["outputs"]["result"], json!(["one three", "four", false]));
    let report = call(desk, &["carrier.parse", "text=(1"]).exits(1).json();
    assert_eq!(report["error"]["code"], "not-a-literal", "no refusal is to blame");
}

fn tells_where_it_stopped(desk: &Desk, source: &str) {
    let frame = |function: &str, mark: &str| {
        let line =
            source.lines().position(|line| line.ends_with(&format!("# {mark}"))).unwrap() + 1;
        json!({"function": function, "file": "src/plugin.py", "line": line})
    };
    for (how, limit, code, innermost_file) in [
        ("raise", "--fuel=100000000", "exception", "greeter/__init__.py"),
        ("write", "--fuel=100000000", "permission-denied", "pathlib/__init__.py"),
        ("match", "--fuel=100000000", "out-of-fuel", "re/__init__.py"),
        ("match", "--timeout-ms=200", "timeout", "re/__init__.py"),
        ("sleep", "--timeout-ms=200", "timeout", "src/plugin.py"),
        ("abort", "--fuel=100000000", "trap", "src/plugin.py"),
    ] {
        let error =
            call(desk, &["carrier.stop", &format!("how={how}"), limit]).exits(1).json()["error"]
                .take();
        let frames: Vec<Value> =
            serde_json::from_value(error["details"]["backtrace"].clone()).expect(how);
        assert!(error["code"] == code && frames[0]["file"] == innermost_file, "{error}");
        assert!(frames.ends_with(&[frame("größe", how), frame("stop", "stop")]), "{error}");
    }
}

fn refuses_what_could_only_fail(desk: &Desk) {
    for (code, message) in [
        (
            "import absent",
            "src/plugin.py:3: there is no module `absent`; add its package to `dependencies`",
        ),
        (
            "import quick.sums",
            "src/plugin.py:3: the package `quick` needs native code (`quick._core`)",
        ),
        ("import bz2", "src/plugin.py:3: a plugin's Python lacks the standard module `_bz2`"),
        ("import client", "src/plugin.py:3: the package `client` opens sockets"),
        ("import threading; threading.Thread()", "src/plugin.py:3: `threading.Thread` cannot work"),
    ] {
        let plugin =
            "import planhost; plugin = planhost.Plugin('carrier', version='1', description='')";
        desk.write(SOURCE, format!("{plugin}\ndef later():\n    {code}\n"));
        let refused = desk.planhost(&["build", "carrier"]).exits(1).says(message);
        assert!(!refused.stderr.contains("dependencies of"), "they are unchanged: {refused:?}");
    }
}
