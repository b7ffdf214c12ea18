//! The loop: ask, check, repair, and go through the phases.

use std::sync::Arc;

use planhost_plan::{ActionList, Catalog};

use crate::answer::{self, Answer};
use crate::phases::Outline;
use crate::prompt::{self, Goal};
use crate::{Attempt, Error, ErrorCode, Message, Model, Planner, PluginSpec, Reply, Request, Role};
use crate::{relevance, reply_schema};

/// What the model made of a goal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// A plan that has passed the checker. Its source is plain JSON.
    Plan(ActionList),
    /// The model needs these questions answered.
    Questions(Vec<String>),
    /// No action can do a part of the goal; this one could.
    NewPlugin(PluginSpec),
}

/// The planning of one goal. After questions it goes on where it stopped, and keeps the phases that are done.
#[derive(Debug)]
pub struct Session<'a, M> {
    planner: &'a Planner<M>,
    catalog: &'a Catalog,
    goal: Goal,
    outline: Option<Outline>,
    attempts: Vec<Attempt>,
}

impl<'a, M: Model> Session<'a, M> {
    pub(crate) fn new(planner: &'a Planner<M>, catalog: &'a Catalog, goal: &str) -> Self {
        Self { planner, catalog, goal: Goal::new(goal), outline: None, attempts: Vec::new() }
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
        let mut request = self.opening();
        let mut repairs = 0..self.planner.settings.repairs;
        // Seen beside its own questions, an answer that came without one may make sense to the model.
        let mut reminder =
            (!self.goal.answers_ahead.is_empty()).then(|| prompt::reminder(&self.goal));
        loop {
            let reply = self.planner.query(&mut request, &mut self.attempts).await?;
            let feedback = match self.accept(&reply) {
                Ok(Some(Outcome::Questions(_))) if let Some(reminder) = reminder.take() => reminder,
                Err(fault) if repairs.next().is_some() => {
                    prompt::repair(&fault, self.outline.is_some())
                }
                settled => return settled,
            };
            // Servers refuse a turn without text.
            let said = if reply.text.trim().is_empty() { "(no answer)".into() } else { reply.text };
            request.messages.push(Message { role: Role::Assistant, text: said });
            request.messages.push(Message { role: Role::User, text: feedback });
        }
    }

    fn opening(&self) -> Request {
        let outline = self.outline.as_ref();
        let topic = outline
            .map_or_else(|| self.goal.whole_text(), |outline| outline.current().goal.clone());
        let actions = relevance::choose(self.catalog, &topic, self.planner.settings.max_actions);
        Request {
            system: prompt::system(&actions),
            messages: vec![Message { role: Role::User, text: prompt::task(&self.goal, outline) }],
            schema: self
                .planner
                .sends_schema()
                .then(|| Arc::new(reply_schema::build(&actions, outline.is_none()))),
        }
    }

    fn accept(&mut self, reply: &Reply) -> Result<Option<Outcome>, Error> {
        let options = self.planner.settings.check;
        match (answer::read(reply, self.catalog)?, &mut self.outline) {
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
