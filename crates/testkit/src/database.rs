use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tempfile::TempDir;

#[derive(Debug, Clone, Copy)]
pub enum Engine {
    Sqlite,
    Postgres,
}

/// An empty database of one test's own.
pub struct TestDatabase {
    /// What `--db` takes.
    pub address: String,
    pub folder: TempDir,
}

impl TestDatabase {
    pub async fn new(engine: Engine) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let address = match engine {
            Engine::Sqlite => folder.path().join("assay.db").display().to_string(),
            Engine::Postgres => {
                let server = crate::from_env("TEST_POSTGRES_URL").display().to_string();
                let schema = format!("test_{}", uuid::Uuid::new_v4().simple());
                execute(&server, &format!("CREATE SCHEMA {schema}")).await;
                format!("{server}{}options=-csearch_path%3D{schema}", if server.contains('?') { '&' } else { '?' })
            }
        };
        Self { address, folder }
    }

    /// Runs SQL behind the store's back.
    pub async fn execute(&self, sql: &str) {
        let is_url = self.address.contains("://");
        execute(&if is_url { self.address.clone() } else { format!("sqlite:{}?mode=rwc", self.address) }, sql).await;
    }
}

async fn execute(url: &str, sql: &str) {
    sqlx::any::install_default_drivers();
    let mut connection = AnyConnection::connect(url).await.unwrap();
    connection.execute(AssertSqlSafe(sql)).await.unwrap();
    connection.close().await.unwrap();
}

/// Makes each `async fn(TestDatabase)` a test on SQLite, and one in the `postgres` suite.
#[macro_export]
macro_rules! on_both_engines {
    ($(async fn $name:ident($database:ident) $body:block)*) => {$(
        async fn $name($database: $crate::TestDatabase) $body

        mod $name {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$name($crate::TestDatabase::new($crate::Engine::Sqlite).await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL"]
            async fn postgres() {
                super::$name($crate::TestDatabase::new($crate::Engine::Postgres).await).await;
            }
        }
    )*};
}
