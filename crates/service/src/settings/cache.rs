use std::path::PathBuf;

/// The copy of the read model on disk, from which commands and servers start.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CacheSettings {
    pub enabled: bool,
    /// Unset, it is beside a SQLite file, or else in the user's folder of caches.
    pub folder: Option<PathBuf>,
    /// A smaller index loads about as quickly from the database.
    pub min_agents: usize,
}

impl Default for CacheSettings {
    fn default() -> Self {
        Self { enabled: true, folder: None, min_agents: 1000 }
    }
}
