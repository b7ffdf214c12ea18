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
use crate::error::{Problem, explained, refuse};
use crate::notation::{self, Table};
use crate::test_host::network::Reply;
use crate::test_host::{self, Environment, TestHost, TestRun};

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
struct CaseResult {
    /// What happened, in the shape of the case's `[expect]`.
    happened: Expect,
    /// Errors and logs, which explain a difference.
    context: String,
}

impl Case {
    /// The full name of the action, if the case is a plain call.
    pub fn action(&self, host: &TestHost) -> Option<String> {
        self.call.as_ref().map(|name| format!("{}.{}", host.tested().name, host.bare(name)))
    }

    pub fn args(&self) -> Result<Table, Problem> {
        notation::decode_table(&self.args).map_err(|problem| problem.at("args"))
    }

    pub fn environment(&self) -> Environment {
        let Self { files, http, settings, env, limits, .. } = self;
        Environment {
            files: files.clone(),
            http: http.clone(),
            settings: settings.clone(),
            env: env.clone(),
            limits: *limits,
            origins: Vec::new(),
        }
    }

    /// With `fill`, a case that expects nothing in particular is given all outputs to expect.
    async fn perform(&self, host: &TestHost, fill: bool) -> Result<CaseResult, Problem> {
        let (plan, inputs) = self.plan(host)?;
        let own_host = match self.plan {
            Some(_) => Some(host.for_plan(plan.text()).await?),
            None => None,
        };
        let host = own_host.as_ref().unwrap_or(host);
        let received = stand_in::install(&self.stand_ins, &host.inner, &plan).await?;
        let environment = self.environment();
        let run_plan = async |plan, inputs| {
            received.clear();
            host.run(&environment, plan, inputs, false).await
        };
        let run = match self.fault {
            Some(fault) => fault.inject(&plan, inputs, host, run_plan).await?,
            None => run_plan(plan, inputs).await?,
        };

        let context = context(&run);
        let network = host.network.lock();
        if let Some(request) = network.unmatched.first() {
            refuse!(
                "no canned reply to this request; add one:\n[[http]]\nrequest = {}",
                notation::to_toml(&json!(request))
            );
        }
        if run.report.status == Status::Rejected && self.expect.error.is_none() {
            refuse!(
                "the checker refused the {}:\n{context}",
                if self.plan.is_some() { "plan" } else { "call" }
            );
        }
        let observed = Observed {
            run: &run,
            is_call: self.plan.is_none(),
            network: &network,
            received: &received,
        };
        Ok(CaseResult { happened: observed.like(&self.expect, fill)?, context })
    }

    /// The plan to run, and its inputs.
    fn plan(&self, host: &TestHost) -> Result<(Source, Table), Problem> {
        match (self.action(host), &self.plan) {
            (Some(_), None) if !self.stand_ins.is_empty() => {
                refuse!("only a `plan` can call `stand_ins`")
            }
            (Some(action), None) if !host.tested().actions.contains(&action) => {
                let known: Vec<_> =
                    host.tested().actions.iter().map(|name| host.bare(name)).collect();
                refuse!("call: there is no action `{action}`; the plugin has: {}", known.join(", "))
            }
            (Some(action), None) => Ok((
                Source::from(&json!([test_host::call_step(&action, &self.args()?)])),
                Table::new(),
            )),
            (None, Some(Json::String(text))) => Ok((text.into(), self.args()?)),
            (None, Some(written)) => Ok((Source::from(&notation::decode(written)?), self.args()?)),
            (Some(_), Some(_)) => refuse!("a case has a `call` or a `plan`, not both"),
            (None, None) => refuse!("a case needs a `call` or a `plan`, above its first [table]"),
        }
    }
}

/// A plan that the harness must look into, which rules out the looser forms that the checker reads.
fn plain_json(plan: &Source, wanted_by: &str) -> Result<Json, Problem> {
    let unreadable = |error| {
        Problem(format!(
            "{wanted_by} needs a plan in plain JSON or TOML, or a script that parses: {error}"
        ))
    };
    serde_json::from_str(plan.text()).map_err(unreadable)
}

fn context(TestRun { report, logs, folder, .. }: &TestRun) -> String {
    const LOG_LINES: usize = 20;
    let diagnostics =
        report.diagnostics.iter().filter(|_| report.status == Status::Rejected).map(|diagnostic| {
            let known = Some(diagnostic.candidates.join(", ")).filter(|names| !names.is_empty());
            let known = known.map(|names| format!(" (known: {names})")).unwrap_or_default();
            format!("{}: {}{known}", diagnostic.code, diagnostic.message)
        });
    let error =
        report.error.iter().map(|error| format!("the run failed with {}", explained(error)));
    let hooks = report.cleanups.iter().filter_map(|hook| {
        Some(format!("a cleanup failed with {}", explained(hook.error.as_ref()?)))
    });
    let logs =
        logs.iter().skip(logs.len().saturating_sub(LOG_LINES)).map(|line| format!("log {line}"));
    folder.abbreviate(
        &diagnostics.chain(error).chain(hooks).chain(logs).collect::<Vec<_>>().join("\n"),
    )
}
