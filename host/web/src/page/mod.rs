//! The page of a run. The template escapes every value.

mod graph;
mod listing;
mod timeline;

use std::fmt;

use askama::Template;
use planhost::journal::{CallRecord, HookRecord, RunRecord, StepRecord, Values};
use planhost::{CallSources, Failure, Object, Then, Value};
use planhost_plan::text::cut;

use self::graph::Graph;
use self::listing::Listing;
use self::timeline::{Axis, Track};
use crate::facts::{self, Totals};
use crate::flows;
use crate::text::{self, count, plain};

/// For each step, so that a loop over a million elements still makes a page that opens.
const MOST_CALLS: usize = 50;
/// For each call.
const MOST_LOGS: usize = 200;
/// Of the writes and requests whose sources are listed.
const MOST_SINKS: usize = 500;
/// For each value.
const MOST_CHARS: usize = 4000;
const MOST_PLAN_CHARS: usize = 500_000;

/// The page of one run. It displays as a whole HTML document, with no script and no outside resource.
#[derive(Clone, Copy, Debug)]
pub struct RunPage<'a> {
    run: &'a RunRecord,
}

impl<'a> RunPage<'a> {
    /// The page of `run`, which need not have ended.
    pub fn new(run: &'a RunRecord) -> Self {
        Self { run }
    }
}

impl fmt::Display for RunPage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&lay_out(self.run), f)
    }
}

#[derive(Template)]
#[template(path = "page.html", whitespace = "minimize")]
struct Page<'a> {
    run: &'a RunRecord,
    style: &'static str,
    /// A label and a figure each.
    figures: Vec<(&'static str, String)>,
    inputs: Vec<Field>,
    outputs: Vec<Field>,
    graph: Graph,
    /// For a script, in place of the graph.
    listing: Option<Listing>,
    axis: Axis,
    rows: Vec<Row<'a>>,
    plan: String,
}

struct Row<'a> {
    step: &'a StepRecord,
    status: String,
    totals: Totals,
    track: Track,
    calls: Vec<Call<'a>>,
    left_out: usize,
    hooks: Vec<&'a HookRecord>,
    /// A failure that none of the calls shows.
    error: Option<&'a Failure>,
    troubled: bool,
}

struct Call<'a> {
    record: &'a CallRecord,
    name: String,
    status: String,
    inputs: Vec<Field>,
    outputs: Vec<Field>,
}

struct Field {
    name: String,
    text: String,
    kept: bool,
}

fn lay_out(run: &RunRecord) -> Page<'_> {
    let axis = Axis::new(run);
    let mut hooks_of_step = vec![Vec::new(); run.steps.len()];
    for hook in &run.cleanups {
        if let Some(hooks) = hooks_of_step.get_mut(hook.outermost_step) {
            hooks.push(hook);
        }
    }
    let rows: Vec<_> = run
        .steps
        .iter()
        .zip(hooks_of_step)
        .map(|(step, hooks)| Row::new(run, step, &axis, hooks))
        .collect();
    let sum = |of: fn(&Totals) -> u64| {
        text::grouped(rows.iter().map(|row| of(&row.totals)).fold(0, u64::saturating_add))
    };
    let cleanups = run.cleanups.iter().filter(|hook| facts::has_run(hook)).count();
    let listing = Listing::new(run);
    let figures = vec![
        ("took", text::micros(axis.length_us)),
        (if listing.is_some() { "call sites" } else { "steps" }, text::grouped(rows.len() as u64)),
        ("calls", text::grouped(run.calls.len() as u64)),
        ("retries", sum(|totals| totals.retries as u64)),
        ("fuel", sum(|totals| totals.fuel)),
        ("cleanups", text::grouped(cleanups as u64)),
    ];
    let (inputs, outputs) = (kept_fields(&run.inputs).collect(), fields(&run.outputs));
    let style = include_str!("../../templates/page.css");
    let graph = Graph::new(&run.steps);
    let plan = shortened(&run.plan, MOST_PLAN_CHARS);
    Page { run, style, figures, inputs, outputs, graph, listing, axis, rows, plan }
}

