//! People and pauses in a program that embeds the host.

use std::time::Duration;

use planhost::journal::{Journal, RunFilter, RunStatus};
use planhost::{Action, Approval, Context, Limits, Pending, Reply, Status, Trigger};
use serde_json::json;

use crate::scripts::world::World;
use crate::scripts::{error_code, run};
use crate::support::Desk;

#[tokio::test]
async fn a_person_who_is_there_answers_off_the_clock() {
    let slowly = async |question: Pending| {
        tokio::time::sleep(Duration::from_millis(1500)).await;
        Reply::Answer(question.read_answer(" Yes ").unwrap())
    };
    let builder =
        World::new().builder().limits(Limits::default().timeout_ms(1000).run_timeout_ms(1000));
    let plan =
        json!([{"action": "human.ask", "args": {"question": "?", "schema": {"type": "boolean"}}}]);
    let report = run(&builder.person(slowly).build().await.unwrap(), &plan.to_string()).await;
    assert_eq!((report.outputs["answer"].as_bool(), report.writes.len()), (Some(true), 0));
}

#[tokio::test]
async fn a_hook_sends_some_calls_to_a_person_and_the_others_finish_first() {
    let (world, desk) = (World::new(), Desk::new());
    let journal = Journal::open(desk.state_dir()).unwrap().keep_mb(0);
    let large_ones = async |call: Approval| {
        if call.inputs["text"].to_string().starts_with("large") {
            call.ask_a_person();
        }
        Ok(())
    };
    let host = world.builder().journal(journal.clone()).approve(large_ones).build().await.unwrap();
    let scope = host.scope().tenant("acme").build().unwrap();
    let plan = json!([{"action": "world.write", "for_each": ["large 1", "small", "large 2"], "concurrency": 3,
        "args": {"text": "ref:$item"}}]);
    let report = scope.run(&scope.check(&plan).unwrap()).await;
    assert_eq!(
        (report.status, report.pending.len(), world.writes()),
        (Status::Suspended, 2, vec!["small".into()])
    );

    // Pruning passes it by, and it is found by its tenant alone.
    run(&host, "x = 1").await;
    run(&host, "x = 2").await;
    let find = |tenant: &str| {
        let (tenant, status) = (Some(tenant.to_owned()), Some(RunStatus::Suspended));
        journal.find(&RunFilter { tenant, status, ..RunFilter::default() }).unwrap().len()
    };
    assert_eq!((find("acme"), find("other"), journal.waiting().unwrap().len()), (1, 0, 0));

    let approve = |index: usize| [(report.pending[index].id.clone(), Reply::Approve)];
    let again = journal.reply(&scope, &report.run_id, approve(1)).await.unwrap().await;
    assert_eq!(again.pending, report.pending[..1]);
    let last = journal.reply(&scope, &report.run_id, approve(0)).await.unwrap().await;
    assert_eq!((last.status, last.writes["world.write"]), (Status::Succeeded, 3));
    assert_eq!(world.writes(), ["small", "large 2", "large 1"]);
}

#[tokio::test]
async fn a_run_whose_cleanup_lives_in_the_process_is_not_suspended() {
    let (desk, nothing) = (Desk::new(), json!({"type": "object"}));
    let lock =
        Action::dynamic("lock", nothing.clone(), nothing, async |inputs, context: Context| {
            context.defer("unlock", Trigger::Always, async || Ok(()))?;
            Ok(inputs)
        });
    let builder = World::new().builder().journal(Journal::open(desk.state_dir()).unwrap());
    let report =
        run(&builder.action(lock).build().await.unwrap(), "lock()\nhuman.ask(question='?')").await;
    assert_eq!((error_code(&report), report.cleanups.len()), ("denied", 1));
}

#[tokio::test]
async fn a_users_own_action_takes_the_place_of_the_question() {
    let own = "def main(question: str):\n    return {'answer': question * 2}";
    let host = World::new().builder().task("human.ask", own).build().await.unwrap();
    assert_eq!(run(&host, "human.ask(question='a')").await.outputs["answer"].as_str(), Some("aa"));
}
