//! `--confirm`: asks before each call that writes.

use std::io::{self, IsTerminal as _};

use planhost::{Approval, Effect, Value};
use tokio::io::{AsyncBufReadExt as _, AsyncRead, BufReader, Lines};
use tokio::sync::Mutex;

use crate::input::files;
use crate::render::{self, BOLD, paint};
use crate::sys;

/// Longer inputs are shown first, so that they do not push a path or an address off the screen.
const SHORT_INPUT_BYTES: usize = 400;

type Answers = Lines<BufReader<Box<dyn AsyncRead + Send + Unpin>>>;

/// The person at the terminal, who gets one question at a time.
#[derive(Default)]
pub struct Operator(Mutex<Dialogue>);

#[derive(Default)]
struct Dialogue {
    /// Kept between questions: a read that a cancel cut short still gets the next line.
    answers: Option<Answers>,
    allows_all: bool,
}

impl Operator {
    /// `Err` holds why the call is refused.
    pub async fn approve(&self, request: Approval) -> Result<(), String> {
        if request.action.effect != Effect::Write {
            return Ok(());
        }
        let mut dialogue = self.0.lock().await;
        if dialogue.allows_all {
            return Ok(());
        }
        let _screen = render::reserve_screen();
        render::prompt(
            &describe(&request).map_err(|error| format!("its inputs cannot be shown: {error}"))?,
        );
        loop {
            match dialogue
                .ask("Allow it? [y]es, [N]o, [a]ll: ")
                .await?
                .trim()
                .to_lowercase()
                .as_str()
            {
                "y" | "yes" => return Ok(()),
                "a" | "all" => break,
                "" | "n" | "no" => return Err("you answered no".to_owned()),
                _ => {}
            }
        }
        dialogue.allows_all = true;
        Ok(())
    }
}

/// The call with every input whole, as JSON whose control characters are escaped.
fn describe(request: &Approval) -> io::Result<String> {
    let step = paint(BOLD, render::one_line(&request.step));
    let action = paint(BOLD, render::one_line(&request.action.name));
    let mut long = String::new();
    let mut short = String::new();
    for (name, value) in request.action.flatten_inputs(&request.inputs).iter() {
        let encoding = if matches!(value, Value::Bytes(_)) { " (bytes, in base64)" } else { "" };
        let line = format!(
            "  {}{encoding}: {}\n",
            render::one_line(name),
            render::json_text(value, false)?
        );
        if line.len() > SHORT_INPUT_BYTES { long += &line } else { short += &line }
    }
    if !long.is_empty() {
        long += &format!("That is for step {step}, which calls {action}\n");
    }
    Ok(format!("Step {step} is about to call {action}\n{long}{short}"))
}

impl Dialogue {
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
        answer.ok_or_else(|| "--confirm got no answer: its input has ended".to_owned())
    }
}

async fn open_answers() -> Result<Answers, String> {
    let input: Box<dyn AsyncRead + Send + Unpin> =
        if files::stdin_is_used() {
            let terminal = tokio::fs::File::open(sys::TERMINAL).await;
            Box::new(terminal.map_err(
                |_| "--confirm has no terminal to ask on, and standard input is used up",
            )?)
        } else {
            Box::new(tokio::io::stdin())
        };
    Ok(BufReader::new(input).lines())
}
