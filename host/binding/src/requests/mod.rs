//! What each method does, on a host that is open.

mod journal;
mod model;
mod plans;
mod request;

use planhost::{Registration, Task, Value};

pub use self::request::{Handle, Request};
use crate::data::{self, Error, data};
use crate::jobs;
use crate::setup::{self, PluginOptions};

pub async fn perform(method: &str, request: &Request) -> Result<Value, Error> {
    let Request { id, params, open, board, .. } = request;
    match method {
        "scope" => {
            let scope = setup::scope(&open.host, board, *id, &params.part("options"))?;
            request.keep(Handle::Scope(scope));
        }
        "add" if params.is_set("replace") => open.host.replace(registration(request)?).await?,
        "add" => open.host.add(registration(request)?).await?,
        "remove" => open.host.remove(&params.require::<String>("name")?)?,
        "enable" | "disable" => {
            let name: String = params.require("name")?;
            let action = request.scope()?.action(&name);
            if !action.exists() {
                return Err(planhost::Error::Unknown(name).into());
            }
            if method == "enable" { action.enable() } else { action.disable() }
        }
        "actions" => {
            let catalog = request.scope()?.catalog();
            return Ok(catalog.entries().map(data::action).collect::<Vec<_>>().into());
        }
        "plugins" => return Ok(data(request.scope()?.plugins())),
        "check" => return plans::check(request).await,
        "run" => return plans::run(request).await,
        "run_for_model" => return model::run(request).await,
        "prompt" => return model::prompt(request),
        _ => return journal::perform(method, request).await,
    }
    Ok(Value::Null)
}

fn registration(Request { params, open, board, .. }: &Request) -> Result<Registration, Error> {
    if params.value("tool").is_some() {
        let tool = params.part("tool");
        if tool.is_set(jobs::CONFIRM) && !open.confirms_tools {
            return Err(Error::config(
                "a host's first tool with `confirm` must be among its `tools` from the start",
            ));
        }
        return Ok(jobs::tool(board, &tool)?.into());
    }
    if params.value("plugin").is_some() {
        return Ok(params.part("plugin").options::<PluginOptions>()?.plugin(&open.dir)?.into());
    }
    let task = params.part("task");
    Ok(Task::new(&task.require::<String>("name")?, task.plan()?).into())
}
