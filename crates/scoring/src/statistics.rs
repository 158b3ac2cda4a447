//! Uncertainty.

/// The 95% Wilson interval of a share observed over `samples` trials.
pub fn wilson_interval(share: f64, samples: u64) -> [f64; 2] {
    const Z: f64 = 1.959_963_984_540_054;
    let n = samples.max(1) as f64;
    let centre = share + Z * Z / (2.0 * n);
    let margin = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    let bound = |numerator: f64| numerator / (1.0 + Z * Z / n);
    [bound(centre - margin).clamp(0.0, share), bound(centre + margin).clamp(share, 1.0)]
}
