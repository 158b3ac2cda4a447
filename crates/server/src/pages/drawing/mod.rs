//! The geometry of bars, charts and graphs. They are SVG, since the content policy forbids inline styles.

pub(super) mod bars;
pub(super) mod chart;
pub(super) mod citations;
pub(super) mod series;