impl<'a> Row<'a> {
    fn new(
        run: &'a RunRecord,
        step: &'a StepRecord,
        axis: &Axis,
        hooks: Vec<&'a HookRecord>,
    ) -> Self {
        let (calls, left_out) = facts::calls_to_show(run, step, MOST_CALLS);
        let error = step
            .error
            .as_ref()
            .filter(|error| calls.iter().all(|call| call.error.as_ref() != Some(error)));
        let calls: Vec<_> = calls.into_iter().map(|record| Call::new(run, record)).collect();
        let troubled = step.error.is_some()
            || calls.iter().any(|call| call.status != "succeeded")
            || hooks.iter().any(|hook| hook.error.is_some());
        let status = facts::step_status(run, step);
        let totals = facts::totals(run, step);
        let track = axis.track(run, step, &hooks);
        Self { step, status, totals, track, calls, left_out, hooks, error, troubled }
    }
}

impl<'a> Call<'a> {
    fn new(run: &RunRecord, record: &'a CallRecord) -> Self {
        let (name, status) = (facts::call_name(record), facts::call_status(run, record));
        Self {
            record,
            name,
            status,
            inputs: fields(&record.inputs),
            outputs: fields(&record.outputs),
        }
    }

    fn timing(&self) -> String {
        let CallRecord { started_us, ended_us, .. } = self.record;
        let took =
            ended_us.map(|end| format!(" for {}", text::micros(end.saturating_sub(*started_us))));
        format!("at {}{}", text::micros(*started_us), took.unwrap_or_default())
    }

    fn logs(&self) -> String {
        let logs = &self.record.logs;
        let lines = logs.iter().take(MOST_LOGS).map(|log| {
            let level = format!("{:?}", log.level).to_lowercase();
            format!(
                "{:>9}  {level:5}  {}",
                text::micros(log.at_us),
                shortened(&log.message, MOST_CHARS)
            )
        });
        let more = (logs.len() > MOST_LOGS)
            .then(|| format!("… and {}", count(logs.len() - MOST_LOGS, "more line")));
        lines.chain(more).collect::<Vec<_>>().join("\n")
    }
}

fn fields(values: &Values) -> Vec<Field> {
    let lost = values.too_large.iter();
    let lost = lost.map(|lost| Field {
        name: lost.name.to_string(),
        text: plain(&lost.summary).into_owned(),
        kept: false,
    });
    kept_fields(&values.kept).chain(lost).collect()
}

fn kept_fields(values: &Object) -> impl Iterator<Item = Field> {
    values.iter().map(|(name, value)| Field {
        name: name.to_owned(),
        text: shown(value),
        kept: true,
    })
}

fn shown(value: &Value) -> String {
    let text = match value {
        Value::Text(text) if !text.is_empty() => return shortened(text, MOST_CHARS),
        Value::Bytes(bytes) => format!("{}, in base64: {value}", count(bytes.len(), "byte")),
        _ => serde_json::to_string(value).unwrap_or_default(),
    };
    shortened(&text, MOST_CHARS)
}

/// The first `most` characters with their line breaks, and a count of the rest.
fn shortened(text: &str, most: usize) -> String {
    match cut(text, most) {
        (kept, "") => plain(kept).into_owned(),
        (kept, rest) => {
            format!("{}\n… and {}", plain(kept), count(rest.chars().count(), "more character"))
        }
    }
}

/// For the template.
impl Page<'_> {
    fn name(&self, text: impl AsRef<str>) -> String {
        text::one_line(text.as_ref()).into_owned()
    }

    fn prose(&self, text: &str) -> String {
        shortened(text, MOST_CHARS)
    }

    fn value(&self, value: &Value) -> String {
        shown(value)
    }

    fn backtrace(&self, error: &Failure) -> Option<String> {
        planhost::Backtrace::of(error).map(|backtrace| plain(&backtrace.to_string()).into_owned())
    }

    fn details(&self, error: &Failure) -> Option<Value> {
        facts::further_details(error)
    }

    fn words(&self, status: impl ToString) -> String {
        status.to_string().replace('_', " ")
    }

    fn number(&self, number: &u64) -> String {
        text::grouped(*number)
    }

    fn time(&self, micros: &Option<u64>) -> String {
        micros.map(text::micros).unwrap_or_default()
    }

    fn step_index(&self, call: &CallSources) -> usize {
        self.run.steps.iter().position(|step| *step.id == call.step).unwrap_or_default()
    }

    fn started(&self) -> String {
        text::date(self.run.summary.started_at)
    }
}
