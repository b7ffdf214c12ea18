//! `planhost show --html`: one page without scripts or outside resources. The template escapes every value.

mod graph;
mod timeline;

use askama::Template;
use planhost::journal::{CallRecord, HookRecord, RunRecord, StepRecord, Values};
use planhost::{Failure, Object, Value};

use super::facts::{self, Totals};
use crate::render::{count, plain};
use graph::Graph;
use timeline::{Axis, Track};

/// For each step, so that a loop over a million elements still makes a page that opens.
const MOST_CALLS: usize = 50;
/// For each call.
const MOST_LOGS: usize = 200;
/// For each value.
const MOST_CHARS: usize = 4000;
const MOST_PLAN_CHARS: usize = 500_000;

#[derive(Template)]
#[template(path = "page.html", config = "src/journal/page/askama.toml", whitespace = "minimize")]
struct Page<'a> {
    run: &'a RunRecord,
    style: &'static str,
    /// A label and a figure each.
    figures: Vec<(&'static str, String)>,
    inputs: Vec<Field>,
    outputs: Vec<Field>,
    graph: Graph,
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

pub fn render(run: &RunRecord) -> askama::Result<String> {
    let axis = Axis::new(run);
    let mut hooks_of_call = vec![Vec::new(); run.calls.len()];
    for hook in &run.cleanups {
        hooks_of_call.get_mut(hook.call).into_iter().for_each(|hooks| hooks.push(hook));
    }
    let rows: Vec<_> =
        run.steps.iter().map(|step| Row::new(run, step, &axis, &hooks_of_call)).collect();
    let sum = |of: fn(&Totals) -> u64| {
        facts::grouped(rows.iter().map(|row| of(&row.totals)).fold(0, u64::saturating_add))
    };
    let cleanups = run.cleanups.iter().filter(|hook| facts::has_run(hook)).count();
    let figures = vec![
        ("took", facts::time(axis.length_us)),
        ("steps", facts::grouped(rows.len() as u64)),
        ("calls", facts::grouped(run.calls.len() as u64)),
        ("retries", sum(|totals| totals.retries as u64)),
        ("fuel", sum(|totals| totals.fuel)),
        ("cleanups", facts::grouped(cleanups as u64)),
    ];
    let (inputs, outputs) = (kept_fields(&run.inputs).collect(), fields(&run.outputs));
    let (style, graph, plan) =
        (include_str!("page.css"), Graph::new(&run.steps), shortened(&run.plan, MOST_PLAN_CHARS));
    Page { run, style, figures, inputs, outputs, graph, axis, rows, plan }.render()
}

impl<'a> Row<'a> {
    fn new(
        run: &'a RunRecord,
        step: &'a StepRecord,
        axis: &Axis,
        hooks_of_call: &[Vec<&'a HookRecord>],
    ) -> Self {
        let (calls, left_out) = facts::telling_calls(run, step, MOST_CALLS);
        let error = step
            .error
            .as_ref()
            .filter(|error| calls.iter().all(|call| call.error.as_ref() != Some(error)));
        let calls: Vec<_> = calls.into_iter().map(|record| Call::new(run, record)).collect();
        let hooks: Vec<_> = step
            .calls
            .iter()
            .filter_map(|&call| hooks_of_call.get(call))
            .flatten()
            .copied()
            .collect();
        let troubled = step.error.is_some()
            || calls.iter().any(|call| call.status != "succeeded")
            || hooks.iter().any(|hook| hook.error.is_some());
        let (status, totals, track) = (
            facts::step_status(run, step),
            facts::totals(run, step),
            axis.track(run, step, &hooks),
        );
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
            ended_us.map(|end| format!(" for {}", facts::time(end.saturating_sub(*started_us))));
        format!("at {}{}", facts::time(*started_us), took.unwrap_or_default())
    }

    fn logs(&self) -> String {
        let logs = &self.record.logs;
        let lines = logs.iter().take(MOST_LOGS).map(|log| {
            let level = format!("{:?}", log.level).to_lowercase();
            format!(
                "{:>9}  {level:5}  {}",
                facts::time(log.at_us),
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

/// With control characters spelled out, since a page would hide them or be reordered by them.
fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!(
            "{}\n… and {}",
            plain(&text[..end]),
            count(text[end..].chars().count(), "more character")
        ),
        None => plain(text).into_owned(),
    }
}

/// For the template.
impl Page<'_> {
    fn name(&self, text: impl AsRef<str>) -> String {
        crate::render::one_line(text.as_ref()).into_owned()
    }

    fn prose(&self, text: &str) -> String {
        shortened(text, MOST_CHARS)
    }

    fn value(&self, value: &Value) -> String {
        shown(value)
    }

    fn words(&self, status: impl ToString) -> String {
        status.to_string().replace('_', " ")
    }

    fn number(&self, number: &u64) -> String {
        facts::grouped(*number)
    }

    fn time(&self, micros: &Option<u64>) -> String {
        micros.map(facts::time).unwrap_or_default()
    }

    fn started(&self) -> String {
        facts::date(self.run.summary.started_at)
    }
}
