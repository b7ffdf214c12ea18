//! Places calls on the run's time axis, in percent of its length.

use planhost::journal::{HookRecord, HookStatus, RunRecord, StepRecord};

use crate::{facts, text};

/// Calls of one step that overlap are stacked, in at most this many lanes.
const MOST_LANES: usize = 8;
/// Neighbours closer than this part of the axis become one bar, which bounds the size of a track.
const RESOLUTION: u64 = 1000;

pub struct Axis {
    pub length_us: u64,
    pub ticks: Vec<String>,
    /// Where another process took the run over.
    pub takeovers: Vec<f64>,
}

pub struct Track {
    pub lanes: usize,
    pub bars: Vec<Bar>,
    /// Where hooks ended, and how.
    pub hooks: Vec<(f64, HookStatus)>,
}

pub struct Bar {
    pub left: f64,
    pub width: f64,
    pub lane: usize,
    pub status: String,
}

impl Axis {
    pub fn new(run: &RunRecord) -> Self {
        let calls = run.calls.iter().map(|call| call.ended_us.unwrap_or(call.started_us));
        let times = calls
            .chain(run.cleanups.iter().filter_map(|hook| hook.ended_us))
            .chain(run.summary.duration_us);
        let length_us = times.max().unwrap_or(0).max(1);
        let ticks = (0..=4).map(|quarter| {
            if quarter == 0 { "0".into() } else { text::micros(length_us / 4 * quarter) }
        });
        let mut axis = Self { length_us, ticks: ticks.collect(), takeovers: Vec::new() };
        axis.takeovers = run.revived_us.iter().map(|&at| axis.percent(at)).collect();
        axis
    }

    pub fn track(&self, run: &RunRecord, step: &StepRecord, hooks: &[&HookRecord]) -> Track {
        let grain = self.length_us / RESOLUTION;
        // For each lane, its spans: start, end and status.
        let mut lanes: Vec<Vec<(u64, u64, String)>> = Vec::new();
        for call in facts::calls(run, step) {
            let died = || {
                run.revived_us
                    .iter()
                    .copied()
                    .find(|&at| at >= call.started_us)
                    .unwrap_or(self.length_us)
            };
            let (start, end, status) = (
                call.started_us,
                call.ended_us.unwrap_or_else(died),
                facts::call_status(run, call),
            );
            let free =
                lanes.iter().position(|spans| spans.last().is_none_or(|last| last.1 <= start));
            let lane = free.unwrap_or(lanes.len().min(MOST_LANES - 1));
            lanes.resize(lanes.len().max(lane + 1), Vec::new());
            let mut recent = lanes[lane].iter_mut().rev().take(2);
            match recent.find(|span| span.2 == status && start <= span.1.saturating_add(grain)) {
                Some(span) => span.1 = span.1.max(end),
                None => lanes[lane].push((start, end, status)),
            }
        }
        let bars = lanes.iter().enumerate().flat_map(|(lane, spans)| {
            spans.iter().map(move |(start, end, status)| {
                let (left, width) =
                    (self.percent(*start), self.percent(end.saturating_sub(*start)));
                Bar { left, width, lane, status: status.clone() }
            })
        });
        let hooks = hooks
            .iter()
            .filter(|hook| facts::has_run(hook))
            .filter_map(|hook| Some((self.percent(hook.ended_us?), hook.status)))
            .take(100)
            .collect();
        Track { lanes: lanes.len().max(1), bars: bars.collect(), hooks }
    }

    fn percent(&self, micros: u64) -> f64 {
        (micros as f64 / self.length_us as f64 * 10_000.0).round() / 100.0
    }
}
