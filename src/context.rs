//! What every command starts from.

use std::time::Duration;

use assay_search::Query;
use assay_service::Service;
use assay_store::Database;

use crate::cli::Global;
use crate::failure::Failure;
use crate::settings::{Config, SettingFlags};
use crate::terminal::{Bar, Output};

const EMBEDDING_PATIENCE: Duration = Duration::from_secs(1);

pub struct Context {
    pub config: Config,
    pub output: Output,
    global: Global,
    flags: SettingFlags,
}

impl Context {
    pub fn load(global: Global, flags: SettingFlags) -> Result<Self, Failure> {
        Ok(Self { config: Config::load(&global, flags.clone())?, output: Output { json: global.json }, global, flags })
    }

    /// Reads the settings again, under the same flags.
    pub fn reload_config(&self) -> Result<Config, Failure> {
        Config::load(&self.global, self.flags.clone())
    }

    /// A slip in `--db` would otherwise make an empty index, and answer from that.
    pub fn require_named_index(&self) -> Result<(), Failure> {
        match self.global.db.as_ref().map(|_| self.config.database()).transpose()? {
            Some(Database::Sqlite(file)) if file.try_exists().is_ok_and(|exists| !exists) => Err(Failure::usage(
                format!("there is no index at {}; `assay add`, `import` or `serve` starts one", file.display()),
            )),
            _ => Ok(()),
        }
    }

    /// Opens the database for `work`, and closes it after.
    pub async fn with_service<T>(
        &self,
        work: impl AsyncFnOnce(&Service) -> assay_service::Result<T>,
    ) -> Result<T, Failure> {
        let service = Service::open(&self.config.database()?, self.config.service.clone()).await?;
        let outcome = work(&service).await;
        service.close().await;
        Ok(outcome?)
    }

    /// The same for a query. With a model, it first embeds a little of what has not been.
    pub async fn with_service_for<T>(
        &self,
        query: &Query,
        question: impl AsyncFnOnce(&Service) -> assay_service::Result<T>,
    ) -> Result<T, Failure> {
        let prepared = async |service: &Service| {
            if query.text.is_some() && service.settings().model.is_some() {
                service.load_model().await?;
                let bar = Bar::new("Embedding".to_owned());
                service.embed_within(EMBEDDING_PATIENCE, &|done, total| bar.update(done, total)).await?;
            }
            question(service).await
        };
        self.with_service(prepared).await
    }
}
