//! Outlines, elaborated into one plan.

use planhost_planner::ErrorCode;

use crate::server::{BOTH, say};
use crate::*;

fn outline() -> Turn {
    say(
        json!({"type": "phases", "phases": ["Read the file", {"title": "Count", "description": "Count its words"}]}),
    )
}

fn release(id: &str) -> Value {
    json!({"id": id, "action": "fs.write_text", "args": {"path": id, "text": ""}})
}

fn step(index: usize, output: &str) -> Value {
    count_words(output)["steps"][index].clone()
}

#[tokio::test]
async fn phases_see_earlier_outputs_and_join_into_one_checked_plan() {
    for provider in BOTH {
        let outputs = json!({"words": "steps.count.words"});
        let script = [
            outline(),
            say(json!({"steps": [step(0, "")], "Finally": [release("first")]})),
            say(json!([step(1, "txt")])),
            Turn::Structured(
                json!({"steps": [step(1, "text")], "finally": [release("second")], "outputs": outputs}),
            ),
        ];
        let (planner, server) = scripted(provider, script);
        let plan = plan_of(ask(&planner).await);
        let finally = [release("second"), release("first")];
        assert_eq!(
            plan,
            json!({"steps": good_plan()["steps"], "finally": finally, "outputs": outputs})
        );

        let seen = server.seen();
        assert!(seen[1].last_message().contains("only the steps of phase 1: Read the file"));
        assert!(seen[2].last_message().contains("only the steps of phase 2: Count its words"));
        assert!(seen[2].last_message().contains("- read (fs.read_text): steps.read.text (string)"));
        assert!(seen[3].last_message().contains("unknown-output"));
    }
}

#[tokio::test]
async fn a_phase_may_ask_and_the_earlier_ones_are_kept() {
    let script = [
        outline(),
        say(json!([step(0, "")])),
        asking("Words or lines?"),
        say(json!([step(1, "text")])),
    ];
    let ((planner, server), catalog) = (scripted(Provider::OpenAi, script), catalog());
    let mut session = planner.session(&catalog, "Count");
    assert_eq!(questions_of(session.advance().await), ["Words or lines?"]);
    session.answer("Words or lines?", "words");
    assert_eq!(plan_of(session.advance().await), good_plan());
    let last = &server.seen()[3];
    assert!(
        last.last_message().contains("Answer: words")
            && last.last_message().contains("steps.read.text")
    );
}

#[tokio::test]
async fn a_faulty_phase_fails_the_whole_and_is_named() {
    let faults = [
        (outline(), "another outline"),
        (say(json!([step(0, "")])), "the checker rejected"),
        (say(json!({"actions": [step(1, "text")]})), "under `steps`"),
    ];
    for (fault, expected) in faults {
        let (planner, _) =
            scripted(Provider::OpenAi, [outline(), say(json!([step(0, "")])), fault]);
        let error = ask(&planner.repairs(0)).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::PlanMalformed);
        assert!(
            error.message.starts_with("in phase 2, ") && error.message.contains(expected),
            "{error}"
        );
    }
}
