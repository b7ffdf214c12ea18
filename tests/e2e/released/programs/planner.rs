//! The program of `docs/planner.md`, and what its prose names.

use anyhow::bail;
use planhost::{Host, Report};
use planhost_planner::{Client, Model, ModelError, Outcome, Planner, Provider, Reply, Request};
use serde_json::json;

use crate::released::model;
use crate::support::cache_dir;

const PLAN: &str = r#"{"steps": [{"id": "count", "action": "text.stats", "args": {"text": "a b"}}],
    "outputs": {"words": "ref:count.words"}}"#;

fn ask_user(question: &str) -> String {
    format!("The answer to {question}")
}

/// As on the page, but for the server's address.
async fn plan_and_run(host: &Host, base_url: &str) -> anyhow::Result<Report> {
    let model = Client::builder(Provider::OpenAi).base_url(base_url).model("qwen3").build()?;
    let (planner, catalog) = (Planner::new(model).repairs(2), host.catalog());
    let mut session = planner.session(&catalog, "Count the words of the report");
    let list = loop {
        match session.advance().await? {
            Outcome::Plan(list) => break list,
            Outcome::Questions(questions) => {
                questions.iter().for_each(|q| session.answer(q, ask_user(q)))
            }
            other => bail!("no plan: {other:?}"),
        }
    };
    let report = host.run(&list).await;
    Ok(report)
}

struct FixedModel;

impl Model for FixedModel {
    async fn complete(&self, _: &Request) -> Result<Reply, ModelError> {
        Ok(Reply::new(PLAN))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_goal_becomes_a_plan_that_runs() -> anyhow::Result<()> {
    let host = Host::builder().standard_plugins().cache_dir(cache_dir()).build().await?;
    let question = json!({"type": "USER_FEEDBACK_REQUIRED", "questions": ["Which report?"]});
    let base_url = model::serve(vec![json!(question.to_string()), json!(PLAN)]);
    assert_eq!(plan_and_run(&host, &base_url).await?.outputs["words"].as_i64(), Some(2));

    let outcome = Planner::new(FixedModel).plan(&host.catalog(), "Count the words").await?;
    assert!(matches!(outcome, Outcome::Plan(_)));
    Ok(())
}
