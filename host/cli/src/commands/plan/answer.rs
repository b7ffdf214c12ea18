//! What came of planning, as JSON and for people.

use std::collections::BTreeSet;

use planhost::{ActionList, Catalog};
use planhost_planner::{Client, Error, Outcome, Session};
use serde_json::Value;

use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, BAD, one_line, paint};

type Planned = Result<Outcome, Error>;

/// Harmless to a terminal, and indented as it was when checked, so that the warnings' lines match it.
pub fn plan_text(list: &ActionList) -> anyhow::Result<String> {
    if list.program().script.is_some() {
        return Ok(render::plain(list.source().text().trim_end()).into_owned());
    }
    let plan: Value = serde_json::from_str(list.source().text())?;
    Ok(render::json_text(&plan, true)?)
}

pub fn show(
    result: &Planned,
    session: &Session<Client>,
    catalog: &Catalog,
    shared: &Shared,
) -> anyhow::Result<Exit> {
    if shared.json {
        render::json(&session.result_json(result)?)?;
    } else {
        tell(result)?;
        if !matches!(result, Ok(Outcome::Plan(_)))
            && session.attempts().iter().any(|sent| sent.error.is_none())
        {
            mention_withheld(catalog);
        }
    }
    Ok(match result {
        Ok(Outcome::Plan(_)) => Exit::Success,
        Ok(_) => Exit::NeedsAnswer,
        Err(_) => Exit::Failed,
    })
}

fn tell(result: &Planned) -> anyhow::Result<()> {
    match result {
        Ok(Outcome::Plan(list)) => {
            match list.program().script {
                // A file must get exactly what was checked.
                Some(_) => render::alone(&format!("{}\n", list.source().text().trim_end()).into())?,
                None => render::print(plan_text(list)?)?,
            }
            render::diagnostics(list.warnings(), list.source());
        }
        Ok(outcome) => {
            render::print(render::json_text(&outcome.to_json()?, true)?)?;
            render::note(match outcome {
                Outcome::NewPlugin(_) => {
                    "The goal needs a new plugin: `planhost new --spec FILE` scaffolds it from this spec."
                }
                _ => "The model has questions: run the command again with one --answer for each.",
            });
        }
        Err(error) => {
            if let Some(plan) = error.rejected_plan() {
                render::diagnostics(error.diagnostics(), plan);
            }
            render::note(format_args!(
                "{}[{}]: {}",
                paint(BAD, "error"),
                error.code,
                one_line(&error.message)
            ));
            if !error.request_ids.is_empty() {
                render::note(format_args!(
                    "request ids: {}",
                    one_line(&error.request_ids.join(", "))
                ));
            }
        }
    }
    Ok(())
}

/// A forgotten grant is the likeliest reason why a model finds no action for a goal.
fn mention_withheld(catalog: &Catalog) {
    let withheld: Vec<_> =
        catalog.entries().filter(|entry| !entry.missing_grants.is_empty()).collect();
    let grants: BTreeSet<_> =
        withheld.iter().flat_map(|entry| &entry.missing_grants).map(String::as_str).collect();
    if !grants.is_empty() {
        let (actions, grants) =
            (render::count(withheld.len(), "action"), Vec::from_iter(grants).join(", "));
        render::note(format_args!(
            "The model was not offered {actions}, for want of: {}",
            one_line(&grants)
        ));
    }
}
