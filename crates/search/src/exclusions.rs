//! What a query's `exclude` names: agents, endpoints and hosts.

use assay_model::{EndpointUrl, Handle};

use crate::entries::{Column, Entries};
use crate::row::Row;
use crate::{ReadModel, Request};

pub(crate) enum Excluded<'a> {
    /// By its lead row.
    Agent(&'a Row),
    Url(EndpointUrl),
    /// With everything under it.
    Host(String),
}

impl ReadModel {
    /// The positions in the query's `exclude` of those that name nothing that its viewer sees.
    pub fn unmatched_exclusions(&self, request: &Request<'_>) -> Vec<usize> {
        let mut unmatched: Vec<_> = request.query.exclude.iter().map(|name| self.excluded(name)).enumerate().collect();
        unmatched.retain(|(_, it)| !matches!(it, Excluded::Agent(lead) if request.viewer.sees(lead.visibility)));
        let mut rows = self.visible(request.viewer).filter(|(_, row)| row.is_lead());
        while !unmatched.is_empty()
            && let Some((_, row)) = rows.next()
        {
            unmatched.retain(|(_, it)| !it.covers(row, &self.entries));
        }
        unmatched.into_iter().map(|(position, _)| position).collect()
    }

    /// A name that is no agent's is taken for an endpoint's URL, or else for a host.
    pub(crate) fn excluded(&self, name: &str) -> Excluded<'_> {
        let by_title = || self.named(Handle::from_text(name).filter(|_| !name.contains('.'))?.as_str());
        match (self.named(name).or_else(by_title), name.parse()) {
            (Some(lead), _) => Excluded::Agent(lead),
            (None, Ok(url)) => Excluded::Url(url),
            (None, Err(_)) => Excluded::Host(name.to_ascii_lowercase()),
        }
    }
}

impl Excluded<'_> {
    pub fn covers(&self, row: &Row, entries: &Entries) -> bool {
        let addresses_with =
            |text| entries.if_it_may_have(Column::Addresses, text, row).into_iter().flat_map(|entry| entry.addresses());
        match self {
            Self::Agent(lead) => lead.slot == row.lead,
            Self::Url(url) => addresses_with(url.label()).any(|own| url.is_same(own)),
            Self::Host(host) => addresses_with(host).any(|own| {
                let above = own.as_url().host_str().and_then(|name| name.strip_suffix(host.as_str()));
                own.authority() == host || above.is_some_and(|above| above.is_empty() || above.ends_with('.'))
            }),
        }
    }
}
