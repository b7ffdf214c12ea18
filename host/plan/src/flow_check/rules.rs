//! Holds a linked plan against each rule.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::explain::{Arrival, Explainer, Origin, READ_BACK, Spread};
use super::linked::{Caller, Linked};
use super::patterns::{INPUTS, Named, names_action};
use super::search::Adjacency;
use super::spread::CallPath;
use super::stores::ANY;
use crate::call::Trigger;
use crate::diagnostic::{Code, Log};
use crate::flow::graph::Node;
use crate::flow::handover::{Entrance, Handed, Handover};
use crate::flow::{Flow, FlowRule, Guard, Guards, Hop, Then};
use crate::text::{Clipped, Quoted};
use crate::{Catalog, Runs};

/// Logs what breaks a `deny` rule, and returns what the other rules ask for.
pub(super) fn apply<'a>(
    catalog: &'a Catalog,
    linked: &'a Linked<'a>,
    caller: Caller<'a>,
    log: &mut Log,
) -> Guards {
    let is_nested =
        |call: &usize| matches!(linked.actions[linked.calls[*call].action].runs, Runs::NestedPlan);
    let mut judge = Judge {
        catalog,
        linked,
        caller,
        log,
        explainer: Explainer::new(linked),
        nested_calls: (0..linked.calls.len()).filter(is_nested).collect(),
        reported: HashSet::default(),
        drafts: Drafts::default(),
    };
    for &call in &judge.nested_calls {
        let rules = Arc::clone(catalog.flow_rules());
        let handover = &mut judge.drafts.at(&linked.path(call)).handover;
        let handover =
            handover.get_or_insert(Handover { rules, is_handled: false, flows: Vec::new() });
        handover.is_handled |= linked.calls[call].is_handled;
    }
    let mut adjacency = None;
    for (index, rule) in catalog.flow_rules().iter().enumerate() {
        let sinks: Vec<_> =
            linked.actions.iter().map(|it| Named::of_action(&rule.to, it)).collect();
        if judge.nested_calls.is_empty() && sinks.iter().all(Named::is_empty) {
            continue;
        }
        let sources = judge.sources(index, rule);
        if sources.is_empty() {
            continue;
        }
        let is_trusted = |entry| rule.unless.iter().any(|pattern| names_action(pattern, entry));
        let is_trusted: Vec<bool> = linked.actions.iter().map(is_trusted).collect();
        let gates = linked.gates.iter().filter(|(action, _)| is_trusted[*action]);
        let reach = adjacency
            .get_or_insert_with(|| Adjacency::new(&linked.net))
            .reach(sources.iter().map(|(node, _)| *node), gates.map(|(_, node)| *node));
        let spread = Spread::new(reach, sources);
        judge.sinks((index, rule), &sinks, &spread);
        judge.hand_over(index, &spread);
    }
    judge.log.leave_step();
    judge.drafts.finish()
}

struct Judge<'a, 'l> {
    catalog: &'a Catalog,
    linked: &'a Linked<'a>,
    caller: Caller<'a>,
    log: &'l mut Log,
    explainer: Explainer<'a>,
    nested_calls: Vec<usize>,
    /// A script's site is linked once for each way to it, and reported once for each input.
    reported: HashSet<(CallPath, Option<usize>, Option<String>)>,
    drafts: Drafts,
}

