//! Where listings come from: registries, and files.

mod a2aregistry;
mod card;
mod crawl;
mod decode;
mod import;
mod listing;
mod mcp_registry;
mod registry;

pub use crawl::{Crawl, CrawlError};
pub use decode::{ReadError, read_text};
pub use import::{ImportError, read_listings};
pub use registry::{Batch, Registry};

/// The source of listings that were imported from a file and belong to no registry.
pub const FILE_SOURCE: &str = "file";

pub const REGISTRIES: [&dyn Registry; 2] = [&mcp_registry::McpRegistry, &a2aregistry::A2aRegistry];
