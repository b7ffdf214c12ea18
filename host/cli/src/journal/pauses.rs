//! The replies that `planhost resume` gives a suspended run, and `planhost cancel`.

use anyhow::Context as _;
use planhost::journal::Journal;
use planhost::{Pending, Port, Reply, Value};

use super::recover;
use crate::control::interrupt::Interrupt;
use crate::exit::Exit;
use crate::input::values;
use crate::options::Shared;
use crate::setup::with_host_for;

#[derive(clap::Args)]
pub struct Replies {
    /// Let this pending call be made
    #[arg(long, value_name = "ID")]
    approve: Vec<String>,
    /// Fail this pending call or question with `denied`
    #[arg(long, value_name = "ID")]
    refuse: Vec<String>,
    /// Answer this pending question; also ID=@FILE and ID:=JSON
    #[arg(long, value_name = "ID=VALUE")]
    answer: Vec<String>,
}

impl Replies {
    pub fn is_empty(&self) -> bool {
        self.approve.is_empty() && self.refuse.is_empty() && self.answer.is_empty()
    }

    /// Whether each fits what is pending is for the journal to judge.
    pub fn read(self, pending: &[Pending]) -> anyhow::Result<Vec<(String, Reply)>> {
        let mut replies: Vec<_> = self.approve.into_iter().map(|id| (id, Reply::Approve)).collect();
        let refusal = Reply::Refuse("the operator refused it".to_owned());
        replies.extend(self.refuse.into_iter().map(|id| (id, refusal.clone())));
        for argument in self.answer {
            let (id, written) = argument.split_once('=').context("--answer takes ID=VALUE")?;
            let text = serde_json::json!({"properties": {id: {"type": "string"}}});
            let read =
                values::read(&[format!("{id}={written}")], &Port::from_object_schema(&text)?)?;
            for (name, value) in read.iter() {
                let question = pending.iter().find(|question| question.id == id);
                let answer = match (question, value) {
                    (Some(question), Value::Text(typed)) => question.read_answer(typed).ok(),
                    _ => None,
                };
                replies.push((
                    name.to_owned(),
                    Reply::Answer(answer.unwrap_or_else(|| value.clone())),
                ));
            }
        }
        Ok(replies)
    }
}

pub async fn cancel(journal: &Journal, run: &str, shared: &Shared) -> anyhow::Result<Exit> {
    let _finish_despite_a_signal = Interrupt::catch(shared)?;
    let record = journal.show(run)?;
    let report =
        with_host_for(&record, shared, async |host| Ok(journal.cancel(host, run).await?)).await?;
    recover::conclude(journal, &report, &record, "Cancelled", shared)
}
