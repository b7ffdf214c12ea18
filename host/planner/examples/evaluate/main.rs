//! Plans ten small goals against a real OpenAI-compatible server, and prints how many plans pass the
//! checker, in each syntax.
//!
//! `cargo run -p planhost-planner --example evaluate -- BASE_URL [MODEL]`, with `OPENAI_API_KEY` if the server needs one.

use std::time::Duration;

use anyhow::{Context, Result};
use planhost_plan::{Catalog, PlanSyntax};
use planhost_planner::{Client, ErrorCode, Outcome, Planner, Provider};

const REPAIRS: u32 = 1;
const MAX_TOKENS: u32 = 128;

/// Each goal, with the actions that a plan for it has to call.
const GOALS: [(&str, &[&str]); 10] = [
    ("Add 2 and 3.", &["math.add"]),
    ("Multiply 6 by 7.", &["math.multiply"]),
    ("Read the file notes.txt.", &["fs.read_text"]),
    ("Write the text hello to the file out.txt.", &["fs.write_text"]),
    ("Split the text a,b,c at each comma.", &["text.split"]),
    ("Count the words in the text: the quick brown fox", &["text.stats"]),
    ("Count the lines of the file notes.txt.", &["fs.read_text", "text.stats"]),
    ("Copy the file a.txt to b.txt.", &["fs.read_text", "fs.write_text"]),
    ("Parse the JSON in the file data.json.", &["fs.read_text", "json.parse"]),
    ("Add 2 and 3, then multiply the sum by 4.", &["math.add", "math.multiply"]),
];

#[derive(Default)]
struct Tally {
    /// Plans that passed at the first reply: what a planner without repairs would have handed out.
    at_once: usize,
    passed: usize,
    on_target: usize,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let base_url = args.next().context("usage: evaluate BASE_URL [MODEL]")?;
    let mut client =
        Client::builder(Provider::OpenAi).base_url(base_url).timeout(Duration::from_secs(900));
    if let Some(model) = args.next() {
        client = client.model(model);
    }
    if let Ok(key) = std::env::var("OPENAI_API_KEY") {
        client = client.api_key(key);
    }
    let client = client.temperature(0.0).max_tokens(MAX_TOKENS).build()?;
    let catalog = Catalog::from_json(include_str!("catalog.json"))?;

    let mut rows = Vec::new();
    for (label, syntax, schema) in [
        ("JSON, with the schema", PlanSyntax::Json, true),
        ("JSON, without", PlanSyntax::Json, false),
        ("Python", PlanSyntax::Python, false),
    ] {
        eprintln!("{label}:");
        let planner = Planner::new(client.clone()).syntax(syntax).schema(schema).repairs(REPAIRS);
        let Tally { at_once, passed, on_target } = evaluate(&planner, &catalog, schema).await?;
        let all = GOALS.len();
        rows.push(format!(
            "| {label} | {at_once} of {all} | {passed} of {all} | {on_target} of {all} |"
        ));
    }
    println!(
        "| | Pass, first reply | Pass, with repairs (at most {REPAIRS}) | Pass and call the needed actions |"
    );
    println!("|---|---|---|---|\n{}", rows.join("\n"));
    Ok(())
}

async fn evaluate(planner: &Planner<Client>, catalog: &Catalog, schema: bool) -> Result<Tally> {
    let mut tally = Tally::default();
    for (goal, needed) in GOALS {
        let mut session = planner.session(catalog, goal);
        let result = session.advance().await;
        let replies: Vec<_> =
            session.attempts().iter().filter(|attempt| attempt.error.is_none()).collect();
        anyhow::ensure!(
            replies.iter().all(|reply| reply.schema == schema),
            "the server refused the schema"
        );
        let verdict = match result {
            Ok(Outcome::Plan(list)) => {
                let calls = |name: &&str| list.actions().any(|action| &*action.name == *name);
                tally.at_once += usize::from(replies.len() == 1);
                tally.passed += 1;
                tally.on_target += usize::from(needed.iter().all(calls));
                list.source().text().split_whitespace().collect::<Vec<_>>().join(" ")
            }
            Ok(other) => format!("{other:?}"),
            // A server that is down says nothing about the model.
            Err(error)
                if matches!(
                    error.code,
                    ErrorCode::BrainQueryFailed | ErrorCode::MaxRetriesReached
                ) =>
            {
                return Err(error.into());
            }
            Err(error) => error
                .diagnostics()
                .iter()
                .fold(error.to_string(), |text, fault| text + " " + &fault.code),
        };
        eprintln!("  {goal}\n    after reply {}: {verdict}", replies.len());
    }
    Ok(tally)
}
