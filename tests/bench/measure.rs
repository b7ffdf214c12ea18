//! Taking turns, and printing what came of it.

use std::time::Instant;

/// One measurement for each round.
#[derive(Clone, Default)]
pub struct Samples(pub Vec<f64>);

pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

pub type Contestant<'a> = &'a mut dyn FnMut() -> f64;

/// Runs each contestant once to warm up, and then once in each round.
pub fn interleave<const N: usize>(
    rounds: usize,
    mut contestants: [Contestant<'_>; N],
) -> [Samples; N] {
    let mut samples = [(); N].map(|()| Samples::default());
    for round in 0..=rounds {
        for (contestant, samples) in contestants.iter_mut().zip(&mut samples) {
            samples.0.extend(Some(contestant()).filter(|_| round > 0));
        }
    }
    samples
}

/// In microseconds, divided by `count`.
pub fn time_each<T>(count: usize, work: impl FnOnce() -> T) -> f64 {
    let began = Instant::now();
    let result = work();
    let elapsed = began.elapsed();
    drop(result);
    elapsed.as_secs_f64() * 1e6 / count as f64
}

impl Samples {
    pub fn over(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a / b).collect())
    }

    pub fn millis(&self) -> Self {
        Self(self.0.iter().map(|micros| micros / 1000.0).collect())
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * share).round() as usize]
    }

    pub fn show(&self, work: &str, unit: &str, target: Target) {
        let median = self.quantile(0.5);
        let spread = match self.0.len() {
            1 => String::new(),
            _ => format!(" ({} to {})", rounded(self.quantile(0.0)), rounded(self.quantile(1.0))),
        };
        let verdict = |met| if met { "met" } else { "**missed**" };
        let target = match target {
            Target::AtMost(most) => format!("≤ {most}{unit}: {}", verdict(median <= most)),
            Target::AtLeast(least) => format!("≥ {least}{unit}: {}", verdict(median >= least)),
            Target::None => String::new(),
        };
        println!("| {work} | {}{unit}{spread} | {target} |", rounded(median));
    }

    pub fn show_micros(&self, work: &str) {
        self.show(work, " µs", Target::None);
    }
}

pub fn show_one(work: &str, value: f64, unit: &str, target: Target) {
    Samples(vec![value]).show(work, unit, target);
}

pub fn show_absent(work: &str, variable: &str) {
    println!("| {work} | not measured: {variable} is not set | |");
}

/// Three significant digits, or all that stand before the point.
fn rounded(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().position(|floor| value.abs() >= *floor).unwrap_or(2);
    format!("{value:.decimals$}")
}
