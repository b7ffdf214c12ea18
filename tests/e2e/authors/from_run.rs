//! `planhost test --from RUN`.

use serde_json::{Value, json};

use super::buggy::desk;
use crate::support::{Desk, Finished};

const PLUGIN: [&str; 2] = ["--plugin", "buggy.wasm"];

fn call(desk: &Desk, args: &[&str]) -> Finished {
    desk.planhost(&[&["call"], args, &PLUGIN].concat())
}

fn run(desk: &Desk, file: &str, plan: &str, flags: &[&str]) -> Finished {
    desk.write(file, plan).planhost(&[&["run", file], flags, &PLUGIN].concat())
}

fn from_last(desk: &Desk, flags: &[&str]) -> Finished {
    desk.planhost(&[&["test", "buggy.wasm", "--from", "last"], flags].concat())
}

fn case(desk: &Desk, name: &str) -> Value {
    toml::from_str(&desk.read(&format!("tests/{name}.toml"))).unwrap()
}

#[test]
fn a_call_becomes_a_case_with_its_settings_and_replaces_no_other() {
    let desk = desk();
    desk.write("tests/first_from_run.toml", "mine");
    desk.write("c.toml", "[plugins.buggy]\npath = 'buggy.wasm'\nsettings = { suffix = '!' }");
    desk.planhost(&["call", "buggy.first", "text=é'\"\r\n'''b", "--config", "c.toml"]).exits(0);
    for _ in 0..2 {
        let test = from_last(&desk, &[]).exits(0).says("tests/first_from_run_2.toml");
        assert_eq!(test.stdout, "ok      first_from_run_2\n\n1 passed\n");
    }
    let expected = json!({"call": "first", "args": {"text": "é'\"\r\n'''b"}, "settings": {"suffix": "!"},
        "expect": {"outputs": {"word": "é'\"!"}}});
    assert_eq!(case(&desk, "first_from_run_2"), expected);
    assert_eq!(desk.read("tests/first_from_run.toml"), "mine");
    assert_eq!(std::fs::read_dir(desk.path("tests")).unwrap().count(), 2);
}

#[test]
fn the_failed_call_is_chosen_unless_another_is_named() {
    let desk = desk();
    let step = json!({"id": "each", "action": "buggy.first", "for_each": ["a", "", "refuse", "d"],
        "args": {"text": "ref:$item"}, "continue_on_error": true});
    run(&desk, "plan.json", &json!([step]).to_string(), &[]).exits(0);
    let chosen = |flags: &[&str], code, name| {
        from_last(&desk, flags).exits(code);
        let case = case(&desk, name);
        (case["args"]["text"].clone(), case["expect"].clone())
    };
    assert_eq!(chosen(&[], 0, "first_from_run"), (json!("refuse"), json!({"error": "refused"})));
    // A crash is no behaviour to keep, so its case fails until the bug is fixed.
    assert_eq!(chosen(&["--call", "each[1]"], 1, "first_from_run_2"), (json!(""), Value::Null));
    assert_eq!(chosen(&["--call", "4"], 0, "first_from_run_3").0, "d");
    from_last(&desk, &["--call", "other"]).exits(2).says("2  each[1] (buggy.first, failed)");
}

#[test]
fn a_limit_that_was_met_is_met_again() {
    let desk = desk();
    call(&desk, &["buggy.stall", "how=spin", "--fuel", "99999"]).exits(1);
    assert!(from_last(&desk, &[]).exits(1).stdout.contains("used up its 99999 fuel"));
    let step = json!([{"action": "buggy.stall", "args": {"how": "sleep"}, "timeout_ms": 20}]);
    run(&desk, "plan.json", &step.to_string(), &[]).exits(1);
    assert!(from_last(&desk, &[]).exits(1).stdout.contains("took over 20 ms"));
}

