//! What the operator has written of incidents.

use assay_model::watch::IncidentNote;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::sql::{self, for_keys, keys, row, time};
use crate::{Result, Store};

impl Store {
    pub async fn add_incident_note(&self, incident: i64, note: &IncidentNote) -> Result<()> {
        let mut write = self.write().await?;
        let id = write.new_ids(1).await?.start;
        let statement = "INSERT INTO incident_notes (incident_id, id, author, written_at, note, is_public)
            VALUES ($1, $2, $3, $4, $5, $6)";
        let values = row![incident, id, note.by.clone().unwrap_or_default(), note.at, &note.text, note.public];
        sql::query(statement, values).execute(&mut *write.tx).await?;
        write.commit().await
    }

    /// Each with its incident's id. Those of one incident come oldest first.
    pub async fn incident_notes(&self, incidents: Vec<i64>) -> Result<Vec<(i64, IncidentNote)>> {
        let statement = "SELECT incident_id, author, written_at, note, is_public FROM incident_notes
            WHERE incident_id IN (…) ORDER BY id";
        for_keys(&mut *self.reader.acquire().await?, statement, &[], keys(incidents)).await?.iter().map(read).collect()
    }
}

fn read(row: &AnyRow) -> Result<(i64, IncidentNote)> {
    let (at, is_public) = (time(row.try_get("written_at")?)?, row.try_get::<i64, _>("is_public")? != 0);
    Ok((row.try_get("incident_id")?, IncidentNote::new(row.try_get("note")?, row.try_get("author")?, at, is_public)))
}
