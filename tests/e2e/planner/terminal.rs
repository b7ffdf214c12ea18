//! Questions on a terminal, which util-linux's `script` provides.

use std::fs::File;

use super::*;

fn plan_on_a_terminal(server: &Server, typed: &str) -> Finished {
    let desk = Desk::new();
    let planhost = desk.write("typed", typed).command(&[]);
    let mut script = Command::new("script");
    script.args([
        "--quiet",
        "--return",
        "--command",
        r#""$PLANHOST" plan Add --base-url "$URL""#,
        "/dev/null",
    ]);
    for (name, value) in planhost.get_envs() {
        match value {
            Some(value) => script.env(name, value),
            None => script.env_remove(name),
        };
    }
    script.env("SHELL", "/bin/sh").env("PLANHOST", planhost.get_program()).env("URL", &server.url);
    script
        .current_dir(desk.path(""))
        .stdin(File::open(desk.path("typed")).unwrap())
        .output()
        .unwrap()
        .into()
}

#[test]
fn questions_are_asked_until_the_input_ends() {
    let server = openai([say(question()), good(), say(question())]);
    let shown = plan_on_a_terminal(&server, "decimal\n").exits(0).stdout;
    assert!(shown.contains("In which base?") && shown.contains("math.add"), "{shown}");
    assert!(server.seen()[1].last_message().contains("In which base? Answer: decimal"));
    plan_on_a_terminal(&server, "\u{4}").exits(5);
}