#[test]
fn large_inputs_are_found_in_the_run_or_named_as_missing() {
    let desk = desk();
    desk.write("big.bin", (0..=255).cycle().take(9000).collect::<Vec<u8>>());
    call(&desk, &["buggy.reverse", "data=@big.bin", "--json"]).exits(0);
    from_last(&desk, &[]).exits(0).says("the run's inputs");

    let text = "word ".repeat(2000);
    desk.write("big.txt", &text);
    let script = "text = fs.read_text('big.txt').text\nbuggy.first(text)\nbuggy.first('a' + text)";
    run(&desk, "plan.py", script, &["--allow-read", "."]).exits(0);
    from_last(&desk, &["--call", "1"]).exits(0).says("the outputs of step");
    assert_eq!(case(&desk, "first_from_run")["args"]["text"], text);
    from_last(&desk, &["--call", "2"]).exits(1).says("`text` (10001 bytes of text)").says("Add it");
}

#[test]
fn the_case_gets_the_files_that_the_call_read_and_no_others() {
    let desk = desk();
    desk.write("header.txt", "# ")
        .write("in/a.bin", [0xff, 0])
        .write("in/other", "")
        .write("out/old", "");
    let (from, to) = (format!("from={}", desk.path("in/a.bin").display()), "to=out/b.bin");
    call(&desk, &["buggy.copy", &from, to, "--allow-write", "."]).exits(0);
    from_last(&desk, &[]).exits(0);
    let case = case(&desk, "copy_from_run");
    assert_eq!(case["args"], json!({"from": "in/a.bin", "to": "out/b.bin"}));
    assert_eq!(
        case["files"],
        json!({"header.txt": "# ", "in/a.bin": {"base64": "/wA="}, "out/": true})
    );
}

#[test]
fn a_file_that_was_not_granted_is_not_copied() {
    let desk = desk();
    desk.write("granted/header.txt", "").write("private.txt", "not for the plugin");
    std::os::unix::fs::symlink("../private.txt", desk.path("granted/link")).unwrap();
    for path in ["from=private.txt", "from=granted/link", "from=granted/../private.txt"] {
        call(&desk, &["buggy.copy", path, "to=granted/b", "--allow-write", "granted"]).exits(1);
        from_last(&desk, &[]).exits(1);
    }
    for file in std::fs::read_dir(desk.path("tests")).unwrap() {
        assert!(
            !std::fs::read_to_string(file.unwrap().path()).unwrap().contains("not for the plugin")
        );
    }
}

#[test]
fn a_secret_stays_out_of_the_case() {
    let desk = desk();
    let with_token = |args: &[&str]| -> Finished {
        desk.command(args).env("BUGGY_TOKEN", "s3cr3t-t0ken").output().unwrap().into()
    };
    with_token(&["call", "buggy.leak", "--plugin", "buggy.wasm", "--allow-env", "BUGGY_TOKEN"])
        .exits(0);
    with_token(&["test", "buggy.wasm", "--from", "last"]).exits(0).says("the value of BUGGY_TOKEN");
    assert!(!desk.read("tests/leak_from_run.toml").contains("s3cr3t"));
}

#[test]
fn a_request_gets_a_reply_to_fill_in_and_is_not_sent_again() {
    use std::io::{Read as _, Write as _};

    let (desk, server) = (desk(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let origin = format!("http://{}", server.local_addr().unwrap());
    let answer = std::thread::spawn(move || {
        let (mut stream, _) = server.accept().unwrap();
        assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nhi").unwrap();
        server
    });
    call(&desk, &["buggy.fetch", &format!("url={origin}/a"), "--allow-http", &origin]).exits(0);
    let server = answer.join().unwrap();
    from_last(&desk, &[]).exits(1).says(&format!("`GET {origin}/a`"));
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());

    let text = desk.read("tests/fetch_from_run.toml");
    let to_fill_in = text.lines().find(|line| line.starts_with("error = ")).unwrap();
    desk.write("tests/fetch_from_run.toml", text.replace(to_fill_in, "body = 'hi'"));
    desk.planhost(&["test", "buggy.wasm", "--no-checks"]).exits(0);
}

#[test]
fn a_run_without_such_a_call_makes_nothing() {
    let desk = desk();
    from_last(&desk, &[]).exits(2).says("no runs yet");
    call(&desk, &["core.echo", "value=1"]).exits(0);
    from_last(&desk, &[]).exits(2).says("called no action of `buggy`").says("core.echo");
    desk.planhost(&["test", "buggy.wasm", "--from", "zzz"]).exits(2).says("zzz");
    assert!(!desk.path("tests").exists());
}
