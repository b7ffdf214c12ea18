//! Lets the operator's pages act on the server's runs.

use futures::future::BoxFuture;
use planhost::Reply;
use planhost::journal::RunSummary;
use planhost_mcp::{HttpServer, Refusal};
use planhost_web::operator::{Operator, OperatorError};

pub struct ServerOperator(pub HttpServer);

impl Operator for ServerOperator {
    fn tenants(&self) -> Vec<String> {
        self.0.tenants()
    }

    fn reply(
        &self,
        run: RunSummary,
        id: String,
        reply: Reply,
    ) -> BoxFuture<'_, Result<(), OperatorError>> {
        Box::pin(async move { self.0.reply(&run, id, reply).await.map_err(for_pages) })
    }

    fn cancel(&self, run: RunSummary) -> BoxFuture<'_, Result<(), OperatorError>> {
        Box::pin(async move { self.0.cancel(&run).await.map(drop).map_err(for_pages) })
    }
}

fn for_pages(refusal: Refusal) -> OperatorError {
    match refusal {
        Refusal::Busy(why) => OperatorError::Busy(why),
        Refusal::Invalid(why) => OperatorError::Refused(why),
        Refusal::Journal(error) => OperatorError::Journal(error),
    }
}
