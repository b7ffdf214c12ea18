//! The pages in Chromium.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use super::showing::hostile_plans;
use super::{Site, ask, order_schema, write};
use crate::serving::browser::{Browser, approve_in_chromium};
use crate::serving::server::OPERATOR;

const FITS: &str = "document.documentElement.scrollWidth <= document.documentElement.clientWidth";

fn signed_in(site: &Site) -> Browser {
    let mut browser = Browser::start();
    browser.sign_in(&site.server.url, OPERATOR);
    browser
}

#[test]
#[ignore = "make test-all"]
fn a_phone_approves_and_answers_by_keyboard_without_scripts() {
    let site = Site::start();
    let question = site.park(ask("What shall I order?", Some(order_schema())));
    let approval = site.park(write("note.txt", &"a long line ".repeat(400)));
    let mut browser = Browser::start();
    browser.resize(360, 740);
    browser.send("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    browser.sign_in(&site.server.url, OPERATOR);
    assert_eq!(browser.eval("location.href + document.cookie"), format!("{}/", site.server.url));
    assert_eq!(browser.eval(FITS), true);
    let path_and_button_in_view =
        "[...document.querySelectorAll('.card:first-of-type :is(.word, .primary)')]
        .every((it) => it.getBoundingClientRect().top < 2 * innerHeight)";
    assert_eq!(browser.eval(path_and_button_in_view), true);

    browser.tab_to("[value=approve]");
    browser.press_enter();
    browser.wait_for("document.querySelector('.notice')?.innerText.includes('You approved')");
    assert_eq!(site.ended(&approval)["status"], "succeeded");

    browser.tab_to("[name=field0]");
    browser.type_text("3");
    for choice in ["[name=field1]", "[name=field2]"] {
        browser.tab_to(choice);
        browser.press_space();
    }
    browser.tab_to("[value=answer]");
    browser.press_enter();
    browser.wait_for("document.querySelector('.empty') !== null");
    let answer = json!({"count": 3, "size": "small", "gift": true});
    assert_eq!(site.ended(&question)["outputs"]["kept"]["answer"], answer);
    for path in ["/runs".to_owned(), format!("/runs/{}", approval.run)] {
        browser.open(&format!("{}{path}", site.server.url));
        assert_eq!(browser.eval(FITS), true, "{path}");
    }
}

#[test]
#[ignore = "make test-all"]
fn a_run_updates_in_place_and_the_inbox_never_moves_a_card() {
    let site = Site::start();
    let first = site.park(json!([
        {"id": "ask", "action": "human.ask", "args": {"question": "Go?"}},
        {"action": "core.sleep", "args": {"ms": 25_000}, "after": ["ask"]},
    ]));
    let mut browser = signed_in(&site);
    let second = site.park(write("note.txt", "words"));
    browser.wait_for("document.querySelector('#news').innerText.includes('has changed')");
    assert_eq!(browser.eval("document.querySelectorAll('.card').length"), 1);
    assert_eq!(browser.eval("document.querySelector('#waiting').innerText"), "2");

    browser.open(&format!("{}/runs/{}", site.server.url, first.run));
    browser.click(".step summary");
    site.reply(&first, "decision=answer&answer=onwards");
    browser.wait_for("document.querySelector('.pill').innerText === 'running'");
    browser.wait_for("document.querySelector('.step[open]').innerText.includes('onwards')");
    site.as_operator("POST", &format!("/runs/{}/cancel", first.run), "text/html", "");
    browser.wait_for("document.querySelector('.pill').innerText === 'cancelled'");
    assert_eq!(browser.eval("document.activeElement.matches('.step[open] summary')"), true);

    browser.open(&format!("{}/runs/{}", site.server.url, second.run));
    browser.click(".cancel summary");
    browser.click(".cancel button");
    assert_eq!(site.ended(&second)["status"], "cancelled");
    assert_eq!(browser.complaints, [""; 0]);
}

#[test]
#[ignore = "make test-all"]
fn hostile_text_is_shown_and_runs_nothing() {
    let site = Site::start();
    let parked = hostile_plans().map(|plan| site.park(plan));
    let mut browser = signed_in(&site);
    browser.resize(360, 740);
    assert_eq!(browser.eval("document.querySelectorAll('body :is(script, img)').length"), 0);
    assert_eq!(browser.eval(FITS), true);
    assert_eq!(browser.complaints, [""; 0]);
    drop(browser);

    let card = approve_in_chromium(&site.server.url, OPERATOR, &parked[0].run);
    assert!(card.contains("<script>document.title='taken'</script>\"><img src=x>U+202EU+001B"));
    assert_eq!(site.ended(&parked[0])["status"], "succeeded");
}

#[test]
#[ignore = "make test-all"]
fn a_page_on_another_port_cannot_approve_or_frame() {
    let site = Site::start();
    let parked = site.park(write("note.txt", "words"));
    let (url, run, id) = (&site.server.url, &parked.run, &parked.id);
    let page = format!(
        "<iframe src='{url}/'></iframe><form method=post action='{url}/runs/{run}/reply'>
         <input name=id value={id}><button name=decision value=approve>Go</button></form>"
    );
    let neighbour = TcpListener::bind("127.0.0.1:0").unwrap();
    let neighbour_url = format!("http://{}", neighbour.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in neighbour.incoming().flatten() {
            let request = BufReader::new(&stream).lines().map_while(Result::ok);
            request.take_while(|line| !line.is_empty()).for_each(drop);
            let _ = write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{page}");
        }
    });

    let mut browser = signed_in(&site);
    browser.open(&neighbour_url);
    let frames = browser.send("Page.getFrameTree", json!({}));
    let frame = &frames["frameTree"]["childFrames"][0]["frame"];
    assert_eq!(frame["unreachableUrl"], format!("{url}/"), "{frames}");
    browser.click("button");
    browser.wait_for("location.pathname.endsWith('/reply')");
    site.assert_waits(&parked);
}
