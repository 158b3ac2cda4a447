//! Lines over evenly spaced samples, in percent of their plot.

/// A chart with axes, values on hovering, and the same values as a table.
pub struct Chart {
    pub title: String,
    pub series: Vec<Series>,
    pub samples: Vec<Sample>,
    /// Writes a value with its unit.
    pub show: fn(f64) -> String,
    /// The value axis spans at least this, so that noise is flat.
    pub least_span: f64,
    pub from_zero: bool,
}

pub struct Series {
    pub name: &'static str,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Style {
    Strong,
    Faint,
    Dashed,
    /// One of the two edges of a band.
    Edge,
}

pub struct Sample {
    pub label: String,
    pub tick: Option<String>,
    /// One for each series.
    pub values: Vec<Option<f64>>,
}

/// A tick of an axis, or a column that shows values on hovering.
pub struct Mark {
    pub at: f64,
    pub label: String,
}

#[derive(Clone, Copy)]
struct Axis {
    low: f64,
    high: f64,
}

impl Chart {
    pub fn is_empty(&self) -> bool {
        self.measured().next().is_none()
    }

    pub fn measured(&self) -> impl Iterator<Item = &Sample> {
        self.samples.iter().filter(|sample| sample.values.iter().any(Option::is_some))
    }

    pub fn lines(&self) -> Vec<(&Series, String)> {
        self.paths(|_| true)
    }

    /// Values with no neighbour, such as a first day's, which a line's width would hardly show.
    pub fn dots(&self) -> Vec<(&Series, String)> {
        self.paths(|length| length == 1)
    }

    fn paths(&self, is_drawn: fn(usize) -> bool) -> Vec<(&Series, String)> {
        let (axis, _) = self.axis();
        let drawn = self.series.iter().enumerate().filter(|(_, series)| series.style != Style::Edge);
        drawn.map(|(at, series)| (series, path(&self.values(at), axis, is_drawn))).collect()
    }

    /// The outline between the two edges, if there are any.
    pub fn band(&self) -> Option<String> {
        let (axis, _) = self.axis();
        let mut edges = (0..self.series.len()).filter(|at| self.series[*at].style == Style::Edge);
        let [low, high] = [edges.next()?, edges.next()?].map(|at| points(&self.values(at), axis));
        Some(low.into_iter().chain(high.into_iter().rev()).flatten().collect::<Vec<_>>().join(" "))
    }

    pub fn value_ticks(&self) -> Vec<Mark> {
        let (axis, step) = self.axis();
        let values =
            (0..=((axis.high - axis.low) / step).round() as u32).map(|count| axis.low + f64::from(count) * step);
        values.map(|value| Mark { at: axis.y(value), label: (self.show)(value) }).collect()
    }

    pub fn time_ticks(&self) -> Vec<Mark> {
        self.marks(|sample| sample.tick.clone())
    }

    pub fn columns(&self) -> Vec<Mark> {
        self.marks(|sample| {
            let named =
                |(series, value): (&Series, &Option<f64>)| Some(format!("{} {}", series.name, (self.show)((*value)?)));
            let values: Vec<String> = self.series.iter().zip(&sample.values).filter_map(named).collect();
            Some(format!(
                "{}: {}",
                sample.label,
                if values.is_empty() { "unmeasured".to_owned() } else { values.join(", ") }
            ))
        })
    }

    pub fn pitch(&self) -> f64 {
        pitch(self.samples.len())
    }

    pub fn cell(&self, value: &Option<f64>) -> Option<String> {
        value.map(self.show)
    }

    fn marks(&self, label: impl Fn(&Sample) -> Option<String>) -> Vec<Mark> {
        let mark = |(position, sample)| Some(Mark { at: position as f64 * self.pitch(), label: label(sample)? });
        self.samples.iter().enumerate().filter_map(mark).collect()
    }

    fn values(&self, series: usize) -> Vec<Option<f64>> {
        self.samples.iter().map(|sample| sample.values[series]).collect()
    }

