//! Reading a methodology of one's own.

use std::path::Path;

use assay_scoring::Methodology;
use assay_service::Methodologies;

use crate::failure::Failure;

pub fn read(file: &Path) -> Result<Methodology, Failure> {
    Methodologies::load(&[file.to_owned()])?
        .all()
        .last()
        .cloned()
        .ok_or_else(|| Failure::unreadable(file, "it defines nothing"))
}
