//! What each kind of reply comes to.

use planhost_plan::CheckOptions;
use planhost_planner::{ErrorCode, Model, ModelError, Reply, Request};

use crate::server::{BOTH, say};
use crate::*;

#[tokio::test]
async fn a_plan_comes_out_as_plain_json_however_it_was_dressed() {
    let plan = good_plan();
    let dressed = [
        say(&plan),
        Turn::Structured(plan.clone()),
        Turn::Structured(plan.to_string().into()),
        say(format!(
            "<think>Perhaps {}</think>See [1]:\n```json\n{plan:#}\n```\nDone.",
            count_words("x")
        )),
        say(plan.to_string().replace('"', "'")),
        say(format!("For data such as {}, use {plan}", json!([{"name": "Ada"}]))),
        say(format!("{plan}\nOnce more: {plan}")),
    ];
    for provider in BOTH {
        for turn in dressed.clone() {
            assert_eq!(plan_of(ask(&scripted(provider, [turn]).0).await), plan);
        }
    }
}

#[tokio::test]
async fn diagnostics_go_back_and_the_repaired_plan_comes_out() {
    for provider in BOTH {
        let (planner, server) = scripted(provider, [say(count_words("txt")), say(good_plan())]);
        assert_eq!(plan_of(ask(&planner).await), good_plan());
        let repair = &server.seen()[1];
        for expected in ["unknown-output", "`txt`", "text"] {
            assert!(repair.last_message().contains(expected), "{}", repair.last_message());
        }
        let faulty = json!({"role": "assistant", "content": count_words("txt").to_string()});
        assert!(repair.body["messages"].as_array().unwrap().contains(&faulty));
    }
}

#[tokio::test]
async fn the_last_reply_decides_the_error() {
    let plan = good_plan().to_string();
    let other = json!({"steps": [{"id": "sum", "action": "math.add", "args": {"a": 1, "b": 2}}]});
    let question = |text| json!({"type": "USER_FEEDBACK_REQUIRED", "questions": [text]});
    let (none, malformed, unclear) =
        (ErrorCode::NoPlanGenerated, ErrorCode::PlanMalformed, ErrorCode::OutputUnclear);
    let cases = [
        (say(" \n"), none, None),
        (Turn::NullContent, none, None),
        (Turn::Refuse, none, None),
        (say("First read the file, then count {its} words [1]."), none, None),
        (Turn::CutOff(plan[..90].into()), malformed, Some("truncated")),
        (Turn::CutOff(plan.clone()), malformed, None),
        (Turn::CutOff(String::new()), malformed, None),
        (say(&plan[..90]), malformed, Some("truncated")),
        (say(plan.replace("\"count\",", "\"count\" ::")), malformed, Some("syntax")),
        (say(count_words("txt")), malformed, Some("unknown-output")),
        (
            say(plan.replace(r#""path":"a.txt""#, r#""path":"a.txt","path":"b.txt""#)),
            malformed,
            None,
        ),
        (say(json!({"type": "USER_FEEDBACK_REQUIRED", "questions": []})), malformed, None),
        (say(json!({"type": "new_plugin_required", "spec": {}})), malformed, None),
        (say(json!({"type": "phases", "phases": vec!["more"; 13]})), malformed, None),
        (say(format!("Either {plan} or {other}")), unclear, Some("multiple-plans")),
        (say(format!("{plan} but {}", question("Which?"))), unclear, None),
        (say(format!("{} or {}", question("Which?"), question("Why?"))), unclear, None),
    ];
    for provider in BOTH {
        for (case, (last, code, diagnostic)) in cases.iter().enumerate() {
            let (planner, _) = scripted(provider, [say(count_words("first")), last.clone()]);
            let error = ask(&planner.repairs(1)).await.unwrap_err();
            assert_eq!(error.code, *code, "case {case}: {error:?}");
            assert_eq!(error.request_ids, ["req-1", "req-2"]);
            let attached = |code| error.diagnostics().iter().any(|fault| fault.code == code);
            assert!(diagnostic.is_none_or(attached), "case {case}: {error:?}");
        }
    }
}

#[tokio::test]
async fn a_plan_without_steps_is_never_handed_out() {
    let (planner, server) =
        scripted(Provider::OpenAi, [say(json!({"steps": []})), say("[]"), say(good_plan())]);
    assert_eq!(plan_of(ask(&planner).await), good_plan());
    assert_eq!(server.seen().len(), 3);
}

#[tokio::test]
async fn an_empty_reply_is_asked_again_without_an_empty_turn() {
    for provider in BOTH {
        let (planner, server) = scripted(provider, [Turn::NullContent, say(good_plan())]);
        assert_eq!(plan_of(ask(&planner).await), good_plan());
        assert!(
            server.seen()[1].body["messages"]
                .as_array()
                .unwrap()
                .iter()
                .all(|turn| turn["content"] != "")
        );
    }
}

#[tokio::test]
async fn warnings_reject_a_plan_where_they_are_denied() {
    let plan = json!({"steps": [{"id": "sum", "action": "add", "args": {"a": 1, "b": 2}}]});
    let (planner, _) = scripted(Provider::OpenAi, [say(&plan), say(&plan)]);
    assert_eq!(plan_of(ask(&planner).await), plan);
    let mut strict = CheckOptions::default();
    strict.deny_warnings = true;
    let error = ask(&planner.repairs(0).check_options(strict)).await.unwrap_err();
    assert_eq!(error.diagnostics()[0].code, "inexact-action");
}

#[tokio::test]
async fn a_session_goes_on_with_the_answer() {
    for provider in BOTH {
        let prose = say(
            "Unsure. {'type': 'user_feedback_required', 'questions': [{'question': 'Which file?'}]}",
        );
        let ((planner, server), catalog) =
            (scripted(provider, [prose, say(good_plan())]), catalog());
        let mut session = planner.session(&catalog, "Count words");
        assert_eq!(questions_of(session.advance().await), ["Which file?"]);
        session.answer("Which file?", "a.txt");
        assert_eq!(plan_of(session.advance().await), good_plan());
        assert!(server.seen()[1].last_message().contains("Which file? Answer: a.txt"));
    }
}

#[tokio::test]
async fn answers_given_ahead_are_repeated_once_beside_the_questions() {
    let (planner, server) =
        scripted(Provider::OpenAi, [asking("Which file?"), asking("Which language?")]);
    let catalog = catalog();
    let mut session = planner.session(&catalog, "Count words");
    session.answer_ahead("a.txt");
    assert_eq!(questions_of(session.advance().await), ["Which language?"]);
    assert!(server.seen().iter().all(|request| request.last_message().contains("a.txt")));
}

#[tokio::test]
async fn any_model_serves_and_planning_can_be_spawned() {
    struct Fixed;
    impl Model for Fixed {
        async fn complete(&self, _: &Request) -> Result<Reply, ModelError> {
            Ok(Reply::new(good_plan().to_string()))
        }
    }
    let planning = tokio::spawn(async { Planner::new(Fixed).plan(&catalog(), "Count").await });
    assert_eq!(plan_of(planning.await.unwrap()), good_plan());
}
