//! Cases: their format, and how one is run and judged.

mod expect;
mod fault;
mod file;
mod observe;
mod rewrite;
mod stand_in;

use std::collections::BTreeMap;

use planhost::{Limits, Source, Status};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use self::expect::Expect;
use self::fault::Fault;
pub use self::file::{CaseFile, find};
use self::observe::Observed;
use self::stand_in::StandIn;
use crate::error::{Problem, refuse};
use crate::lab::wire::Reply;
use crate::lab::{self, Lab, Setup, Trial};
use crate::notation::{self, Table};

/// A case file, as written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    call: Option<String>,
    plan: Option<Json>,
    #[serde(default)]
    args: Table,
    #[serde(default)]
    settings: BTreeMap<String, String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    limits: Limits,
    fault: Option<Fault>,
    #[serde(default)]
    files: Table,
    #[serde(default)]
    http: Vec<Reply>,
    #[serde(default)]
    stand_ins: BTreeMap<String, StandIn>,
    #[serde(default)]
    expect: Expect,
}

/// How a case went.
struct Performed {
    /// What happened, in the shape of the case's `[expect]`.
    happened: Expect,
    /// Errors and logs, which explain a difference.
    context: String,
}

impl Case {
    /// The full name of the action, if the case is a plain call.
    pub fn action(&self, lab: &Lab) -> Option<String> {
        self.call.as_ref().map(|name| format!("{}.{}", lab.subject().name, lab.bare(name)))
    }

    pub fn args(&self) -> Result<Table, Problem> {
        notation::decode_table(&self.args).map_err(|problem| problem.at("args"))
    }

    pub fn setup(&self) -> Setup {
        let Self { files, http, settings, env, limits, .. } = self;
        Setup {
            files: files.clone(),
            http: http.clone(),
            settings: settings.clone(),
            env: env.clone(),
            limits: *limits,
            origin: None,
        }
    }

    /// With `fill`, a case that expects nothing in particular is given all outputs to expect.
    async fn perform(&self, lab: &Lab, fill: bool) -> Result<Performed, Problem> {
        let (plan, inputs) = self.plan(lab)?;
        let own_lab = match self.plan {
            Some(_) => Some(lab.for_plan(plan.text()).await?),
            None => None,
        };
        let lab = own_lab.as_ref().unwrap_or(lab);
        let received = stand_in::install(&self.stand_ins, &lab.host, &plan).await?;
        let setup = self.setup();
        let run = async |plan| {
            received.clear();
            lab.run(&setup, plan, inputs.clone(), false).await
        };
        let trial = match self.fault {
            Some(fault) => fault.inject(&plan, lab, run).await?,
            None => run(plan).await?,
        };

        let context = context(&trial);
        let wire = lab.wire.lock();
        if let Some(request) = wire.unforeseen.first() {
            refuse!(
                "no canned reply to this request; add one:\n[[http]]\nrequest = {}",
                notation::to_toml(&json!(request))
            );
        }
        if trial.report.status == Status::Rejected && self.expect.error.is_none() {
            refuse!(
                "the checker refused the {}:\n{context}",
                if self.plan.is_some() { "plan" } else { "call" }
            );
        }
        let observed = Observed {
            trial: &trial,
            is_call: self.plan.is_none(),
            wire: &wire,
            received: &received,
        };
        Ok(Performed { happened: observed.like(&self.expect, fill)?, context })
    }

    /// The plan to run, and its inputs.
    fn plan(&self, lab: &Lab) -> Result<(Source, Table), Problem> {
        match (self.action(lab), &self.plan) {
            (Some(_), None) if !self.stand_ins.is_empty() => {
                refuse!("only a `plan` can call `stand_ins`")
            }
            (Some(action), None) if !lab.subject().actions.contains(&action) => {
                let known: Vec<_> =
                    lab.subject().actions.iter().map(|name| lab.bare(name)).collect();
                refuse!("call: there is no action `{action}`; the plugin has: {}", known.join(", "))
            }
            (Some(action), None) => {
                Ok((Source::from(&json!([lab::call_step(&action, &self.args()?)])), Table::new()))
            }
            (None, Some(Json::String(text))) => Ok((text.into(), self.args()?)),
            (None, Some(written)) => Ok((Source::from(&notation::decode(written)?), self.args()?)),
            (Some(_), Some(_)) => refuse!("a case has a `call` or a `plan`, not both"),
            (None, None) => refuse!("a case needs a `call` or a `plan`, above its first [table]"),
        }
    }
}

/// A plan that the harness must look into, which rules out the looser forms that the checker reads.
fn plain_json(plan: &Source, wanted_by: &str) -> Result<Json, Problem> {
    let unreadable =
        |error| Problem(format!("{wanted_by} needs a plan in plain JSON or TOML: {error}"));
    serde_json::from_str(plan.text()).map_err(unreadable)
}

fn context(Trial { report, logs, folder, .. }: &Trial) -> String {
    const LOG_LINES: usize = 20;
    let diagnostics =
        report.diagnostics.iter().filter(|_| report.status == Status::Rejected).map(|diagnostic| {
            let known = Some(diagnostic.candidates.join(", ")).filter(|names| !names.is_empty());
            let known = known.map(|names| format!(" (known: {names})")).unwrap_or_default();
            format!("{}: {}{known}", diagnostic.code, diagnostic.message)
        });
    let error = report.error.iter().map(|error| format!("the run failed with {error}"));
    let hooks = report
        .cleanups
        .iter()
        .filter_map(|hook| Some(format!("a cleanup failed with {}", hook.error.as_ref()?)));
    let logs =
        logs.iter().skip(logs.len().saturating_sub(LOG_LINES)).map(|line| format!("log {line}"));
    folder.abbreviate(
        &diagnostics.chain(error).chain(hooks).chain(logs).collect::<Vec<_>>().join("\n"),
    )
}
