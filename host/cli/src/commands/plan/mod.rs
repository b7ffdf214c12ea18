//! `planhost plan`.

mod answer;
mod flags;

use std::io::{self, IsTerminal as _};

use anyhow::ensure;
use planhost::Host;
use planhost_config::without_planner;
use planhost_planner::{Client, Error, Outcome, Planner, Session};

use self::flags::Flags;
use crate::control::interrupt::Interrupt;
use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, BOLD, DIM, paint};
use crate::runner;
use crate::setup::{Calls, Journaled, Setup};

#[derive(clap::Args)]
pub struct Args {
    /// What the plan should achieve, in plain words
    goal: String,
    /// Show the plan, then run it
    #[arg(long)]
    run: bool,
    /// Answer a question that the model asked last time; repeat it for each, in order
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    answer: Vec<String>,
    /// Give one of the plan's inputs, as for `run`
    #[arg(long, value_name = "NAME=VALUE", requires = "run")]
    input: Vec<String>,
    #[command(flatten)]
    flags: Flags,
}

pub async fn run(args: Args, shared: &Shared) -> anyhow::Result<Exit> {
    ensure!(!args.goal.trim().is_empty(), "the goal is empty");
    let mut setup = Setup::load(shared)?;
    let mut journaled = Journaled::No;
    if args.run {
        setup = setup.for_running();
        journaled = Journaled::Yes;
    }
    setup.config.planner = args.flags.settings().or(setup.config.planner);
    let planner = setup.config.planner.planner()?.check_options(setup.check_options);
    let planner = planner
        .on_attempt(|attempt| render::note(paint(DIM, render::one_line(&attempt.to_string()))));
    setup
        .with_host(journaled, Calls::Anything, async |host| {
            plan(&planner, host, &args, shared).await
        })
        .await
}

async fn plan(
    planner: &Planner<Client>,
    host: &Host,
    args: &Args,
    shared: &Shared,
) -> anyhow::Result<Exit> {
    let catalog = without_planner(&host.catalog());
    let mut session = planner.session(&catalog, &args.goal);
    for answer in &args.answer {
        session.answer_ahead(answer);
    }
    let interrupt = Interrupt::catch(shared)?;
    let result = tokio::select! {
        result = converse(&mut session) => result,
        () = interrupt.requested() => return Ok(Exit::Interrupted),
    };
    drop(interrupt);
    match result {
        Ok(Outcome::Plan(list)) if args.run => {
            render::note(answer::plan_text(&list)?);
            runner::run_plan(host, &list, &args.input, shared).await
        }
        result => answer::show(&result, &session, &catalog, shared),
    }
}

/// Plans, and puts the model's questions to the user for as long as they get answers.
async fn converse(session: &mut Session<'_, Client>) -> Result<Outcome, Error> {
    loop {
        let spinner = render::spinner("Asking the model");
        let outcome = session.advance().await?;
        drop(spinner);
        match &outcome {
            Outcome::Questions(questions)
                if io::stdin().is_terminal() && io::stderr().is_terminal() =>
            {
                for question in questions {
                    let Some(answer) = ask(question).await else { return Ok(outcome) };
                    session.answer(question, answer);
                }
            }
            _ => return Ok(outcome),
        }
    }
}

/// `None` once the terminal's input has ended.
async fn ask(question: &str) -> Option<String> {
    render::prompt(&format!("{}\n> ", paint(BOLD, render::one_line(question))));
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next()?.ok()).await.ok()??;
    Some(if line.trim().is_empty() { "No preference; you decide.".into() } else { line })
}
