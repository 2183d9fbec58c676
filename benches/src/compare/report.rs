//! Judges the measurements against their targets.

use crate::{measure::Measured, suite::Target};

const MEGABYTE: f64 = 1e6;

pub struct Report {
    pub markdown: String,
    pub missed: usize,
}

#[derive(Default)]
struct Verdict {
    ratio: String,
    target: String,
    met: Option<bool>,
}

/// One row for each target; a contender's figures stand in its first.
pub fn table(results: &[Measured]) -> Report {
    let mut markdown = String::from(
        "| Contender | Seconds | Memory, MB | Ratio | Target | Result |\n|---|--:|--:|---|---|---|\n",
    );
    let mut missed = 0;
    for result in results {
        let Measured { contender, seconds, memory, .. } = *result;
        let mut verdicts: Vec<_> =
            contender.targets.iter().map(|&target| judge(target, result, results)).collect();
        verdicts.resize_with(verdicts.len().max(1), Verdict::default);
        let mut figures =
            format!("{} | {seconds:.3} | {:.0}", contender.name, memory as f64 / MEGABYTE);
        for Verdict { ratio, target, met } in verdicts {
            let word = met.map_or("", |met| if met { "met" } else { "**missed**" });
            markdown += &format!("| {figures} | {ratio} | {target} | {word} |\n");
            missed += usize::from(met == Some(false));
            figures = "| |".into();
        }
    }
    Report { markdown, missed }
}

fn judge(target: Target, result: &Measured, all: &[Measured]) -> Verdict {
    let other = |name: &str| {
        let other = all.iter().find(|other| other.contender.name == name);
        other.expect("a target names a contender of its suite")
    };
    let speed = |name: &str| other(name).seconds / result.seconds;
    let as_fast = |name| format!("{:.2}x as fast as {name}", speed(name));
    let (ratio, target, met) = match target {
        Target::Beside(name) => return Verdict { ratio: as_fast(name), ..Verdict::default() },
        Target::Speed(least, name) => (as_fast(name), format!("≥ {least}x"), speed(name) >= least),
        Target::Time(most, name) => {
            let times = speed(name).recip();
            (format!("{times:.2}x the time of {name}"), format!("≤ {most}x"), times <= most)
        }
        Target::Seconds(most) => (String::new(), format!("≤ {most} s"), result.seconds <= most),
        Target::NoLarger(name) => {
            let times = result.written as f64 / other(name).written as f64;
            (format!("{times:.2}x the file size of {name}"), "≤ 1x".into(), times <= 1.0)
        }
        Target::MemoryBeside(most, name) => {
            let times = result.memory as f64 / other(name).memory as f64;
            (format!("{times:.2}x the memory of {name}"), format!("≤ {most}x"), times <= most)
        }
        Target::Memory { megabytes, bytes_per_block } => {
            let most = megabytes as f64 * MEGABYTE + (bytes_per_block * result.blocks) as f64;
            (String::new(), format!("≤ {:.0} MB", most / MEGABYTE), result.memory as f64 <= most)
        }
    };
    Verdict { ratio, target, met: Some(met) }
}
