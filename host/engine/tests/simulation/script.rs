//! Random scripts, and a stand-in for their interpreter that keeps to the same contract.

use std::fmt::Write as _;

use fastrand::Rng;
use planhost_plan::call::interpreter::{Answer, Pause, Request, SiteCall, Turn, TurnEnd};
use planhost_plan::call::{Failure, code};
use planhost_plan::{Object, Value};
use serde_json::json;

#[derive(Debug)]
pub struct Script {
    pub body: Vec<Statement>,
    /// The same in Python, for the checker.
    pub text: String,
    /// By call site: `read`, `write`, `defer` or `undo`.
    pub sites: Vec<&'static str>,
}

/// Each number is a call site.
#[derive(Debug)]
pub enum Statement {
    /// A write, and the hook that is registered right after it.
    Write {
        site: usize,
        hook: Option<usize>,
        fail_percent: u64,
    },
    /// Three reads that overlap.
    Reads {
        site: usize,
        fail_percent: u64,
    },
    Sleep,
    /// Runs out of fuel.
    Spin,
    /// `except Exception: pass`.
    Catch(Vec<Statement>),
    /// A `try` that begins with one write, and has another in its `finally`.
    Hold {
        take: usize,
        body: Vec<Statement>,
        release: usize,
    },
}

impl Script {
    pub fn random(rng: &mut Rng) -> Self {
        let text = "inputs = json.loads('{}')\n".into();
        let mut script = Self { body: Vec::new(), text, sites: Vec::new() };
        script.body = script.block(rng, 0);
        script
    }

    fn block(&mut self, rng: &mut Rng, depth: usize) -> Vec<Statement> {
        self.line(depth, "pass");
        (0..rng.usize(1..5)).map(|_| self.statement(rng, depth)).collect()
    }

    fn statement(&mut self, rng: &mut Rng, depth: usize) -> Statement {
        let fail_percent = [0, 0, 0, 25][rng.usize(..4)];
        match rng.u8(..if depth < 3 { 30 } else { 20 }) {
            0 => Statement::Spin,
            1..3 => Statement::Sleep,
            3..8 => Statement::Reads { site: self.site(depth, "read"), fail_percent },
            8..20 => {
                let site = self.site(depth, "write");
                let hook = [None, Some("defer"), Some("undo")][rng.usize(..3)];
                Statement::Write {
                    site,
                    hook: hook.map(|kind| self.site(depth, kind)),
                    fail_percent,
                }
            }
            20..23 => {
                self.line(depth, "try:");
                let body = self.block(rng, depth + 1);
                self.line(depth, "except Exception: pass");
                Statement::Catch(body)
            }
            _ => {
                self.line(depth, "try:");
                let (take, body) = (self.site(depth + 1, "write"), self.block(rng, depth + 1));
                self.line(depth, "finally:");
                Statement::Hold { take, body, release: self.site(depth + 1, "write") }
            }
        }
    }

    fn site(&mut self, depth: usize, kind: &'static str) -> usize {
        match kind {
            "read" | "write" => self.line(depth, &format!("world.{kind}(**inputs)")),
            _ => self.line(depth, &format!("{kind}(world.write, **inputs)")),
        }
        self.sites.push(kind);
        self.sites.len() - 1
    }

    fn line(&mut self, depth: usize, text: &str) {
        writeln!(self.text, "{}{text}", "    ".repeat(depth)).unwrap();
    }

    /// What the last of these turns comes to. It keeps no state, and so begins anew each time.
    pub fn take_turns(&self, turns: &[Turn]) -> TurnEnd {
        let has_finally = self.text.contains("finally");
        let mut machine =
            Machine { turns, has_finally, checkpoints: 0, in_finally: false, seen: Vec::new() };
        let result = match machine.block(&self.body) {
            Ok(()) => Ok(Request::Returned(machine.seen.into())),
            Err(Exit::Asks(request)) => Ok(request),
            Err(Exit::Failed(number)) => Ok(Request::Failed(number)),
            Err(Exit::Stopped) => Ok(Request::Stopped),
            Err(Exit::Died) => Err(Failure::host(code::OUT_OF_FUEL, "")),
        };
        let result = result.map(|request| Pause { request, printed: String::new() });
        TurnEnd { result, checkpoints: machine.checkpoints, fuel: 1 }
    }
}

enum Exit {
    Asks(Request),
    Died,
    Failed(u64),
    Stopped,
}

struct Machine<'a> {
    /// The current one first.
    turns: &'a [Turn],
    has_finally: bool,
    checkpoints: u64,
    in_finally: bool,
    /// The values of the reads so far, which every write depends on.
    seen: Vec<Value>,
}

impl Machine<'_> {
    fn block(&mut self, statements: &[Statement]) -> Result<(), Exit> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Exit> {
        self.checkpoints += u64::from(self.has_finally);
        if self.turns[0].stop_at.contains(&self.checkpoints) {
            return Err(Exit::Stopped);
        }
        match statement {
            Statement::Write { site, hook, fail_percent } => {
                self.calls(*site, 1, *fail_percent)?;
                hook.iter().try_for_each(|hook| self.calls(*hook, 1, 0).map(drop))
            }
            Statement::Reads { site, fail_percent } => {
                let results = self.calls(*site, 3, *fail_percent)?;
                self.seen.extend(results.iter().map(|outputs| outputs["value"].clone()));
                Ok(())
            }
            Statement::Sleep => self.ask(Request::Sleep { ms: 1, cleanup: false }).map(drop),
            Statement::Spin => Err(Exit::Died),
            Statement::Catch(body) => match self.block(body) {
                Err(Exit::Failed(_)) => Ok(()),
                other => other,
            },
            Statement::Hold { take, body, release } => {
                let ended = self.calls(*take, 1, 0).and_then(|_| self.block(body));
                if !matches!(ended, Err(Exit::Asks(_) | Exit::Died)) {
                    self.in_finally = true;
                    self.calls(*release, 1, 0)?;
                    self.in_finally = false;
                }
                ended
            }
        }
    }

    fn calls(&mut self, site: usize, count: u64, fail_percent: u64) -> Result<Vec<Object>, Exit> {
        let calls = (0..count).map(|item| {
            let inputs = json!({"scope": "", "step": site, "item": item, "data": self.seen, "fail_percent": fail_percent});
            SiteCall { site, inputs: serde_json::from_value(inputs).unwrap() }
        });
        let request =
            Request::Calls { calls: calls.collect(), keep_going: false, cleanup: self.in_finally };
        let Answer::Results(results) = self.ask(request)? else { panic!("calls got no results") };
        results
            .into_iter()
            .map(|result| result.map_err(|error| Exit::Failed(error.number)))
            .collect()
    }

    fn ask(&mut self, request: Request) -> Result<Answer, Exit> {
        let Some(turn) = self.turns.get(1) else { return Err(Exit::Asks(request)) };
        (self.turns, self.checkpoints) = (&self.turns[1..], 0);
        if turn.answer == Answer::Stop { Err(Exit::Stopped) } else { Ok(turn.answer.clone()) }
    }
}
