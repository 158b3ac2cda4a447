//! Validating a reply once, and remembering the result for as long as its bytes stay the same.

use assay_model::{Exchange, Validation};
use aws_lc_rs::digest::{SHA256, digest};

use crate::findings::{Defect, Findings, Loss};
use crate::visit::Visit;

/// Of a reply's bytes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Digest(u64);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(digest(&SHA256, bytes).as_ref().first_chunk().copied().map_or(0, u64::from_be_bytes))
    }
}

impl Visit<'_> {
    /// Reports what `validate` finds in a reply, or found when it last had these bytes.
    pub fn validate(&mut self, reply: Digest, loss: Loss, exchange: &Exchange, validate: impl FnOnce(&mut Findings)) {
        const MOST_REMEMBERED: usize = 32;
        // Another version may have other rules, and other clients may be hurt by other things.
        let context = format!("{} {:?} {}", env!("CARGO_PKG_VERSION"), self.report.audience, reply.0);
        let Digest(digest) = Digest::of(context.as_bytes());
        let known = self.memory.validations.iter().find(|validation| validation.digest == digest).cloned();
        let validation = known.unwrap_or_else(|| {
            let mut findings = Findings::default();
            validate(&mut findings);
            Validation::new(digest, findings.into_list())
        });
        for defect in validation.findings.iter().filter_map(|finding| Defect::remembered(finding, loss)) {
            self.report.record(defect, exchange);
        }
        if self.validations.len() < MOST_REMEMBERED {
            self.validations.push(validation);
        }
    }
}
