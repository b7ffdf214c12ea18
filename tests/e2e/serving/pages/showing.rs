//! What the inbox and the list of runs show.

use serde_json::{Value, json};

use super::{Site, ask, write};
use crate::serving::server::GLOBEX;

pub const HOSTILE: &str =
    "</textarea></title></body><script>document.title='taken'</script>\"><img src=x>\u{202e}\x1b";

/// An approval and two questions, with [`HOSTILE`] wherever a plan can put text.
pub fn hostile_plans() -> [Value; 3] {
    let property = json!({"enum": [HOSTILE], "description": HOSTILE});
    let schema = json!({"type": "object", "properties": {HOSTILE: property}});
    [
        json!({"name": HOSTILE, "steps": write("note.txt", HOSTILE)}),
        ask(HOSTILE, Some(schema)),
        ask(HOSTILE, None),
    ]
}

#[test]
fn a_card_says_who_will_do_what_and_on_which_line() {
    let site = Site::start();
    let script = "name = 'note'\nfs.write_text(path=f'/data/{name}.txt', text='a\\u200bb ')\n";
    let parked = site.park(script);
    let inbox = site.page("/");
    let shown = [
        "class=\"tenant\">acme<",
        &parked.run,
        "<code>fs.write_text</code>",
        "line 2",
        "<code>fs.write_text(path=f",
        ">/data/note.txt<",
        "a<mark>U+200B</mark>b<mark>space</mark>",
    ];
    for words in shown {
        assert!(inbox.contains(words), "no {words} in {inbox}");
    }
}

#[test]
fn a_plans_text_stays_text() {
    let site = Site::start();
    let mut pages = Vec::new();
    for plan in hostile_plans() {
        let parked = site.park(plan);
        pages.push(site.page(&format!("/runs/{}", parked.run)));
        pages.push(site.page(&format!("/runs/{}/pending?id={}", parked.run, parked.id)));
    }
    let number = site.park(ask("How many?", Some(json!({"type": "integer"}))));
    pages.push(site.reply(&number, "decision=answer&field0=\"><img+src=x>document.title").body);
    pages.push(site.as_operator("GET", "/runs/%3Cimg%3Edocument.title", "text/html", "").body);
    pages.extend(["/?done=approved&run=%22%3E%3Cimg%3E", "/runs"].map(|path| site.page(path)));
    for page in pages {
        assert!(page.contains("document.title") && page.matches("</body>").count() == 1, "{page}");
        for markup in ["<script>", "<img", "\u{202e}", "\x1b"] {
            assert!(!page.contains(markup), "{markup:?} is in {page}");
        }
    }
}

#[test]
fn a_large_call_is_approved_only_where_it_is_shown_whole() {
    let site = Site::start();
    let text = "0123456789".repeat(50_000);
    let parked = site.park(write("note.txt", &text));
    let inbox = site.page("/");
    assert!(inbox.len() < 10_000 && inbox.contains("/data/note.txt"), "{inbox}");
    assert!(!inbox.contains("value=\"approve\""));

    let review = format!("/runs/{}/pending?id={}", parked.run, parked.id);
    assert!(inbox.contains(&review));
    let page = site.page(&review);
    assert!(page.contains(&text) && page.contains("value=\"approve\""));
}

#[test]
fn lists_are_narrowed_by_tenant_and_status_and_come_in_pages() {
    let site = Site::start();
    let other = site.park_as(GLOBEX, write("note.txt", "words"));
    let mut parked: Vec<_> = (0..52).map(|_| site.park(write("note.txt", "words"))).collect();
    let done = parked.remove(7);
    site.reply(&done, "decision=approve");
    site.ended(&done);

    let pages_from = |path: &str| {
        let (mut next, mut pages) = (Some(path.to_owned()), Vec::new());
        while let Some(path) = next {
            let page = site.json(&path);
            let ids = page["runs"].as_array().unwrap().iter().map(|run| run["run_id"].clone());
            pages.push(ids.collect::<Vec<_>>());
            next = page["older"].as_str().map(str::to_owned);
        }
        pages
    };
    let newest_first: Vec<_> = parked.iter().rev().map(|it| json!(it.run)).collect();
    assert_eq!(pages_from("/?tenant=acme"), newest_first.chunks(10).collect::<Vec<_>>());
    let suspended = pages_from("/runs?tenant=acme&status=suspended");
    assert_eq!(suspended, newest_first.chunks(50).collect::<Vec<_>>());
    assert_eq!(pages_from("/runs?status=succeeded"), [[json!(done.run)]]);
    assert_eq!(pages_from("/runs?tenant=globex"), [[json!(other.run)]]);

    let inbox = site.page("/");
    assert_eq!(inbox.matches("<article").count(), 10);
    assert!(inbox.contains(">52</span>") && inbox.contains("rel=\"next\""), "{inbox}");
    assert_eq!(site.as_operator("GET", "/runs?status=odd", "text/html", "").status, 400);
}

#[test]
fn a_damaged_run_hides_no_other() {
    let site = Site::start();
    let [damaged, _] = ["first.txt", "second.txt"].map(|name| site.park(write(name, "words")));
    let journal = rusqlite::Connection::open(site.desk.state_dir().join("journal.db")).unwrap();
    journal.execute("UPDATE pieces SET text = x'3f0a' WHERE run = ?1", [&damaged.run]).unwrap();
    let inbox = site.page("/");
    assert!(inbox.contains("cannot be shown") && inbox.contains("/data/second.txt"), "{inbox}");
}
