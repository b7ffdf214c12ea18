//! Looking at journaled runs, and going on with them.

use planhost::Value;
use planhost::journal::{InDoubt, Journal, JournalError, RunFilter};
use tokio::task::spawn_blocking;

use super::request::Request;
use crate::data::{self, Error, Params, data};

pub async fn perform(method: &str, request: &Request) -> Result<Value, Error> {
    let params = &request.params;
    match method {
        "runs" => {
            let usual = RunFilter::default();
            let filter = RunFilter {
                tenant: params.get("tenant")?,
                status: params.get("status")?,
                limit: params.get("limit")?.unwrap_or(usual.limit),
                ..usual
            };
            read(request, move |journal| journal.find(&filter).map(data)).await
        }
        "waiting" => read(request, |journal| journal.waiting().map(data)).await,
        "show" => {
            let run: String = params.require("run")?;
            read(request, move |journal| journal.show(&run).map(data::record)).await
        }
        "abandon" => {
            journal(request)?.abandon(&params.require::<String>("run")?).await?;
            Ok(Value::Null)
        }
        "resume" | "reply" | "recover" | "cancel" => {
            let run: String = params.require("run")?;
            let run_id = read(request, move |journal| journal.summary(&run)).await?.run_id;
            // A replay may call tools before the run has started.
            request.board.requests.lock().entry(run_id.clone()).or_insert(request.id);
            let result = take_over(method, request, &run_id).await;
            request.forget(&run_id);
            result
        }
        _ => Err(Error::usage(format_args!("there is no method `{method}`"))),
    }
}

async fn take_over(method: &str, request: &Request, run_id: &str) -> Result<Value, Error> {
    let (journal, scope, params) = (journal(request)?, request.scope()?, &request.params);
    let report = match method {
        "recover" => journal.recover(&scope, run_id).await?,
        "cancel" => journal.cancel(&scope, run_id).await?,
        "reply" => {
            let given = params.part("replies");
            let replies: Vec<_> = given
                .entries()
                .map(|(id, reply)| (id.to_owned(), Params::from(reply.clone()).reply()))
                .collect();
            request.follow(journal.reply(&scope, run_id, replies).await?).await?
        }
        _ => {
            let retry = params.is_set("retry_in_doubt");
            let in_doubt = if retry { InDoubt::Retry } else { InDoubt::Refuse };
            request.follow(journal.resume(&scope, run_id, in_doubt).await?).await?
        }
    };
    Ok(data::report(report))
}

fn journal(request: &Request) -> Result<&Journal, Error> {
    let none = || Error::journal("this host keeps no journal: give it the option `journal`");
    request.open.journal.as_ref().ok_or_else(none)
}

async fn read<T: Send + 'static>(
    request: &Request,
    look: impl FnOnce(&Journal) -> Result<T, JournalError> + Send + 'static,
) -> Result<T, Error> {
    let journal = journal(request)?.clone();
    Ok(spawn_blocking(move || look(&journal)).await??)
}
