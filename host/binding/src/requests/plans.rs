//! Checking and running a plan.

use planhost::{ActionList, CheckOptions, Port, Rejected, Report, Value};
use serde_json::json;
use tokio::task::spawn_blocking;

use super::request::{Handle, Request};
use crate::data::{self, Error};

pub async fn check(request: &Request) -> Result<Value, Error> {
    let list = checked(request).await??;
    let inputs: Vec<Port> = list.inputs().cloned().collect();
    let result = json!({
        "text": list.source().text(),
        "syntax": list.program().options.syntax,
        "warnings": list.warnings(),
        "inputs": Port::to_object_schema(&inputs),
        "actions": list.actions().map(|action| &action.name).collect::<Vec<_>>(),
    });
    request.keep(Handle::Plan(list));
    Ok(result.into())
}

async fn checked(request: &Request) -> Result<Result<ActionList, Rejected>, Error> {
    let (scope, source) = (request.scope()?, request.params.plan()?);
    let mut options: CheckOptions = request.open.check_options;
    options.syntax = request.params.get("syntax")?;
    let check = move || match options.syntax {
        Some(_) => scope.catalog().check_with(source, options),
        None => scope.check(source),
    };
    Ok(spawn_blocking(check).await?)
}

pub async fn run(request: &Request) -> Result<Value, Error> {
    let (scope, params) = (request.scope()?, &request.params);
    let run = match (params.get::<String>("action")?, request.handle("checked")?) {
        (Some(action), _) => scope.action(&action).run(Value::Null),
        (None, Some(Handle::Plan(list))) => scope.run(&list),
        (None, _) => match checked(request).await? {
            Ok(list) => scope.run(&list),
            Err(rejected) => return Ok(data::report(Report::from(&rejected))),
        },
    };
    let inputs = params.value("inputs").cloned().unwrap_or_default();
    Ok(data::report(request.follow(run.inputs(inputs)).await?))
}