    /// It ends on round numbers, with at most five steps between them.
    fn axis(&self) -> (Axis, f64) {
        let values = self.samples.iter().flat_map(|sample| sample.values.iter().flatten().copied());
        let Axis { low, high } = Axis::over(values.chain(self.from_zero.then_some(0.0)));
        let low = low.min(high - self.least_span).max(0.0);
        let high = high.max(low + self.least_span);
        let unit = 10_f64.powf(((high - low) / 4.0).log10().floor());
        let step = [1.0, 2.0, 5.0].map(|times| times * unit).into_iter().find(|step| (high - low) / step <= 4.0);
        let step = step.unwrap_or(10.0 * unit);
        (Axis { low: (low / step + 1e-9).floor() * step, high: (high / step - 1e-9).ceil() * step }, step)
    }
}

/// A line with no axes. At least a tenth of `most` fills its height. `None` with fewer than two values.
pub fn sparkline(values: &[Option<f64>], most: f64) -> Option<String> {
    values.iter().flatten().nth(1)?;
    let Axis { low, high } = Axis::over(values.iter().flatten().copied());
    let margin = (most / 10.0 - (high - low)).max(0.0) / 2.0;
    Some(path(values, Axis { low: low - margin, high: high + margin }, |_| true))
}

impl Axis {
    fn over(values: impl Iterator<Item = f64>) -> Self {
        values.fold(Self { low: f64::MAX, high: 0.0 }, |axis, value| Self {
            low: axis.low.min(value),
            high: axis.high.max(value),
        })
    }

    fn y(self, value: f64) -> f64 {
        100.0 * (self.high - value) / (self.high - self.low)
    }
}

fn pitch(samples: usize) -> f64 {
    100.0 / samples.saturating_sub(1).max(1) as f64
}

fn points(values: &[Option<f64>], axis: Axis) -> Vec<Option<String>> {
    let point = |(position, value): (usize, &Option<f64>)| {
        Some(format!("{:.1},{:.1}", position as f64 * pitch(values.len()), axis.y((*value)?)))
    };
    values.iter().enumerate().map(point).collect()
}

/// Broken into runs wherever a value is missing; `is_drawn` chooses them by length. A run of one is drawn as a dot.
fn path(values: &[Option<f64>], axis: Axis, is_drawn: fn(usize) -> bool) -> String {
    let points = points(values, axis);
    let runs = points.split(Option::is_none).filter(|run| !run.is_empty() && is_drawn(run.len()));
    runs.map(|run| format!("M{}h0", run.iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" "))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(values: &[Option<f64>], least_span: f64) -> Chart {
        let samples =
            values.iter().map(|value| Sample { label: "day".into(), tick: None, values: vec![*value] }).collect();
        let series = vec![Series { name: "Score", style: Style::Strong }];
        Chart {
            title: String::new(),
            series,
            samples,
            show: |value| format!("{value:.0}"),
            least_span,
            from_zero: false,
        }
    }

    #[test]
    fn an_axis_has_round_ticks_even_for_a_flat_line() {
        let ticks =
            |values| Vec::from_iter(chart(values, 10.0).value_ticks().into_iter().map(|mark| mark.label)).join(" ");
        assert_eq!(ticks(&[Some(37.0), Some(94.0)]), "20 40 60 80 100");
        assert_eq!(ticks(&[Some(100.0), Some(100.0)]), "90 95 100");
        assert_eq!(ticks(&[Some(0.0)]), "0 5 10");
    }

    #[test]
    fn only_a_value_with_no_neighbour_is_a_dot() {
        assert_eq!(chart(&[Some(0.0), Some(5.0), None, Some(10.0)], 10.0).dots()[0].1, "M100.0,0.0h0");
    }

    #[test]
    fn an_unmeasured_day_breaks_the_line_and_is_not_drawn_at_zero() {
        let chart = chart(&[Some(0.0), None, Some(10.0)], 10.0);
        assert_eq!(chart.lines()[0].1, "M0.0,100.0h0M100.0,0.0h0");
        assert_eq!(
            Vec::from_iter(chart.columns().into_iter().map(|mark| mark.label)),
            ["day: Score 0", "day: unmeasured", "day: Score 10"]
        );
    }
}
