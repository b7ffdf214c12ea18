//! A small agent runtime. When the agent is done, the task `agent.completion` reviews its change, opens
//! a pull request and verifies it. The forge is a list in memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use planhost::{Action, Context, Effect, Failure, Host, Report, Trigger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
struct Change {
    change: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Reviewed {
    title: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct PullRequest {
    number: usize,
    title: String,
}

/// Everything that happened at the forge, in order.
#[derive(Clone, Default)]
struct Forge(Arc<Mutex<Vec<String>>>);

impl Forge {
    fn history(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn open(
        self,
        Reviewed { title }: Reviewed,
        context: Context,
    ) -> Result<PullRequest, Failure> {
        let number = self.history().iter().filter(|entry| entry.starts_with("opened")).count() + 1;
        let forge = self.clone();
        context.defer("close the pull request", Trigger::OnFailure, async move || {
            forge.history().push(format!("closed #{number}"));
            Ok(())
        })?;
        self.history().push(format!("opened #{number}: {title}"));
        Ok(PullRequest { number, title })
    }

    /// An action that adds a line about a pull request to the history.
    fn follow_up(&self, name: &str, did: &'static str) -> Action {
        let forge = self.clone();
        Action::typed(name, move |request: PullRequest, _| {
            forge.history().push(format!("{did} #{}", request.number));
            async { Ok(()) }
        })
    }
}

async fn qa(Change { change }: Change, _: Context) -> Result<Reviewed, Failure> {
    let title = change.lines().find(|line| !line.trim().is_empty());
    title
        .map(|title| Reviewed { title: title.trim().to_owned() })
        .ok_or_else(|| Failure::new("empty", "nothing was changed"))
}

async fn verify(request: PullRequest, _: Context) -> Result<PullRequest, Failure> {
    if request.title.contains("WIP") {
        Err(Failure::new("unfinished", "the work is still in progress"))
    } else {
        Ok(request)
    }
}

async fn complete(forge: &Forge, change: &str) -> Result<Report, planhost::Error> {
    let opener = forge.clone();
    let host = Host::builder()
        .action(Action::typed("agentic.qa", qa).describe("Reviews a change").effect(Effect::Pure))
        .action(Action::typed("agentic.auto-pr", move |input, context| {
            opener.clone().open(input, context)
        }))
        .action(
            Action::typed("agentic.verify", verify)
                .describe("Checks a pull request")
                .effect(Effect::Read),
        )
        .action(forge.follow_up("agentic.ingest", "remembered"))
        .action(forge.follow_up("agentic.poke", "asked for a review of"))
        .task("agent.completion", include_str!("completion.json"))
        .build()
        .await?;

    let run = host.action("agent.completion").start(serde_json::json!({"change": change}));
    let outcome = run.foreground().await;
    println!("{}: the agent is free to go on", outcome.status);
    Ok(run.report().await)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let forge = Forge::default();
    let report =
        complete(&forge, &std::env::args().nth(1).unwrap_or_else(|| "Fix the login page".into()))
            .await?;
    println!("{}", forge.history().join("\n"));
    report.error.map_or(Ok(()), |failure| Err(failure.to_string().into()))
}

#[tokio::test]
async fn the_steps_run_in_order_and_pass_their_outputs_on() {
    let forge = Forge::default();
    let report = complete(&forge, "Fix it\nDetails").await.unwrap();
    assert_eq!(report.outputs["pull_request"].as_i64(), Some(1));
    forge.history()[1..].sort();
    assert_eq!(
        *forge.history(),
        ["opened #1: Fix it", "asked for a review of #1", "remembered #1"]
    );
}

#[tokio::test]
async fn a_pull_request_that_fails_verification_is_closed_again() {
    let forge = Forge::default();
    assert_eq!(complete(&forge, "WIP").await.unwrap().error.unwrap().code, "unfinished");
    assert_eq!(*forge.history(), ["opened #1: WIP", "closed #1"]);
}