impl<'a> Judge<'a, '_> {
    fn sources(&self, index: usize, rule: &FlowRule) -> Vec<(Node, Origin<'a>)> {
        let (linked, mut sources) = (self.linked, Vec::new());
        let named: Vec<_> =
            linked.actions.iter().map(|it| Named::of_action(&rule.from, it)).collect();
        for (position, call) in linked.calls.iter().enumerate() {
            if !named[call.action].is_empty() {
                linked.add_outputs(position, &named[call.action], &mut sources);
            }
        }
        let mut callable = self.catalog.entries().chain(self.catalog.hidden());
        if !self.nested_calls.is_empty()
            && callable.any(|it| !Named::of_action(&rule.from, it).is_empty())
        {
            for &call in &self.nested_calls {
                let first = sources.len();
                linked.add_outputs(call, &Named::all(), &mut sources);
                sources[first..].iter_mut().for_each(|(_, origin)| *origin = Origin::Nested(call));
            }
        }
        match self.caller {
            Caller::None if rule.from.iter().any(|it| it.starts_with(INPUTS)) => {
                linked.add_inputs(&mut sources)
            }
            Caller::None => {}
            Caller::Unknown => sources.push((linked.entrances.text, Origin::UnknownCaller)),
            Caller::Known(handover) => {
                let handed = handover.flows.iter().zip(&linked.entrances.handed);
                let own = handed.filter(|(handed, _)| handed.rule == index);
                sources.extend(own.map(|(handed, node)| (*node, Origin::Handed(handed))));
            }
        }
        sources
    }

    fn sinks(
        &mut self,
        (index, rule): (usize, &FlowRule),
        sinks: &[Named<'_>],
        spread: &Spread<'a>,
    ) {
        let (linked, is_reached) = (self.linked, |node| spread.reach.has(node));
        for (position, call) in linked.calls.iter().enumerate() {
            if sinks[call.action].is_empty() {
                continue;
            }
            let mut arrivals = linked.arrivals(position, &sinks[call.action], is_reached);
            if arrivals.is_empty() && rule.control {
                arrivals.extend(linked.decision(position, is_reached));
            }
            for arrival in arrivals {
                // One reason to refuse an input is enough, but an approver should see all.
                let reason = (rule.then == Then::Confirm).then_some(index);
                let path = linked.path(position);
                if !self.reported.insert((path.clone(), reason, arrival.input.clone())) {
                    continue;
                }
                let flow = self.explainer.flow(spread, position, &arrival);
                let flow = Flow { rule: Some(rule.clone()), ..flow };
                if rule.then == Then::Deny {
                    self.deny(position, &arrival, &flow, rule);
                }
                // A run that has begun is not refused, so its call must be stopped in another way.
                if rule.then == Then::Confirm || self.log.errors() == 0 {
                    self.drafts.at(&path).confirm.push(flow);
                }
            }
        }
    }

    fn deny(&mut self, position: usize, arrival: &Arrival<'_>, flow: &Flow, rule: &FlowRule) {
        let outermost = self.linked.callers(position).last().unwrap_or(position);
        let call = self.linked.calls[outermost].call;
        let span = match outermost == position {
            true => self.explainer.places(0).span(arrival.place, arrival.argument),
            false => self.explainer.places(0).span(call.place, None),
        };
        let is_undone = |it: usize| self.linked.calls[it].call.hook == Some(Trigger::OnFailure);
        let mut advice = match &flow.input {
            Some(_) if arrival.node == self.linked.entrances.text => {
                "data in a nested plan's text could set any input, so give it under `inputs`".into()
            }
            Some(input) => format!("give {} a value that does not depend on it", Quoted(input)),
            None if self.linked.callers(position).any(is_undone) => {
                "an undo tells whether the run failed, so use `defer` or `finally`".into()
            }
            None => "make the call whatever that data is".to_owned(),
        };
        if flow.hops.iter().any(|hop| hop.what.starts_with(READ_BACK)) {
            advice += ", or read before you write";
        }
        if !rule.unless.is_empty() {
            advice += &format!(", or pass the data through {} first", rule.unless.join(" or "));
        }
        let (rule, hops) = (rule.to_string(), flow.hops.iter().map(Hop::to_string));
        let (rule, advice) = (Clipped(&rule, 400), Clipped(&advice, 400));
        let (summary, hops) = (flow.summary(), hops.collect::<Vec<_>>().join("; "));
        self.log.enter_step(&self.linked.instances[0].program.steps[call.step].id);
        let message = format_args!("{summary}, against the rule [{rule}]; {advice} ({hops})");
        self.log
            .error_unless_started(Code::ForbiddenFlow, span, message)
            .flow(flow)
            .note(|| format!("this breaks the rule [{rule}]; {advice}"));
    }

    /// Notes for each nested plan what of this rule's sources reaches it.
    fn hand_over(&mut self, rule: usize, spread: &Spread<'a>) {
        let linked = self.linked;
        let afterwards = [linked.failure(), linked.entrances.afterwards];
        for &position in &self.nested_calls {
            let call = &linked.calls[position];
            let mut ways_in = vec![(Entrance::When, call.when), (Entrance::Stop, call.stop)];
            for (input, entrance) in [("plan", Entrance::Text), ("inputs", Entrance::Inputs)] {
                let arrivals =
                    linked.arrivals(position, &Named::one(input), |it| spread.reach.has(it));
                ways_in.extend(arrivals.first().map(|arrival| (entrance, arrival.node)));
            }
            for (store, contents) in linked.stores.contents_at(linked.position_of(call.moment)) {
                ways_in.push((Entrance::Store(Arc::clone(store)), contents));
            }
            if call.is_cleanup {
                ways_in.extend(afterwards.map(|node| (Entrance::Store(ANY.into()), node)));
            }
            ways_in.extend(afterwards.map(|node| (Entrance::Afterwards, node)));

            let Some(handover) = &mut self.drafts.at(&linked.path(position)).handover else {
                continue;
            };
            for (entrance, node) in ways_in {
                let is_known = |it: &Handed| it.rule == rule && it.entrance == entrance;
                if !spread.reach.has(node) || handover.flows.iter().any(is_known) {
                    continue;
                }
                let last = self.explainer.at_call(position, entering(&entrance).into());
                let (source, mut hops) = self.explainer.way(spread, node, last);
                for hop in &mut hops {
                    hop.within.get_or_insert_with(|| "the calling plan".into());
                }
                handover.flows.push(Handed { rule, entrance, source, hops });
            }
        }
    }
}

fn entering(entrance: &Entrance) -> &'static str {
    match entrance {
        Entrance::Text => "shapes the text of the nested plan",
        Entrance::Inputs => "is among the inputs of the nested plan",
        Entrance::When | Entrance::Stop => "decides whether the nested plan runs",
        Entrance::Store(_) => "is there for the nested plan to read back",
        Entrance::Afterwards => "may decide how the run ends after the nested plan",
    }
}

/// [`Guards`] that can still be changed.
#[derive(Default)]
struct Drafts(BTreeMap<(usize, bool), Draft>);

#[derive(Default)]
struct Draft {
    confirm: Vec<Flow>,
    task: Drafts,
    handover: Option<Handover>,
}

impl Drafts {
    fn at(&mut self, path: &[(usize, bool)]) -> &mut Draft {
        let outermost = self.0.entry(path[0]).or_default();
        path[1..].iter().fold(outermost, |draft, step| draft.task.0.entry(*step).or_default())
    }

    fn finish(self) -> Guards {
        let is_empty = self.0.is_empty();
        let guards = self.0.into_iter().map(|(step, Draft { confirm, task, handover })| {
            (step, Arc::new(Guard { confirm, task: task.finish(), handover }))
        });
        Guards((!is_empty).then(|| Arc::new(guards.collect())))
    }
}
