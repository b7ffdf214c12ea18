//! Asks the person at the terminal: for approvals under `--confirm` or a flow rule, and the questions of `human.ask`.

use std::io::{self, IsTerminal as _};

use planhost::{Flow, Pending, PendingKind, Reply};
use tokio::io::{AsyncBufReadExt as _, AsyncRead, BufReader, Lines};
use tokio::sync::Mutex;

use crate::input::files;
use crate::render;
use crate::sys;

type Answers = Lines<BufReader<Box<dyn AsyncRead + Send + Unpin>>>;

/// The person at the terminal, who gets one question at a time.
#[derive(Default)]
pub struct Operator(Mutex<Dialogue>);

#[derive(Default)]
struct Dialogue {
    /// Kept between questions: a read that a cancel cut short still gets the next line.
    answers: Option<Answers>,
    /// The flows of each call that was answered with "all". That covers only calls with the same, so
    /// allowing all writes lets no flow through.
    allowed: Vec<Vec<Flow>>,
}

/// Whether someone can type an answer.
pub fn is_at_terminal() -> bool {
    io::stdin().is_terminal() || (files::stdin_is_used() && io::stderr().is_terminal())
}

impl Operator {
    /// Approvals may come through a pipe too. A question waits for later unless a person is here.
    pub async fn reply(&self, pending: Pending) -> Reply {
        let mut dialogue = self.0.lock().await;
        match pending.kind {
            PendingKind::Approval if dialogue.allowed.contains(&pending.flows) => {
                return Reply::Approve;
            }
            PendingKind::Question if !is_at_terminal() => return Reply::Later,
            _ => {}
        }
        let _screen = render::reserve_screen();
        match render::describe_pending(&pending) {
            Ok(text) => render::prompt(&text),
            Err(error) => return Reply::Refuse(format!("its inputs cannot be shown: {error}")),
        }
        match pending.kind {
            PendingKind::Approval => {
                dialogue.approval(pending.flows).await.unwrap_or_else(Reply::Refuse)
            }
            // Ctrl-D leaves the question for later.
            PendingKind::Question => dialogue.answer(&pending).await.unwrap_or(Reply::Later),
        }
    }
}

impl Dialogue {
    async fn approval(&mut self, flows: Vec<Flow>) -> Result<Reply, String> {
        let (asker, question) = if flows.is_empty() {
            ("--confirm", "Allow it? [y]es, [N]o, [a]ll: ")
        } else {
            ("planhost", "Allow it? [y]es, [N]o, [a]ll of this step: ")
        };
        loop {
            let answer = self.ask(question).await.map_err(|cause| format!("{asker} {cause}"))?;
            match answer.trim().to_lowercase().as_str() {
                "y" | "yes" => break,
                "a" | "all" => {
                    self.allowed.push(flows);
                    break;
                }
                "" | "n" | "no" => return Err("you answered no".to_owned()),
                _ => {}
            }
        }
        Ok(Reply::Approve)
    }

    async fn answer(&mut self, question: &Pending) -> Result<Reply, String> {
        loop {
            match question.read_answer(&self.ask("Your answer (Ctrl-D for later): ").await?) {
                Ok(answer) => return Ok(Reply::Answer(answer)),
                Err(cause) => {
                    render::prompt(&format!("That does not fit: {}\n", render::one_line(&cause)))
                }
            }
        }
    }

    /// The error is a sentence without its subject.
    async fn ask(&mut self, question: &str) -> Result<String, String> {
        let answers = match &mut self.answers {
            Some(answers) => answers,
            none => none.insert(open_answers().await?),
        };
        render::prompt(question);
        let answer = answers.next_line().await.ok().flatten();
        let echoed = answer.is_some() && (files::stdin_is_used() || io::stdin().is_terminal());
        if !echoed {
            render::prompt(&format!(
                "{}\n",
                render::one_line(answer.as_deref().unwrap_or_default())
            ));
        }
        answer.ok_or_else(|| "got no answer: its input has ended".to_owned())
    }
}

async fn open_answers() -> Result<Answers, String> {
    let input: Box<dyn AsyncRead + Send + Unpin> = if files::stdin_is_used() {
        let terminal = tokio::fs::File::open(sys::TERMINAL).await;
        Box::new(terminal.map_err(|_| "has no terminal to ask on, and standard input is used up")?)
    } else {
        Box::new(tokio::io::stdin())
    };
    Ok(BufReader::new(input).lines())
}
