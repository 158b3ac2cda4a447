//! The fields that every source's listings share, cleaned on the way in.

use assay_model::{EndpointUrl, Lenient, Listing, Target, Unprobeable, text};
use jiff::Timestamp;
use serde_json::Value;

/// One listing must not be able to fill the probe schedule.
const MOST_ENDPOINTS: usize = 16;

pub(crate) fn line(text: &str) -> String {
    text::excerpt(text, 200)
}

pub(crate) fn paragraph(text: &str) -> String {
    text::excerpt(text, 4000)
}

/// What identifies an entry in its source. It is never shortened, since two could then collide.
pub(crate) fn key(entry: &Value, field: &str) -> Result<String, String> {
    const LONGEST: usize = 512;
    match entry.text(field) {
        None => Err(format!("it has no `{field}`")),
        Some(key) if key.len() > LONGEST || key.contains(char::is_control) => {
            Err(format!("its `{field}` is too long or has control characters"))
        }
        Some(key) => Ok(key.to_owned()),
    }
}

/// A link that is safe to put on a page.
pub(crate) fn link(text: Option<&str>) -> Option<String> {
    text?
        .parse::<url::Url>()
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.as_str().len() <= 2048)
        .map(String::from)
}

/// RFC 3339, or the same without an offset, which servers write for UTC.
pub(crate) fn time(entry: &Value, field: &str) -> Option<Timestamp> {
    let text = entry.text(field)?;
    text.parse().or_else(|_| format!("{text}Z").parse()).ok()
}

/// Adds an endpoint, or notes why it cannot be probed.
pub(crate) fn add_endpoint(listing: &mut Listing, url: &str, describe: impl FnOnce(Target) -> Target) {
    let reason = match url.parse::<EndpointUrl>() {
        Ok(url) if listing.targets.iter().any(|target| target.url.key() == url.key()) => return,
        Ok(url) if listing.targets.len() < MOST_ENDPOINTS => {
            return listing.targets.push(describe(Target::new(url, listing.protocol)));
        }
        Ok(_) => format!("the listing has more than {MOST_ENDPOINTS} endpoints"),
        Err(error) => error.to_string(),
    };
    if listing.unprobeable.len() < MOST_ENDPOINTS {
        listing.unprobeable.push(Unprobeable { url: line(url), reason });
    }
}
