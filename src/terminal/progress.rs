use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Progress on standard error, where that is a terminal. It clears itself when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(doing: String) -> Self {
        let bar = ProgressBar::no_length().with_message(doing).with_finish(ProgressFinish::AndClear);
        bar.set_style(style("{spinner} {msg} {human_pos}"));
        bar.enable_steady_tick(Duration::from_millis(100));
        Self(bar)
    }

    pub fn update(&self, done: u64, total: Option<u64>) {
        if let Some(total) = total.filter(|_| self.0.length().is_none()) {
            self.0.set_length(total);
            self.0.set_style(style("{spinner} {msg} {bar:30} {human_pos}/{human_len}, {eta} left"));
        }
        self.0.set_position(done);
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}
