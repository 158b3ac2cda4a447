//! The kinds of value that settings take: how each is read, and shown again.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use assay_ledger::Wallet;
use assay_model::{EndpointUrl, Period};
use assay_service::{Address, Secret};
use ipnet::IpNet;
use serde_json::{Map, Value};
use tracing::level_filters::LevelFilter;

pub(super) struct Kind<T> {
    pub read: fn(&str) -> Result<T, String>,
    pub show: fn(&T) -> String,
}

pub(super) const FLAG: Kind<bool> = Kind {
    read: |text| match text.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err(expected("true or false", text)),
    },
    show: bool::to_string,
};

pub(super) const COUNT: Kind<usize> =
    Kind { read: |text| text.parse().map_err(|_| expected("a whole number", text)), show: usize::to_string };

pub(super) const RATE: Kind<u32> =
    Kind { read: |text| text.parse().map_err(|_| expected("a whole number", text)), show: u32::to_string };

pub(super) const POSITIVE: Kind<usize> = Kind {
    read: |text| {
        text.parse()
            .ok()
            .filter(|count| (1..=1_000_000).contains(count))
            .ok_or_else(|| expected("a number from 1 to 1000000", text))
    },
    ..COUNT
};

pub(super) const TIME: Kind<Duration> = Kind {
    read: |text| {
        pause(text).and_then(|time| {
            if time < Duration::from_millis(100) { Err(expected("100ms or more", text)) } else { Ok(time) }
        })
    },
    show: |time| Period(*time).to_string(),
};

pub(super) const PAUSE: Kind<Option<Duration>> =
    Kind { read: |text| pause(text).map(Some), show: |time| shown(&time.map(Period)) };

const SIZE_UNITS: [(&str, usize); 7] = [
    ("GiB", 1 << 30),
    ("MiB", 1 << 20),
    ("KiB", 1 << 10),
    ("GB", 1_000_000_000),
    ("MB", 1_000_000),
    ("KB", 1000),
    ("B", 1),
];

pub(super) const SIZE: Kind<usize> = Kind {
    read: |text| {
        let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let scale = SIZE_UNITS
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()) || (unit.is_empty() && *name == "B"));
        let bytes = digits.parse::<usize>().ok().zip(scale).and_then(|(number, (_, scale))| number.checked_mul(*scale));
        bytes.filter(|bytes| *bytes > 0).ok_or_else(|| expected("a size, such as 512KiB or 8MiB", text))
    },
    show: |bytes| {
        let (unit, scale) = SIZE_UNITS.into_iter().find(|(_, scale)| bytes.is_multiple_of(*scale)).unwrap_or(("B", 1));
        format!("{}{unit}", bytes / scale)
    },
};

pub(super) const TEXT: Kind<Option<String>> =
    Kind { read: |text| Ok(Some(text.to_owned()).filter(|text| !text.is_empty())), show: shown };

pub(super) const CONTACT: Kind<Option<String>> = Kind {
    read: |text| {
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            (TEXT.read)(text)
        } else {
            Err(expected("plain ASCII", text))
        }
    },
    ..TEXT
};

/// Never shown, not even in an error.
pub(super) const SECRET: Kind<Option<String>> = Kind {
    read: |text| match text.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => (TEXT.read)(text),
        false => Err("expected one word of plain ASCII".to_owned()),
    },
    show: |secret| secret.as_ref().map_or("", |_| "(hidden)").to_owned(),
};

pub(super) const URL: Kind<Option<EndpointUrl>> =
    Kind { read: |text| text.parse().map(Some).map_err(|error| format!("{error}")), show: shown };

/// Providers put the key in the path.
pub(super) const SECRET_URL: Kind<Option<EndpointUrl>> = Kind {
    read: |text| (URL.read)(text).map_err(|_| "expected an http or https URL".to_owned()),
    show: |url| {
        url.as_ref().map(|url| format!("{}/(hidden)", url.as_url().origin().ascii_serialization())).unwrap_or_default()
    },
};

pub(super) const SECRET_PLACE: Kind<Option<Secret>> = Kind { read: |text| text.parse().map(Some), show: shown };

pub(super) const URL_OR_PLACE: Kind<Option<Address>> = Kind { read: |text| text.parse().map(Some), show: shown };

