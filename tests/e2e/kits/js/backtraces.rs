//! Each way in which a call can end badly names the author's functions, files and lines.

use crate::support::Desk;

pub fn name_the_authors_lines(desk: &Desk) {
    let run = "run src/plugin.js:56";
    assert_eq!(
        failure(desk, "throws", &[]),
        [
            "exception",
            "<anonymous> src/work.ts:21",
            "sizeOf src/work.ts:21",
            "each shout/index.cjs:8",
            "throws src/plugin.js:16",
            run,
        ]
    );
    assert_eq!(failure(desk, "reads", &[])[..2], ["exception", "majorOf src/work.ts:31"]);
    let spinning = ["spin src/work.ts:4", "<anonymous> src/plugin.js:10", "spin src/plugin.js:10"];
    for (limit, code) in [("--fuel=100000000", "out-of-fuel"), ("--timeout-ms=300", "timeout")] {
        assert_eq!(failure(desk, "spin", &[limit]), [&[code][..], &spinning].concat());
    }
    assert_eq!(failure(desk, "doze", &["--timeout-ms=300"]), ["timeout", "doze src/work.ts:14"]);
    assert_eq!(
        failure(desk, "hoard", &["--memory-mb=64"]),
        ["out-of-memory", "hoard src/work.ts:9", "hoard src/plugin.js:12", run]
    );
    assert!(failure(desk, "descend", &[]).contains(&"descend src/work.ts:25".to_owned()));
}

/// The failure's code, and then its frames.
fn failure(desk: &Desk, what: &str, limits: &[&str]) -> Vec<String> {
    let what = format!("what={what}");
    let call = ["call", "engine.fail", &what, "--json", "--plugin", "engine/engine.wasm"];
    let error = desk.planhost(&[&call[..], limits].concat()).exits(1).json()["error"].take();
    let frames = error["details"]["backtrace"].as_array().into_iter().flatten().map(|frame| {
        let text = |key: &str| frame[key].as_str().unwrap_or_default();
        format!("{} {}:{}", text("function"), text("file"), frame["line"])
    });
    [error["code"].as_str().unwrap().to_owned()].into_iter().chain(frames).collect()
}
