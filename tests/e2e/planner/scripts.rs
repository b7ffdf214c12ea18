//! `plan --syntax python`, and the key `syntax`.

use super::*;
use crate::support::documented;

const SCRIPT: &str = "return {\"total\": math.add(a=2, b=3).result}\n";

fn script() -> Turn {
    say(format!("Here it is:\n```python\n{SCRIPT}```"))
}

#[test]
fn the_script_is_printed_bare_or_run() {
    let (desk, server) = (Desk::new(), openai([script(), script()]));
    assert_eq!(plan(&desk, &server, &["--syntax", "python"]).exits(0).stdout, SCRIPT);
    let run = plan(&desk, &server, &["--syntax", "python", "--run"]).exits(0).says(SCRIPT);
    assert_eq!(run.json(), 5);
}

#[test]
fn the_config_file_chooses_the_syntax_for_the_action_too_and_the_flag_wins() {
    let (desk, server) = (Desk::new(), openai([script(), good()]));
    desk.write("c.toml", format!("[planner]\nbase_url = '{}'\nsyntax = 'python'", server.url));
    desk.write("plan.json", &documented("planner", "json")[0]);
    let run = desk.planhost(&["run", "plan.json", "--allow-nested-plans", "--config", "c.toml"]);
    assert_eq!(run.exits(0).json(), json!({"total": 5}));
    let planned = plan(&desk, &server, &["--config", "c.toml", "--syntax", "json"]);
    assert_eq!(planned.exits(0).json(), sum("result"));
}
