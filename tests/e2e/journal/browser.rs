//! The page of `planhost show --html`, in Chromium.

use std::process::Command;

use serde_json::{Value, json};

use super::showing::{HOSTILE, hostile_plan};
use super::{RUN, desk_for};
use crate::support::Desk;

/// Shows the desk's last run in a frame, and returns what `script` makes of its document, `page`.
fn inspect(desk: &Desk, script: &str) -> Value {
    desk.planhost(&["show", "last", "--html", "run.html"]).exits(0);
    desk.write(
        "probe.html",
        format!(
            r#"<iframe src="run.html" width="1280" height="900"></iframe><script>onload = async () => {{
                const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
                const found = await (async () => {{ {script} }})();
                document.body.textContent = "found:" + [...new TextEncoder().encode(JSON.stringify(found))] + ":found";
            }}</script>"#
        ),
    );
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--allow-file-access-from-files",
    ]);
    chromium.arg(format!("--user-data-dir={}", desk.path("profile").display()));
    #[cfg(unix)]
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.args(["--virtual-time-budget=5000", "--dump-dom"]).arg(desk.path("probe.html"));
    let output = chromium.output().expect("chromium must be on PATH, or be named by CHROMIUM");
    let dom = String::from_utf8(output.stdout).unwrap();
    let found = dom.split_once("<body>found:").and_then(|(_, rest)| rest.split_once(":found"));
    let bytes = found
        .unwrap_or_else(|| panic!("{dom}\n{}", String::from_utf8_lossy(&output.stderr)))
        .0
        .split(',');
    serde_json::from_slice(&bytes.map(|byte| byte.parse().unwrap()).collect::<Vec<u8>>()).unwrap()
}

#[test]
#[ignore = "make test-all"]
fn hostile_text_is_shown_and_nothing_is_loaded() {
    let desk = desk_for(hostile_plan());
    desk.planhost(&RUN).exits(1);
    let found = inspect(
        &desk,
        r#"page.querySelector('#only-troubled').click();
           return {
               heading: page.querySelector('h1').firstChild.data.trim(),
               active: all('script, img, link, iframe, [onerror]').length,
               loaded: frames[0].performance.getEntriesByType('resource').length,
               edges: all('.edges path').length,
               troubled: all('.step').filter((step) => step.checkVisibility()).map((step) => step.querySelector('.id').textContent.trim()),
           };"#,
    );
    let heading = HOSTILE.replace('\x1b', "\\u{1b}");
    assert_eq!(
        found,
        json!({"heading": heading, "active": 0, "loaded": 0, "edges": 2, "troubled": ["fail"]})
    );
}

#[test]
#[ignore = "make test-all"]
fn a_thousand_steps_fit_and_each_is_one_click_away() {
    let sleep = |id| json!({"id": id, "action": "core.sleep", "args": {"ms": 1000}});
    let echoes = (2..1000).map(|index| {
        let value =
            if index < 300 { json!("start") } else { json!(format!("ref:s{}.value", index - 1)) };
        json!({"id": format!("s{index}"), "action": "core.echo", "args": {"value": value}})
    });
    let desk = desk_for([sleep("a"), sleep("b")].into_iter().chain(echoes).collect());
    desk.planhost(&RUN).exits(0);
    let found = inspect(
        &desk,
        r#"const [a, b] = all('.track b').map((bar) => bar.getBoundingClientRect());
           const nodes = all('#graph rect').map((node) => node.getBoundingClientRect());
           const graph = page.querySelector('#graph').getBoundingClientRect();
           all('#graph a')[900].dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true}));
           await new Promise((resolve) => setTimeout(resolve, 1000));
           const body = page.querySelector('#step-900'), top = body.getBoundingClientRect().top;
           return {
               places: new Set(nodes.map((node) => `${node.x} ${node.y}`)).size,
               graph_fits: graph.height < 900 && nodes.every((node) => node.right <= graph.right && node.bottom <= graph.bottom),
               scrolls_sideways: page.documentElement.scrollWidth > 1280,
               sleeps_overlap: a.left < b.right && b.left < a.right,
               opened: all('.step[open] .id').map((id) => id.textContent.trim()),
               in_view: top >= 0 && top < 900 && body.innerText.includes('start'),
           };"#,
    );
    let expected = json!({
        "places": 1000, "graph_fits": true, "scrolls_sideways": false, "sleeps_overlap": true, "opened": ["s900"], "in_view": true,
    });
    assert_eq!(found, expected);
    assert!(desk.read("run.html").len() < 2 << 20);
}
