//! What each release promised, as `tests/releases` keeps it.

use std::path::PathBuf;

use serde_json::{Value, json};

/// The folder of each release.
pub fn releases() -> Vec<PathBuf> {
    let folders = crate::workspace().join("tests/releases").read_dir().unwrap();
    let folders = folders.map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders.filter(|path| path.join("commit").exists()).collect();
    assert!(!folders.is_empty());
    folders
}

/// Where `now` lacks something that `then` had, or has it otherwise. Arrays may have grown.
pub fn losses(then: &Value, now: &Value, path: &str) -> Vec<String> {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            let of_field = |(key, then): (&String, _)| {
                losses(then, now.get(key).unwrap_or(&json!("absent")), &format!("{path}/{key}"))
            };
            then.iter().flat_map(of_field).collect()
        }
        (Value::Array(then), Value::Array(now)) => {
            let is_lost = |then: &&Value| now.iter().all(|now| !losses(then, now, "").is_empty());
            then.iter().filter(is_lost).map(|then| format!("{path}: {then}")).collect()
        }
        _ => Vec::from_iter((then != now).then(|| format!("{path}: {then} is now {now}"))),
    }
}

/// Holds one part of the interface to each release's `file`. A new release, whose folder is named
/// in `RECORD_RELEASE`, has the file written instead.
pub fn assert_promises_kept(file: &str, now: &Value) {
    if let Some(folder) = std::env::var_os("RECORD_RELEASE") {
        let record = std::fs::File::create_new(PathBuf::from(folder).join(file)).unwrap();
        return serde_json::to_writer_pretty(record, now).unwrap();
    }
    for release in releases() {
        let then: Value = std::fs::read_to_string(release.join(file)).unwrap().parse().unwrap();
        assert_eq!(losses(&then, now, ""), [""; 0], "{}", release.join(file).display());
    }
}
