//! The operator's token. It is shown once; only its digest is stored.

use assay_model::Viewer;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{Result, Service};

impl Service {
    /// Makes a token if there is none yet.
    pub async fn first_token(&self) -> Result<Option<String>> {
        let token = generate();
        Ok(self.store().set_operator_token(&digest(&token), false, Timestamp::now()).await?.then_some(token))
    }

    /// Makes a token, and ends the one before.
    pub async fn replace_token(&self) -> Result<String> {
        let token = generate();
        self.store().set_operator_token(&digest(&token), true, Timestamp::now()).await?;
        Ok(token)
    }

    pub async fn viewer_with(&self, token: &str) -> Result<Viewer> {
        Ok(if self.store().is_operator_token(&digest(token)).await? { Viewer::Operator } else { Viewer::Anyone })
    }
}

/// 244 random bits, which is why a plain hash is enough to store it.
fn generate() -> String {
    format!("assay_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

fn digest(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}
