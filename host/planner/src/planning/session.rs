//! The loop: ask, check, repair, and go through the phases.

use std::sync::Arc;

use planhost_plan::{ActionList, Catalog, PlanSyntax};
use serde_json::{Value, json};

use super::query::Querier;
use crate::prompt::{self, Goal, Wanted, relevance, reply_schema};
use crate::reply::phases::Outline;
use crate::reply::{self, Answer};
use crate::{Attempt, Error, ErrorCode, Message, Model, Outcome, Reply, Request, Role};

/// The planning of one goal. After questions it goes on where it stopped, and keeps the phases that are done.
#[derive(Debug)]
pub struct Session<'a, M> {
    querier: &'a Querier<M>,
    catalog: &'a Catalog,
    goal: Goal,
    outline: Option<Outline>,
    attempts: Vec<Attempt>,
}

impl<'a, M: Model> Session<'a, M> {
    pub(crate) fn new(querier: &'a Querier<M>, catalog: &'a Catalog, goal: &str) -> Self {
        Self { querier, catalog, goal: Goal::new(goal), outline: None, attempts: Vec::new() }
    }

    /// Answers one of the model's questions.
    pub fn answer(&mut self, question: impl Into<String>, answer: impl Into<String>) {
        self.goal.dialogue.push((question.into(), answer.into()));
    }

    /// Gives an answer before its question is asked, such as one to a question of an earlier session.
    pub fn answer_ahead(&mut self, answer: impl Into<String>) {
        self.goal.answers_ahead.push(answer.into());
    }

    /// Every request so far, oldest first.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The id of every request so far that had one, oldest first.
    pub fn request_ids(&self) -> Vec<String> {
        self.attempts.iter().filter_map(|attempt| attempt.request_id.clone()).collect()
    }

    /// A result of [`advance`](Self::advance) with `request_ids` and `attempts`, as `planhost plan --json` prints it.
    pub fn result_json(&self, result: &Result<Outcome, Error>) -> serde_json::Result<Value> {
        let mut json = match result {
            Ok(outcome) => outcome.to_json()?,
            Err(error) => json!({
                "type": "error",
                "error": {"code": error.code.as_str(), "message": error.message},
                "diagnostics": error.diagnostics(),
            }),
        };
        json["request_ids"] = self.request_ids().into();
        json["attempts"] = json!(self.attempts);
        Ok(json)
    }

    /// Plans until there is a plan, or the model needs something from the user.
    pub async fn advance(&mut self) -> Result<Outcome, Error> {
        loop {
            match self.converse().await {
                Ok(Some(outcome)) => return Ok(outcome),
                Ok(None) => {}
                Err(mut error) => {
                    if let Some(outline) = &self.outline {
                        error.message =
                            format!("in phase {}, {}", outline.current().number, error.message);
                    }
                    error.request_ids = self.request_ids();
                    return Err(error);
                }
            }
        }
    }

    /// One conversation, about the goal or its current phase. `None` means that a phase is to be planned next.
    async fn converse(&mut self) -> Result<Option<Outcome>, Error> {
        let task = prompt::task(&self.goal, self.outline.as_ref());
        let mut request = self.opening(&task);
        let mut repairs = 0..self.querier.settings.repairs;
        // If the model asks what was answered ahead, it is shown those answers once more.
        let mut reminder =
            (!self.goal.answers_ahead.is_empty()).then(|| prompt::reminder(&self.goal, &task));
        loop {
            let reply = self.querier.query(&mut request, &mut self.attempts).await?;
            let feedback = match self.accept(&reply) {
                Ok(Some(Outcome::Questions(_))) if let Some(reminder) = reminder.take() => reminder,
                Err(fault) if repairs.next().is_some() => {
                    prompt::repair(&fault, self.wanted(), &task)
                }
                accepted => return accepted,
            };
            request.send_back(reply, feedback);
        }
    }

    fn wanted(&self) -> Wanted {
        match &self.outline {
            Some(_) => Wanted::Phase,
            None if self.querier.settings.syntax == PlanSyntax::Python => Wanted::Script,
            None => Wanted::Plan,
        }
    }

    fn opening(&self, task: &str) -> Request {
        let outline = self.outline.as_ref();
        let topic = outline
            .map_or_else(|| self.goal.whole_text(), |outline| outline.current().goal.clone());
        let actions = relevance::choose(self.catalog, &topic, self.querier.settings.max_actions);
        let system = match self.wanted() {
            Wanted::Script => prompt::script_system(&actions, self.catalog),
            Wanted::Plan | Wanted::Phase => prompt::system(&actions),
        };
        Request {
            system: system + &prompt::flow_rules(self.catalog),
            messages: vec![Message { role: Role::User, text: task.into() }],
            schema: self
                .querier
                .sends_schema()
                .then(|| Arc::new(reply_schema::build(&actions, outline.is_none()))),
        }
    }

    fn accept(&mut self, reply: &Reply) -> Result<Option<Outcome>, Error> {
        let mut options = self.querier.settings.check;
        options.syntax = Some(self.querier.settings.syntax);
        let answer = match self.wanted() {
            Wanted::Script => reply::read_script(reply, self.catalog)?,
            Wanted::Plan | Wanted::Phase => reply::read(reply, self.catalog)?,
        };
        match (answer, &mut self.outline) {
            (Answer::Script(code), _) => {
                // The reply first, so that diagnostics point into what the model wrote.
                self.catalog.check_with(&reply.text, options)?;
                Ok(Some(Outcome::Plan(self.catalog.check_with(code, options)?)))
            }
            (Answer::Questions(questions), _) => Ok(Some(Outcome::Questions(questions))),
            (Answer::NewPlugin(spec), _) => Ok(Some(Outcome::NewPlugin(spec))),
            (Answer::Outline(_), Some(_)) => {
                Err(Error::malformed("the reply is another outline, not the phase's steps"))
            }
            (Answer::Outline(outline), None) => {
                self.outline = Some(outline);
                Ok(None)
            }
            (Answer::Plan(plan), None) => {
                // The reply first, so that diagnostics point into what the model wrote.
                self.catalog.check_with(&reply.text, options)?;
                finish(self.catalog.check_with(&plan, options)?)
            }
            (Answer::Plan(phase), Some(outline)) => {
                let plan = outline.joined_with(phase)?;
                let list = self.catalog.check_with(&plan, options)?;
                if outline.is_at_last() {
                    return finish(list);
                }
                outline.complete_phase(plan, &list);
                Ok(None)
            }
        }
    }
}

fn finish(list: ActionList) -> Result<Option<Outcome>, Error> {
    if list.actions().next().is_none() {
        return Err(Error::new(ErrorCode::NoPlanGenerated, "the plan has no step"));
    }
    Ok(Some(Outcome::Plan(list)))
}
