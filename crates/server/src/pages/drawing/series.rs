//! What each chart shows.

use assay_model::history::DayNumber;
use assay_model::text;
use assay_scoring::forecast::Trial;
use assay_service::views::{AgentHistory, Backtest, BoardDay, Forecast};
use jiff::Timestamp;

use super::chart::Style::{Dashed, Edge, Faint, Strong};
use super::chart::{Chart, Sample, Series, Style};
use crate::pages::format;

pub fn latency(history: &AgentHistory) -> Chart {
    let days = history
        .days
        .iter()
        .map(|day| (day.start, [day.p95_latency_ms, day.p50_latency_ms].map(|ms| ms.map(f64::from)).into()));
    Chart {
        title: "Latency of the timed call, by day".to_owned(),
        series: named([("P95", Strong), ("Median", Faint)]),
        samples: daily(days.collect()),
        show: |ms| if ms == 0.0 { "0".to_owned() } else { text::latency(ms) },
        least_span: 20.0,
        from_zero: true,
    }
}

/// Over a month, or as far back as there is a score. `None` before there are two.
pub fn score(days: &[BoardDay], most: f64) -> Option<Chart> {
    let [first, .., last] = days else { return None };
    let [first, last] = [first, last].map(|day| DayNumber::of(day.start));
    let on = |start: Timestamp| (start, vec![days.iter().find(|day| day.start == start).map(|day| day.score)]);
    Some(Chart {
        title: format!("Score by day, in points of {most}"),
        series: named([("Score", Strong)]),
        samples: daily((first.min(last.window_start()).0..=last.0).map(|day| on(DayNumber(day).start())).collect()),
        show: |score| text::trimmed(score, 3),
        least_span: most / 10.0,
        from_zero: false,
    })
}

pub fn forecast(forecast: &Forecast) -> Chart {
    let first = forecast.history.first().map_or(0, |point| point.hours).min(-24).div_euclid(24) * 24;
    let sample = |hours: i64| {
        let past = forecast.history.iter().find(|point| point.hours == hours).map(|point| point.score);
        let ahead =
            forecast.forecast.iter().find(|it| i64::from(it.hours) == hours).map(|it| [it.score, it.low, it.high]);
        let ahead = ahead.or((hours == 0).then_some([forecast.score; 3]));
        let label = match hours {
            0 => "Now".to_owned(),
            _ => format!("{hours:+} h"),
        };
        let tick = (hours % 24 == 0).then(|| if hours == 0 { label.clone() } else { format!("{:+}d", hours / 24) });
        Sample { label, tick, values: [past].into_iter().chain([0, 1, 2].map(|at| ahead.map(|it| it[at]))).collect() }
    };
    Chart {
        title: "Score by the hour, and its forecast".to_owned(),
        series: named([("Score", Strong), ("Forecast", Dashed), ("Low", Edge), ("High", Edge)]),
        samples: (first..=forecast.forecast.len() as i64).map(sample).collect(),
        show: |score| text::trimmed(score, 3),
        least_span: 0.1,
        from_zero: false,
    }
}

/// How often the band held, and how far off the forecast was, by how far ahead it looked.
pub fn backtest(backtest: &Backtest) -> [Chart; 2] {
    let samples = |values: &dyn Fn(&Trial) -> [Option<f64>; 2]| {
        let sample = |trial: &Trial| Sample {
            label: format!("{} h ahead, {}", trial.hours, text::count(trial.forecasts as u64, "forecast")),
            tick: Some(format!("{} h", trial.hours)),
            values: values(trial).into(),
        };
        backtest.horizons.iter().map(sample).collect()
    };
    let coverage = Chart {
        title: "Outcomes that fell within the band".to_owned(),
        series: named([("Measured", Strong), ("Aimed for", Dashed)]),
        samples: samples(&|trial| [trial.coverage, trial.coverage.map(|_| backtest.level)]),
        show: text::percent,
        least_span: 0.2,
        from_zero: false,
    };
    let error = Chart {
        title: "Mean error, in points".to_owned(),
        series: named([("Forecast", Strong), ("Guessing no change", Faint)]),
        samples: samples(&|trial| [trial.mean_absolute_error, trial.no_change_error]),
        show: |error| text::trimmed(error, 4),
        least_span: 0.004,
        from_zero: true,
    };
    [coverage, error]
}

fn named<const N: usize>(series: [(&'static str, Style); N]) -> Vec<Series> {
    series.map(|(name, style)| Series { name, style }).into()
}

/// With four or five ticks, counted back from the last day.
fn daily(days: Vec<(Timestamp, Vec<Option<f64>>)>) -> Vec<Sample> {
    let (count, every) = (days.len(), (days.len() / 4).max(1));
    let sample = |(position, (start, values)): (usize, (Timestamp, _))| Sample {
        label: format::day(start),
        tick: ((count - 1 - position) % every == 0).then(|| format::day(start)),
        values,
    };
    days.into_iter().enumerate().map(sample).collect()
}
