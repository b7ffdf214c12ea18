//! The journal in a program that embeds the host.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use planhost::journal::{InDoubt, Journal, JournalError, RunStatus};
use planhost::{Action, Context, Effect, Host, Level, Object, Value};
use serde_json::json;

use crate::support::{Desk, cache_dir};

/// A host whose `count` gives 1, 2, … and whose `hang` hangs, if it is to.
async fn host(journal: &Journal, calls: &Arc<AtomicU64>, hangs: bool) -> Host {
    let (calls, any) = (calls.clone(), json!({"type": "object", "properties": {"value": {}}}));
    let count = Action::dynamic("count", any.clone(), any.clone(), move |_, context: Context| {
        context.log(Level::Info, "counting");
        let count = calls.fetch_add(1, Ordering::Relaxed) + 1;
        async move { Ok(Object::from_iter([("value", Value::from(count))])) }
    });
    let hang = Action::dynamic("hang", any.clone(), any.clone(), move |inputs, _| async move {
        if hangs { std::future::pending().await } else { Ok(inputs) }
    });
    let echo = Action::dynamic("echo", any.clone(), any, |inputs, _| async { Ok(inputs) })
        .effect(Effect::Pure);
    let builder = Host::builder().cache_dir(cache_dir()).journal(journal.clone());
    builder.action(count).action(hang).action(echo).build().await.unwrap()
}

#[test]
fn a_run_that_died_with_its_runtime_resumes_with_the_hosts_native_actions() {
    let (desk, calls) = (Desk::new(), Arc::default());
    let journal = Journal::open(desk.state_dir()).unwrap();
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let plan =
        r#"[{"id": "a", "action": "count"}, {"action": "hang", "args": {"value": "ref:a.value"}}]"#;
    let id = runtime().block_on(async {
        let host = host(&journal, &calls, true).await;
        let id = host.run(&host.check(plan).unwrap()).start().id().to_owned();
        while !journal.show(&id).is_ok_and(|run| run.calls.len() == 2) {
            tokio::task::yield_now().await;
        }
        id
    });
    while journal.waiting().unwrap().is_empty() {
        std::thread::yield_now();
    }

    runtime().block_on(async {
        let bare = Host::builder().cache_dir(cache_dir()).build().await.unwrap();
        let refusal = journal.resume(&bare, &id, InDoubt::Retry).await.err().unwrap();
        assert!(matches!(refusal, JournalError::NotResumable { .. }), "{refusal}");

        let host = host(&journal, &calls, false).await;
        let doubt = journal.resume(&host, &id, InDoubt::Refuse).await.err().unwrap();
        assert!(matches!(doubt, JournalError::InDoubt { steps, .. } if steps == ["2"]));
        let report = journal.resume(&host, &id, InDoubt::Retry).await.unwrap().await;
        assert_eq!((report.outputs["value"].as_i64(), calls.load(Ordering::Relaxed)), (Some(1), 1));
    });
    let record = journal.show(&id).unwrap();
    assert_eq!(
        (record.summary.status, record.calls[0].logs[0].message.as_str()),
        (RunStatus::Succeeded, "counting")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn many_runs_at_once_each_keep_their_own_record() {
    let desk = Desk::new();
    let journal = Journal::open(desk.state_dir()).unwrap();
    let host = host(&journal, &Arc::default(), false).await;
    let list = host.check(r#"[{"action": "count"}]"#).unwrap();
    let handles: Vec<_> = (0..300).map(|_| host.run(&list).start()).collect();
    for handle in handles {
        let report = handle.report().await;
        assert_eq!(journal.show(&report.run_id).unwrap().calls[0].outputs.kept, report.outputs);
    }
    assert!(
        journal
            .runs(usize::MAX)
            .unwrap()
            .iter()
            .all(|run| run.status == RunStatus::Succeeded && !run.needs_recovery)
    );
}

#[tokio::test]
async fn the_oldest_runs_go_when_the_journal_is_too_large() {
    let desk = Desk::new();
    let journal = Journal::open(desk.state_dir()).unwrap().keep_mb(1);
    let host = host(&journal, &Arc::default(), false).await;
    let mut ids = Vec::new();
    for _ in 0..20 {
        ids.insert(0, host.action("echo").run(json!({"value": "x".repeat(50_000)})).await.run_id);
    }
    let kept: Vec<_> =
        journal.runs(usize::MAX).unwrap().into_iter().map(|run| run.run_id).collect();
    assert!(
        (3..10).contains(&kept.len()) && ids.starts_with(&kept),
        "{} runs are kept",
        kept.len()
    );
}
