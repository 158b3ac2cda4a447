//! A query's filters, as tests of a row. An unmeasured value fails a filter on it.

use assay_model::{Period, StartVerdict, Status, text};
use strum::VariantArray;

use crate::entries::Column;
use crate::filter::RowFilter;
use crate::labels::{Capabilities, Set};
use crate::row::{Row, client_bits, seconds};
use crate::{Query, ReadModel, Request};

pub(crate) struct Constraint<'a> {
    /// The parameter that sets it.
    pub name: &'static str,
    /// What is true of an agent that fails it.
    pub fault: String,
    pub test: Box<dyn RowFilter + 'a>,
}

impl<'a> Constraint<'a> {
    pub fn new(name: &'static str, fault: impl Into<String>, admits: impl Fn(&Row) -> bool + 'a) -> Self {
        Self { name, fault: fault.into(), test: Box::new(admits) }
    }

    pub fn has_endpoint() -> Self {
        Self::new("endpoint", "it has no endpoint to call", |row| row.has_endpoint)
    }
}

impl ReadModel {
    /// In the order that best explains a miss: whether an agent works comes before how well.
    pub(crate) fn constraints<'a>(&'a self, query: &'a Query, request: &Request<'_>) -> Vec<Constraint<'a>> {
        let mut all = Vec::new();
        let is_retired = query.retired.unwrap_or(false);
        all.push(Constraint::new("retired", "no source lists it any longer", move |row| row.is_retired == is_retired));
        if !query.status.is_empty() {
            let is_any_up =
                Status::VARIANTS.iter().all(|status| query.status.contains(status) == (status.is_up() == Some(true)));
            let fault = format!(
                "it is not known to be {}",
                if is_any_up { "up".to_owned() } else { listed(&query.status, "or") }
            );
            let wanted: Vec<bool> = Status::VARIANTS.iter().map(|status| query.status.contains(status)).collect();
            all.push(Constraint::new("status", fault, move |row| wanted[row.status as usize]));
        }
        if let Some(age) = query.max_age_s {
            let fault = format!("it has not been probed within {}", Period(std::time::Duration::from_secs(age.into())));
            let earliest = seconds(request.now) - f64::from(age);
            all.push(Constraint::new("max_age_s", fault, move |row| row.probed_at.is_at_least(earliest)));
        }
        if let Some(wanted) = query.auth_required {
            let fault = if wanted { "it does not ask for credentials" } else { "it asks for credentials" };
            all.push(Constraint::new("auth_required", fault, move |row| row.auth_required == Some(wanted)));
        }
        if let Some(wanted) = query.payment_enabled {
            let fault = if wanted { "it does not ask for payment" } else { "it asks for payment" };
            all.push(Constraint::new("payment_enabled", fault, move |row| row.payment_enabled == Some(wanted)));
        }
        if let Some(wanted) = query.starts {
            let fault = if wanted { "its package is not known to start" } else { "its package starts, or is untested" };
            all.push(Constraint::new("starts", fault, move |row| {
                row.start.and_then(StartVerdict::starts) == Some(wanted)
            }));
        }
        if let Some(protocol) = query.protocol {
            let fault = format!("it does not speak {}", protocol.title());
            all.push(Constraint::new("protocol", fault, move |row| row.protocol == Some(protocol)));
        }
        if !query.source.is_empty() {
            let (fault, wanted) =
                (format!("it is not listed by {}", listed(&query.source, "or")), self.source_bits(&query.source));
            all.push(Constraint::new("source", fault, move |row| row.sources & wanted != 0));
        }
        if let Some(name) = &query.publisher {
            let (fault, wanted) = ("it has another publisher", self.publishers.get(&name.to_lowercase()));
            all.push(Constraint::new("publisher", fault, move |row| wanted.is_some() && row.publisher == wanted));
        }
        if !query.category.is_empty() {
            let (fault, wanted) =
                (format!("it is not in {}", listed(&query.category, "and")), Set::of(&query.category));
            all.push(Constraint::new("category", fault, move |row| row.topics.categories.has_all(wanted)));
        }
        if !query.framework.is_empty() {
            let (fault, wanted) =
                (format!("it does not mention {}", listed(&query.framework, "or")), Set::of(&query.framework));
            all.push(Constraint::new("framework", fault, move |row| row.topics.frameworks.has_any(wanted)));
        }
        if let Some(class) = query.trust_min {
            all.push(Constraint::new("trust_min", format!("its trust class is below {class}"), move |row| {
                row.trust_class >= class
            }));
        }
        if let Some(least) = query.price_min {
            let fault = format!("its price is below ${least}, or unknown");
            all.push(Constraint::new("price_min", fault, move |row| row.price_usd.is_at_least(least)));
        }
        if let Some(most) = query.price_max {
            let fault = format!("its price is above ${most}, or unknown");
            all.push(Constraint::new("price_max", fault, move |row| row.price_usd.is_at_most(most)));
        }
        if let Some(least) = query.min_score {
            let fault = format!("its score is below {least}, or unmeasured");
            all.push(Constraint::new("min_score", fault, move |row| row.score.is_at_least(least)));
        }
        if let Some(least) = query.min_uptime {
            let fault = format!("its uptime is below {}%, or unmeasured", text::trimmed(least * 100.0, 4));
            all.push(Constraint::new("min_uptime", fault, move |row| row.uptime.is_at_least(least)));
        }
        if let Some(most) = query.max_latency_ms {
            let fault = format!("its P95 latency is above {most} ms, or unmeasured");
            all.push(Constraint::new("max_latency_ms", fault, move |row| row.p95_latency_ms.is_at_most(most)));
        }
        if !query.client.is_empty() {
            let fault = format!("its tools are not known to work in {}", listed(&query.client, "and"));
            let wanted = client_bits(&query.client);
            all.push(Constraint::new("client", fault, move |row| row.clients & wanted == wanted));
        }
        // The rest follow pointers, so they see only what the others let through.
        if !query.capability.is_empty() {
            let fault = format!("it has no skill or tool for {}", listed(&query.capability, "and"));
            let tests: Vec<_> = query.capability.iter().map(|wanted| Capabilities::having(wanted)).collect();
            all.push(Constraint::new("capability", fault, move |row| {
                let capabilities = self.entries.text(Column::Capabilities, row);
                tests.iter().all(|has| has(&capabilities))
            }));
        }
        if !query.exclude.is_empty() {
            let named: Vec<_> = query.exclude.iter().map(|name| self.excluded(name)).collect();
            all.push(Constraint::new("exclude", "the caller left it out", move |row| {
                !named.iter().any(|it| it.covers(row, &self.entries))
            }));
        }
        all
    }
}

fn listed(items: &[impl ToString], conjunction: &str) -> String {
    let items: Vec<String> = items.iter().map(|item| text::excerpt(&item.to_string(), 80)).collect();
    items.join(&format!(" {conjunction} "))
}
