-- What the operator has written of an incident. They go when it does.
CREATE TABLE incident_notes (
    incident_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    author TEXT NOT NULL,
    written_at BIGINT NOT NULL,
    note TEXT NOT NULL,
    is_public BIGINT NOT NULL,
    PRIMARY KEY (incident_id, id)
);
