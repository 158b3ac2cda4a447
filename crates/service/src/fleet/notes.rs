//! One incident, and what the operator writes of it.

use assay_model::watch::IncidentNote;
use assay_model::{EndpointId, Viewer, text};
use serde::Deserialize;
use utoipa::ToSchema;

use super::FleetMonitor;
use crate::access::require_operator;
use crate::views::Incident;
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NoteRequest {
    /// Up to 2,000 characters.
    pub text: String,
    /// Whether anyone who sees the incident may read it, as on the status page.
    #[serde(default)]
    pub public: bool,
}

impl NoteRequest {
    pub const LONGEST: usize = 2000;

    pub fn new(text: String, public: bool) -> Self {
        Self { text, public }
    }
}

impl FleetMonitor {
    pub async fn incident(&self, id: i64, viewer: Viewer) -> Result<Incident> {
        let unknown = || Error::NotFound(format!("there is no incident {id}"));
        let stored = self.store.incident(id).await?.ok_or_else(unknown)?;
        let entry = self.directory.index().await?.read().find(&stored.agent.0, viewer).cloned();
        // The monitor's own count private agents, so strangers do not see them.
        if entry.is_none() && (stored.endpoint != EndpointId::MONITOR || viewer == Viewer::Anyone) {
            return Err(unknown());
        }
        let mut incident = Incident::new(entry.as_deref(), stored);
        self.attach_notes(std::slice::from_mut(&mut incident), viewer).await?;
        Ok(incident)
    }

    /// `by` is who writes it.
    pub async fn add_note(&self, incident: i64, request: NoteRequest, by: &str, viewer: Viewer) -> Result<Incident> {
        require_operator(viewer)?;
        self.incident(incident, viewer).await?;
        let text = text::excerpt(&request.text, usize::MAX);
        if !(1..=NoteRequest::LONGEST).contains(&text.chars().count()) {
            let most = text::thousands(NoteRequest::LONGEST as u64);
            return Err(Error::invalid("text", format!("`text`: a note has from 1 to {most} characters")));
        }
        let note = IncidentNote::new(text, text::excerpt(by, 100), self.clock.now(), request.public);
        self.store.add_incident_note(incident, &note).await?;
        self.incident(incident, viewer).await
    }

    pub(super) async fn attach_notes(&self, incidents: &mut [Incident], viewer: Viewer) -> Result<()> {
        for (id, note) in self.store.incident_notes(incidents.iter().map(|it| it.id).collect()).await? {
            if let Some(incident) = incidents.iter_mut().find(|it| it.id == id) {
                incident.notes.extend(note.shown_to(viewer));
            }
        }
        Ok(())
    }
}
