//! `planhost run --dry-run`: the order of the steps, what overlaps, and what would be written.

mod sketch;

use std::collections::BTreeSet;
use std::io;

use planhost::{ActionList, Diagnostic, Effect, Host, Object, PluginInfo, Report, Trigger};
use planhost_plan::ir::{Arg, Step};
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
    #[serde(flatten)]
    call: CallForecast<'a>,
    #[serde(flatten)]
    place: Place,
    marks: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    undo: Option<CallForecast<'a>>,
}

#[derive(Serialize)]
struct CallForecast<'a> {
    action: &'a str,
    effect: Effect,
    args: Object,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Place {
    /// From 1. Steps of one stage may overlap.
    Stage(usize),
    /// Of a script, whose order only its run can tell.
    Line(u32),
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
            render::report(&Report::rejected(failure), None, shared)?;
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
        forecast.print(list)?;
    }
    Ok(Exit::Success)
}

fn steps<'a>(list: &'a ActionList, sketcher: &Sketcher) -> Vec<StepForecast<'a>> {
    let program = list.program();
    let stages = planhost::stages(list);
    let call = |action: usize, args: &[Arg]| {
        let def = &program.actions[action];
        let sketch = |arg: &Arg| (def.inputs[arg.port].name.clone(), sketcher.sketch(&arg.value));
        CallForecast {
            action: &def.name,
            effect: def.effect,
            args: args.iter().map(sketch).collect(),
        }
    };
    let forecast = |(index, (step, stage)): (usize, (&'a Step, usize))| {
        let site = program.script.as_ref().and_then(|script| script.sites.get(index));
        let hook = site.and_then(|site| site.hook);
        let guards = [program.guards.call(index), program.guards.undo(index)];
        let marks = [
            (index >= program.first_finally, "finally"),
            (!step.when.is_empty(), "when"),
            (step.for_each.is_some(), "for_each"),
            (step.background, "async"),
            (hook == Some(Trigger::Always), "defer"),
            (hook == Some(Trigger::OnFailure), "undo"),
            (guards.into_iter().flatten().any(|guard| !guard.all_flows().is_empty()), "confirm"),
        ];
        StepForecast {
            id: &step.id,
            call: call(step.action, &step.args),
            place: site.map_or(Place::Stage(stage + 1), |site| Place::Line(site.line)),
            marks: marks
                .into_iter()
                .filter_map(|(applies, mark)| applies.then_some(mark))
                .collect(),
            undo: step.undo.as_ref().map(|undo| call(undo.action, &undo.args)),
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
    fn print(&self, list: &ActionList) -> io::Result<()> {
        let mut steps: Vec<&StepForecast> = self.steps.iter().collect();
        steps.sort_by_key(|step| step.place);
        let width = steps.iter().map(|step| step.id.chars().count()).max().unwrap_or(0).min(30);
        let mut lines = Vec::new();
        let text: Vec<&str> = list.source().text().lines().collect();
        for group in steps.chunk_by(|a, b| a.place == b.place) {
            lines.push(heading(group[0].place, group.len(), &text));
            lines.extend(group.iter().map(|step| step.describe(width)));
        }
        for Writable { plugin, kind, target } in &self.writable {
            let verb = if *kind == "http" { "send to" } else { "write to" };
            lines.push(format!("{} may {verb} {}", one_line(plugin), one_line(target)));
        }
        let writes = steps.iter().filter(|step| step.can_write()).count();
        let (noun, caveat) = match list.program().script {
            Some(_) => (
                "call site",
                " Each may be reached any number of times, and only literal inputs are shown.",
            ),
            None => ("step", ""),
        };
        lines.push(format!(
            "Nothing ran. Of {}, {writes} can write.{caveat}",
            count(steps.len(), noun)
        ));
        print(lines.join("\n"))
    }
}

/// What stands above the `steps` that share a place. `text` has the plan's lines.
fn heading(place: Place, steps: usize, text: &[&str]) -> String {
    match place {
        Place::Stage(stage) => {
            let overlap =
                if steps > 1 { format!(": {steps} steps may overlap") } else { String::new() };
            format!("{}{overlap}", paint(BOLD, format!("Stage {stage}")))
        }
        Place::Line(line) => {
            let code = text.get((line as usize).saturating_sub(1)).map_or("", |code| code.trim());
            format!("{}: {}", paint(BOLD, format!("Line {line}")), render::clip(code, 200))
        }
    }
}

impl StepForecast<'_> {
    fn can_write(&self) -> bool {
        self.undo.iter().chain([&self.call]).any(|call| call.effect == Effect::Write)
    }

    fn describe(&self, width: usize) -> String {
        let mut text =
            format!("  {:width$}  {}", one_line(self.id), self.call.describe(&self.marks));
        if let Some(undo) = &self.undo {
            text += &format!("\n  {:width$}  {}", "", undo.describe(&["undo"]));
        }
        text
    }
}

impl CallForecast<'_> {
    /// Only a `write` shows its arguments, which say where it would write.
    fn describe(&self, marks: &[&str]) -> String {
        let writes = self.effect == Effect::Write;
        let effect = paint(if writes { WARN } else { DIM }, self.effect);
        let mut text = format!("{effect:5}  {}", one_line(self.action));
        if !marks.is_empty() {
            text += &format!(" ({})", marks.join(", "));
        }
        for (name, value) in self.args.iter().filter(|_| writes) {
            text += &format!("\n      {}: {}", one_line(name), render::preview(value, 200));
        }
        text
    }
}