pub(super) const HOSTS: Kind<Vec<String>> = Kind {
    read: |text| {
        let name = |word: String| {
            url::Host::parse(&word)
                .map(|host| host.to_string())
                .map_err(|_| expected("a host's name, with no scheme or port", &word))
        };
        (WORDS.read)(text)?.into_iter().map(name).collect()
    },
    ..WORDS
};

pub(super) const WORDS: Kind<Vec<String>> = Kind {
    read: |text| Ok(text.split(',').map(str::trim).filter(|word| !word.is_empty()).map(str::to_owned).collect()),
    show: |words| words.join(","),
};

pub(super) const POINTS: Kind<Option<f64>> = Kind { read: |text| up_to(100.0, text), show: shown };

pub(super) const SHARE: Kind<Option<f64>> = Kind { read: |text| up_to(1.0, text), show: shown };

pub(super) const WALLET: Kind<Wallet> = Kind { read: |text| Ok(text.parse()?), show: Wallet::to_string };

pub(super) const WALLETS: Kind<Vec<Wallet>> = Kind {
    read: |text| text.split([',', ' ']).filter(|one| !one.is_empty()).map(WALLET.read).collect(),
    show: |wallets| wallets.iter().map(Wallet::to_string).collect::<Vec<_>>().join(","),
};

pub(super) const JSON_OBJECT: Kind<Map<String, Value>> =
    Kind { read: crate::cli::values::json_object, show: |object| Value::from(object.clone()).to_string() };

pub(super) const LEVEL: Kind<LevelFilter> = Kind {
    read: |text| text.parse().map_err(|_| expected("error, warn, info, debug or trace", text)),
    show: LevelFilter::to_string,
};

pub(super) const ADDRESS: Kind<SocketAddr> = Kind {
    read: |text| {
        text.replacen("localhost:", "127.0.0.1:", 1)
            .parse()
            .map_err(|_| expected("an address and a port, such as 127.0.0.1:8080", text))
    },
    show: SocketAddr::to_string,
};

pub(super) const NAME_SERVERS: Kind<Vec<SocketAddr>> = Kind {
    read: |text| {
        let server = |one: &String| {
            one.parse()
                .or_else(|_| one.parse().map(|address| SocketAddr::new(address, 53)))
                .map_err(|_| expected("an address, such as 10.0.0.2 or 10.0.0.2:5353", one))
        };
        (WORDS.read)(text)?.iter().map(server).collect()
    },
    show: |servers| servers.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(","),
};

pub(super) const RANGES: Kind<Vec<IpNet>> = Kind {
    read: |text| {
        let range = |one: &str| {
            one.parse()
                .or_else(|_| one.parse::<IpAddr>().map(IpNet::from))
                .map_err(|_| expected("a range, such as 10.0.0.0/8", one))
        };
        text.split([',', ' ']).filter(|one| !one.is_empty()).map(range).collect()
    },
    show: |ranges| ranges.iter().map(IpNet::to_string).collect::<Vec<_>>().join(","),
};

pub(super) const PATH: Kind<Option<PathBuf>> = Kind {
    read: |text| Ok(Some(text).filter(|text| !text.is_empty()).map(PathBuf::from)),
    show: |path| shown(&path.as_ref().map(|path| path.display())),
};

pub(super) const PATHS: Kind<Vec<PathBuf>> = Kind {
    read: |text| Ok(text.split(',').map(str::trim).filter(|path| !path.is_empty()).map(PathBuf::from).collect()),
    show: |paths| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(","),
};

pub(super) fn shown<T: ToString>(value: &Option<T>) -> String {
    value.as_ref().map(T::to_string).unwrap_or_default()
}

fn up_to(most: f64, text: &str) -> Result<Option<f64>, String> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=most).contains(number))
        .map(Some)
        .ok_or_else(|| expected(&format!("a number from 0 to {most}"), text))
}

fn pause(text: &str) -> Result<Duration, String> {
    text.parse::<Period>()
        .map(|period| period.0)
        .map_err(|error| format!("{error}, not `{}`", assay_model::text::excerpt(text, 40)))
}

fn expected(wanted: &str, text: &str) -> String {
    format!("expected {wanted}, not `{}`", assay_model::text::excerpt(text, 40))
}
