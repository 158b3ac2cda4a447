//! What components are built from. Each keeps the parts that it needs.

use std::sync::Arc;

use assay_model::Clock;
use assay_net::Client;
use assay_store::{Database, Store};

use crate::{Methodologies, Result, Settings};

pub(crate) struct Context {
    pub database: Database,
    pub store: Store,
    pub settings: Arc<Settings>,
    pub methodologies: Arc<Methodologies>,
    pub client: Client,
    pub clock: Clock,
}

impl Context {
    pub async fn open(database: &Database, settings: Settings) -> Result<Self> {
        Ok(Self {
            methodologies: Arc::new(Methodologies::load(&settings.methodology_files)?),
            database: database.clone(),
            store: Store::open(database).await?,
            client: Client::new(settings.net.clone()),
            clock: settings.clock.clone(),
            settings: Arc::new(settings),
        })
    }
}
