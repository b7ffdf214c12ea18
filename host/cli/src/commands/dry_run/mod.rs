//! `planhost run --dry-run`: the order of the steps, what overlaps, and what would be written.

mod sketch;

use std::collections::BTreeSet;
use std::io;

use planhost::{ActionList, Diagnostic, Effect, Host, Object, PluginInfo, Report};
use planhost_plan::ir::Step;
use serde::Serialize;

use self::sketch::Sketcher;
use crate::exit::Exit;
use crate::input::values;
use crate::options::Shared;
use crate::render::{self, BOLD, DIM, WARN, count, one_line, paint, print};

#[derive(Serialize)]
struct Forecast<'a> {
    status: &'a str,
    diagnostics: &'a [Diagnostic],
    steps: Vec<StepForecast<'a>>,
    /// What the plugins of the `write` steps are granted to change.
    writable: Vec<Writable<'a>>,
}

#[derive(Serialize)]
struct StepForecast<'a> {
    id: &'a str,
    action: &'a str,
    effect: Effect,
    /// From 1. Steps of one stage may overlap.
    stage: usize,
    marks: Vec<&'a str>,
    args: Object,
}

#[derive(Serialize)]
struct Writable<'a> {
    plugin: &'a str,
    kind: &'a str,
    target: &'a str,
}

/// Shows what running `list` with these `NAME=VALUE` inputs would do.
pub fn show(
    host: &Host,
    list: &ActionList,
    inputs: &[String],
    shared: &Shared,
) -> anyhow::Result<Exit> {
    let inputs = match list.bind_inputs(&values::read(inputs, list.inputs())?) {
        Ok(inputs) => inputs,
        Err(failure) => {
            render::report(&Report::rejected(failure), shared)?;
            return Ok(Exit::Rejected);
        }
    };
    let plugins = host.plugins();
    let steps = steps(list, &Sketcher { program: list.program(), inputs: &inputs });
    let forecast = Forecast {
        status: "ok",
        diagnostics: list.warnings(),
        writable: writable(list, &plugins),
        steps,
    };
    if shared.json {
        render::json(&forecast)?;
    } else {
        render::diagnostics(list.warnings(), list.source());
        forecast.print()?;
    }
    Ok(Exit::Success)
}

fn steps<'a>(list: &'a ActionList, sketcher: &Sketcher) -> Vec<StepForecast<'a>> {
    let program = list.program();
    let stages = planhost::stages(list);
    let forecast = |(index, (step, stage)): (usize, (&'a Step, usize))| {
        let action = &program.actions[step.action];
        let marks = [
            (index >= program.first_finally, "finally"),
            (!step.when.is_empty(), "when"),
            (step.for_each.is_some(), "for_each"),
            (step.background, "async"),
        ];
        StepForecast {
            id: &step.id,
            action: &action.name,
            effect: action.effect,
            stage: stage + 1,
            marks: marks
                .into_iter()
                .filter_map(|(applies, mark)| applies.then_some(mark))
                .collect(),
            args: step
                .args
                .iter()
                .map(|arg| (action.inputs[arg.port].name.clone(), sketcher.sketch(&arg.value)))
                .collect(),
        }
    };
    program.steps.iter().zip(stages).enumerate().map(forecast).collect()
}

fn writable<'a>(list: &ActionList, plugins: &'a [PluginInfo]) -> Vec<Writable<'a>> {
    let writers: BTreeSet<&str> =
        list.actions().filter(|def| def.effect == Effect::Write).map(|def| &*def.name).collect();
    let mut found = Vec::new();
    for plugin in plugins
        .iter()
        .filter(|plugin| plugin.actions.iter().any(|action| writers.contains(action.as_str())))
    {
        for asked in plugin
            .capabilities
            .iter()
            .filter(|asked| matches!(asked.kind.as_str(), "write-dir" | "http"))
        {
            found.extend(asked.granted.iter().map(|target| Writable {
                plugin: &plugin.name,
                kind: &asked.kind,
                target,
            }));
        }
    }
    found
}

impl Forecast<'_> {
    fn print(&self) -> io::Result<()> {
        let mut steps: Vec<&StepForecast> = self.steps.iter().collect();
        steps.sort_by_key(|step| step.stage);
        let width = steps.iter().map(|step| step.id.chars().count()).max().unwrap_or(0).min(30);
        let mut lines = Vec::new();
        for stage in steps.chunk_by(|a, b| a.stage == b.stage) {
            let overlap = if stage.len() > 1 {
                format!(": {} steps may overlap", stage.len())
            } else {
                String::new()
            };
            lines.push(format!("{}{overlap}", paint(BOLD, format!("Stage {}", stage[0].stage))));
            lines.extend(stage.iter().map(|step| step.describe(width)));
        }
        for Writable { plugin, kind, target } in &self.writable {
            let verb = if *kind == "http" { "send to" } else { "write to" };
            lines.push(format!("{} may {verb} {}", one_line(plugin), one_line(target)));
        }
        let writes = steps.iter().filter(|step| step.effect == Effect::Write).count();
        lines.push(format!("Nothing ran. Of {}, {writes} can write.", count(steps.len(), "step")));
        print(lines.join("\n"))
    }
}

impl StepForecast<'_> {
    /// Only a `write` step shows its arguments, which say where it would write.
    fn describe(&self, width: usize) -> String {
        let writes = self.effect == Effect::Write;
        let effect = paint(if writes { WARN } else { DIM }, self.effect);
        let mut text =
            format!("  {:width$}  {effect:5}  {}", one_line(self.id), one_line(self.action));
        if !self.marks.is_empty() {
            text += &format!(" ({})", self.marks.join(", "));
        }
        for (name, value) in self.args.iter().filter(|_| writes) {
            text += &format!("\n      {}: {}", one_line(name), render::preview(value, 200));
        }
        text
    }
}
