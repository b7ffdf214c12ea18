//! Each feature of a case, passing and then failing after one edit.

use super::{Outcomes, desk_with};

/// An edit to a case that passes, and what the failure then says.
type Edit = (&'static str, &'static str, &'static str);

#[track_caller]
fn passes_until(plugin: &str, case: &str, edits: &[Edit]) {
    let desk = desk_with(plugin);
    desk.write("tests/sound.toml", case);
    for (index, (from, to, _)) in edits.iter().enumerate() {
        assert!(case.contains(from), "no {from:?} in the case");
        desk.write(&format!("tests/edit_{index}.toml"), case.replacen(from, to, 1));
    }
    let outcomes = Outcomes::of(
        &desk.planhost(&["test", &format!("{plugin}.wasm"), "--no-checks", "--json"]).exits(1),
    );
    outcomes.assert("sound", "passed", "");
    for (index, (_, _, says)) in edits.iter().enumerate() {
        outcomes.assert(&format!("edit_{index}"), "failed", says);
    }
}

#[test]
fn outputs_and_fuel() {
    let case = r#"
call = "core.echo"
args.value = { z = "ref:a.b", day = 2024-02-29, none = { "$json" = "null" }, big = { "$json" = "18446744073709551615" }, n = 2.0 }
[expect]
max_fuel = 100_000_000
[expect.outputs.value]
n = 2
z = "ref:a.b"
day = { "$match" = "^2024-" }
none = { "$json" = "null" }
big = { "$json" = "18446744073709551615" }
"#;
    passes_until(
        "core",
        case,
        &[
            ("\nn = 2\n", "\nn = 3\n", "-n = 3\n+n = 2.0\n"),
            ("\nn = 2\n", "\n", "+n = 2.0"),
            ("^2024-", "^2023-", "+day = \"2024-02-29\""),
            ("^2024-", "(", "expect.outputs: regex parse error"),
            ("615\" }\n", "614\" }\n", "18446744073709551615"),
            ("outputs.value]", "outputs.valu]", "-[expect.outputs.valu]"),
            ("100_000_000", "10", "-max_fuel = 10\n+max_fuel = "),
            ("[expect]", "limits.fuel = 10\n[expect]", "+error = \"out-of-fuel\""),
        ],
    );
}

#[test]
fn errors() {
    let case = r#"
call = "fail"
args = { message = "no luck", code = "busy", retryable = true }
expect.error = { code = "busy", source = "plugin", retryable = true, message = { "$match" = "luck" } }
"#;
    passes_until(
        "core",
        case,
        &[
            ("{ code = \"busy\"", "{ code = \"idle\"", "+expect.error = { code = \"busy\""),
            ("\"plugin\"", "\"host\"", "source = \"plugin\""),
            (", retryable = true }", " }", "retryable = false"),
            ("expect.error", "#", "the run failed with busy: no luck"),
            ("source", "origin", "unknown key `origin`"),
            ("message = \"no luck\", ", "", "code = \"missing-input\""),
        ],
    );
}

#[test]
fn files_stay_in_the_folder() {
    let case = r#"
call = "append_text"
args = { path = "notes/a.txt", text = "two\n" }
[files]
"notes/a.txt" = "one\n"
"logo.bin" = { base64 = "/wA=" }
"data.json" = { a = [1] }
"empty/" = true
[expect.files]
"notes/a.txt" = """
one
two
"""
"logo.bin" = { base64 = "/wA=" }
"data.json" = '{"a":[1]}'
notes = ["a.txt"]
empty = true
gone = false
"#;
    passes_until(
        "fs",
        case,
        &[
            ("\ntwo\n", "\nthree\n", " one\n-three\n+two\n"),
            ("/wA=", "/wE=", "+\"logo.bin\" = { base64 = \"/wE=\" }"),
            ("[\"a.txt\"]", "[]", "+notes = [\"a.txt\"]"),
            ("gone = false", "gone = true", "+gone = false"),
            ("empty = true", "empty = false", "+empty = true"),
            ("\"empty/\"", "\"../empty/\"", "must be relative and without `..`"),
            ("gone = false", "\"../gone\" = false", "must be relative and without `..`"),
            ("path = \"notes/a.txt\"", "path = \"../outside.txt\"", "+error = \"denied\""),
        ],
    );
}

#[test]
fn a_directory_that_is_asked_for_by_name_is_in_the_folder() {
    let case = "call = 'propose'\nargs.goal = 'Ship'\nexpect.files.plans = [{ '$match' = '' }]";
    passes_until("plan_tool", case, &[("[{ '$match' = '' }]", "[]", "+expect.files.plans = [\"")]);
}

const TICKET: &str = r#"
call = "create"
args = { title = "Printer" }
settings = { origin = "https://tracker.example" }
fault = "later-step-fails"
[[http]]
request = "POST https://tracker.example/tickets"
status = 201
body = { id = 7 }
[[http]]
request = "delete https://TRACKER.example:443/tickets/*"
status = 204
[expect]
error = "injected"
outputs = { id = 7 }
cleanups = [{ token = { url = "https://tracker.example/tickets/7", key = { "$match" = "" } } }]
requests = [
  { request = "POST https://tracker.example/tickets", headers.Content-Type = "application/json", body.title = "Printer" },
  "DELETE https://tracker.example/tickets/7",
]
"#;

#[test]
fn canned_replies_requests_and_an_undo() {
    passes_until(
        "ticket",
        TICKET,
        &[
            ("body = { id = 7 }", "body = { id = 8 }", "+outputs = { id = 8 }"),
            ("fault = \"later-step-fails\"", "", "+cleanups = []"),
            ("status = 204", "status = 500", "} }, error = \"http-status\" }"),
            (
                "status = 201\nbody = { id = 7 }",
                "error = \"reset\"\n[[http]]\nrequest = \"DELETE https://tracker.example/pending\"",
                "+error = \"connection-failed\"",
            ),
            (
                "tickets/*",
                "other",
                "add one:\n[[http]]\nrequest = \"DELETE https://tracker.example/tickets/7\"",
            ),
            ("body.title = \"Printer\"", "body.title = \"Fax\"", "body = { title = \"Printer\" }"),
            ("application/json", "text/plain", "Content-Type = \"application/json\""),
            (
                "  \"DELETE https://tracker.example/tickets/7\",\n",
                "",
                "+    \"DELETE https://tracker.example/tickets/7\",",
            ),
            (
                "POST https://tracker.example/tickets\"\n",
                "/tickets\"\n",
                "a method and a whole URL",
            ),
            (
                "origin = \"https://tracker.example\"",
                "origin = \"https://other.example\"",
                "+error = \"denied\"",
            ),
        ],
    );
}

#[test]
fn fuel_runs_out_late_enough_to_need_the_undo() {
    let case = TICKET
        .replace("later-step-fails", "out-of-fuel")
        .replace("injected", "out-of-fuel")
        .replace("outputs =", "#");
    passes_until("ticket", &case, &[("fault = \"out-of-fuel\"", "", "-error = \"out-of-fuel\"")]);
}

#[test]
fn replies_to_one_request_come_in_order_and_the_last_repeats() {
    let case = r#"
plan.steps = [
  { id = "a", action = "http.get", args.url = "https://a.example/", retry = { attempts = 2, initial_ms = 1 } },
  { id = "b", action = "http.get", args.url = "https://a.example/", after = ["a"] },
]
http = [{ request = "GET https://a.example", status = 503 }, { request = "GET https://a.example", body = "up", headers.etag = "7" }]
expect.outputs = { body = "up", headers = { "$match" = '"etag":"7"' } }
"#;
    passes_until(
        "http",
        case,
        &[("attempts = 2", "attempts = 1", "+expect.error = \"http-status\"")],
    );
}

#[test]
fn a_plan_never_reaches_a_listening_server() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/", server.local_addr().unwrap());
    let case = format!(
        "call = 'get'\nargs.url = '{url}'\nhttp = [{{ request = 'GET {url}', body = 'canned' }}]\nexpect.outputs.body = 'canned'"
    );
    passes_until(
        "http",
        &case,
        &[("GET ", "POST ", "no canned reply"), ("http = ", "#", "denied")],
    );
    assert_eq!(server.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn plans_with_stand_ins() {
    let case = r#"
plan = '''{"inputs": {"to": {"type": "string"}}, "steps": [
  {"id": "read", "action": "fs.read_text", "args": {"path": "absent.txt"}},
  {"id": "echo", "action": "core.echo", "args": {"value": "ref:read.text"}},
  {"id": "send", "action": "mail.send", "args": {"to": "ref:$inputs.to", "body": "ref:echo.value"}},
  {"id": "sorry", "action": "core.echo", "args": {"value": 0}, "when": {"failed": "send"}}]}'''
args = { to = "ada@example.com" }
stand_ins."fs.read_text".outputs = { text = "Hi" }
stand_ins."mail.send".outputs = { id = "m1" }
[expect]
outputs = { id = "m1" }
steps = { send = "succeeded", sorry = "skipped" }
calls."mail.send" = [{ to = "ada@example.com", body = "Hi" }]
"#;
    passes_until(
        "core",
        case,
        &[
            ("{ text = \"Hi\" }", "{ text = \"Ho\" }", "body = \"Ho\""),
            ("{ text = \"Hi\" }", "{ text = 5 }", "invalid-output"),
            (
                "\"mail.send\".outputs = { id = \"m1\" }",
                "\"mail.send\".error = \"bounced\"",
                "send = \"failed\", sorry = \"succeeded\"",
            ),
            ("ref:read.text", "ref:read.txt", "the checker refused the plan:\nunknown-output"),
            ("calls.\"mail.send\"", "calls.\"mail.sent\"", "not among the case's `stand_ins`"),
        ],
    );
}

#[test]
fn a_plugin_sees_the_variables_of_its_case_and_no_others() {
    let case = r#"
call = "read"
args.do = "env"
env = { LANG = "C" }
expect.outputs.text = { "$match" = '^\W*LANG\W+C\W*$' }
"#;
    passes_until("misbehaving", case, &[("\"C\"", "\"fr\"", "fr")]);
}

#[test]
fn a_faulty_case_names_its_fault() {
    passes_until(
        "core",
        "call = 'echo'\nargs.value = 1\n",
        &[
            ("'echo'", "'ecko'", "there is no action `core.ecko`; the plugin has: "),
            ("args.value", "args.valu", "unknown-input"),
            ("args.value", "expects.value", "line 2, column 1"),
            ("= 1", "= ", "line 2"),
            ("= 1", "= nan", "not JSON numbers"),
            ("call = 'echo'", "", "needs a `call` or a `plan`"),
            ("args.value = 1", "plan = '[]'", "not both"),
            ("args.value = 1", "fault = 'fire'", "expected `out-of-fuel` or `later-step-fails`"),
        ],
    );
}
