//! Asking for a Python script.

use planhost_plan::PlanSyntax;
use planhost_planner::ErrorCode;

use crate::server::{BOTH, say};
use crate::*;

const SCRIPT: &str =
    "note = fs.read_text(path=\"a.txt\")\nreturn {\"words\": text.stats(text=note.text).words}";

fn fenced(script: &str) -> Turn {
    say(format!("<think>First `open(path)`?</think>Here it is:\n```python\n{script}\n```\nDone."))
}

fn for_scripts(provider: Provider, turns: impl Into<Vec<Turn>>) -> (Planner<Client>, Server) {
    let (planner, server) = scripted(provider, turns);
    (planner.syntax(PlanSyntax::Python), server)
}

#[tokio::test]
async fn the_prompt_has_the_stubs_and_the_script_is_repaired_from_its_diagnostics() {
    for provider in BOTH {
        let faulty = SCRIPT.replace("note.text", "note.txet");
        let (planner, server) = for_scripts(provider, [fenced(&faulty), fenced(SCRIPT)]);
        let outcome = ask(&planner).await.unwrap().to_json().unwrap();
        assert_eq!(outcome["plan"].as_str().unwrap().trim(), SCRIPT);

        let seen = server.seen();
        assert!(seen[0].system().contains("def read_text(path: str) -> _FsReadText:"));
        assert!(seen.iter().all(|request| request.schema().is_none()));
        for part in ["unknown-output", "txet", "Count the words of a.txt", "the whole script"] {
            assert!(seen[1].last_message().contains(part), "{}", seen[1].last_message());
        }
    }
}

#[tokio::test]
async fn questions_and_missing_plugins_still_come_as_json() {
    let spec = json!({"type": "new_plugin_required", "spec": {"name": "pdf", "description": "Reads", "inputs": [], "outputs": []}});
    let (planner, _server) =
        for_scripts(Provider::OpenAi, [asking("Which?"), fenced(&spec.to_string())]);
    assert_eq!(questions_of(ask(&planner).await), ["Which?"]);
    assert!(matches!(ask(&planner).await, Ok(Outcome::NewPlugin(spec)) if spec.name == "pdf"));
}

#[tokio::test]
async fn what_is_not_one_whole_script_is_refused() {
    let two = format!("```python\n{SCRIPT}\n```\nOr:\n```python\nmath.add(a=1, b=2)\n```");
    for (turn, code) in [
        (say(good_plan()), ErrorCode::PlanMalformed),
        (Turn::CutOff(SCRIPT.lines().next().unwrap().into()), ErrorCode::PlanMalformed),
        (say(format!("```python\n{}", &SCRIPT[..25])), ErrorCode::PlanMalformed),
        (say(two), ErrorCode::OutputUnclear),
        (say("I am sorry, but I cannot do that."), ErrorCode::NoPlanGenerated),
    ] {
        let (planner, _server) = for_scripts(Provider::OpenAi, [turn]);
        assert_eq!(ask(&planner.repairs(0)).await.unwrap_err().code, code);
    }
}

#[tokio::test]
async fn a_script_is_no_answer_where_json_was_asked_for() {
    let (planner, _server) = scripted(Provider::OpenAi, [fenced(SCRIPT), say(good_plan())]);
    assert_eq!(plan_of(ask(&planner).await), good_plan());
}
