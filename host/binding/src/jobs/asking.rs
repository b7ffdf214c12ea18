//! A package's approval hook, and its person.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use planhost::{Approval, Pending, Reply, Value};

use super::board::Board;
use crate::data::{data, flows, object, pending};

/// The key and the annotation of a tool whose calls a person must approve.
pub const CONFIRM: &str = "confirm";

/// The approval hook of a host that has such tools.
pub async fn confirm_marked(approval: Approval) -> Result<(), String> {
    if approval.action.is_annotated(CONFIRM) {
        approval.ask_a_person();
    }
    Ok(())
}

/// The approval hook of the host, or of the scope with this id.
pub fn approver(
    board: &Arc<Board>,
    scope: Option<u64>,
) -> impl Fn(Approval) -> BoxFuture<'static, Result<(), String>> + Send + Sync + use<> {
    let board = board.clone();
    move |approval| approve(board.clone(), scope, approval).boxed()
}

async fn approve(board: Arc<Board>, scope: Option<u64>, approval: Approval) -> Result<(), String> {
    let call = object([
        ("run_id", approval.run_id.as_str().into()),
        ("step", data(&approval.step)),
        ("action", data(&approval.action.name)),
        ("flows", flows(&approval.flows)),
        ("effect", data(approval.action.effect)),
        ("inputs", approval.action.flatten_inputs(&approval.inputs).into()),
    ]);
    let fields = object([("scope", data(scope)), ("call", call.into())]);
    let request = board.request_of(&approval.run_id);
    let verdict = board.post("approve", request, fields, None).result().await;
    match verdict.reply() {
        Reply::Refuse(reason) => Err(reason),
        _ if verdict.is_set("ask_a_person") => {
            approval.ask_a_person();
            Ok(())
        }
        Reply::Approve => Ok(()),
        _ => Err("the approval hook gave no verdict".into()),
    }
}

/// The person for one request's run: the run's `own`, or else the host's.
pub fn person(
    board: &Arc<Board>,
    request: Option<u64>,
    own: bool,
) -> impl Fn(Pending) -> BoxFuture<'static, Reply> + Send + Sync + use<> {
    let board = board.clone();
    move |call| {
        let fields = object([("pending", pending(call)), ("own", Value::from(own))]);
        let board = board.clone();
        async move { board.post("ask", request, fields, None).result().await.reply() }.boxed()
    }
}
