-- Only BIGINT, TEXT and BYTEA, which both engines decode alike. Times are Unix milliseconds.
-- JSON columns hold types of the model crate. A table marked "clustered" is stored in key order.

-- One row. Every write starts by raising `revision`, which also takes the write lock.
CREATE TABLE counters (
    revision BIGINT NOT NULL,
    last_id BIGINT NOT NULL
);
INSERT INTO counters (revision, last_id) VALUES (0, 0);

CREATE TABLE listings (
    id BIGINT PRIMARY KEY,
    source TEXT NOT NULL,
    key TEXT NOT NULL,
    -- Kept when the listing ends, so that it returns as the same agent.
    agent_id TEXT,
    -- Neither deleted by its source, nor removed or blocked by the operator.
    live BIGINT NOT NULL,
    retired BIGINT NOT NULL,
    removed BIGINT NOT NULL,
    listing TEXT NOT NULL,
    raw TEXT NOT NULL,
    -- The selective column leads, here and below, or a planner with no statistics scans by the other.
    UNIQUE (key, source)
);
CREATE INDEX listings_by_agent ON listings (agent_id);
CREATE INDEX live_listings_by_source ON listings (source) WHERE live = 1 AND retired = 0;

-- When a crawl last saw each listing, and at which address.
CREATE TABLE sightings (
    source TEXT NOT NULL,
    key TEXT NOT NULL,
    address TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    -- By the source's clock; NULL if unknown, or if the listing was not read whole.
    changed_at BIGINT,
    -- When a crawl that may have missed it first did.
    missing_since BIGINT,
    PRIMARY KEY (source, key)
) /* clustered */;

CREATE TABLE blocks (
    host TEXT PRIMARY KEY,
    blocked_at BIGINT NOT NULL
);

-- The keys by which listings may be grouped: endpoints, and the other names that they share.
CREATE TABLE mentions (
    grouping_key TEXT NOT NULL,
    listing_id BIGINT NOT NULL,
    PRIMARY KEY (grouping_key, listing_id)
) /* clustered */;
CREATE INDEX mentions_by_listing ON mentions (listing_id);

CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    handle TEXT NOT NULL UNIQUE,
    -- The agent follows this listing when listings are regrouped.
    lead_listing_id BIGINT NOT NULL,
    profile TEXT NOT NULL,
    live BIGINT NOT NULL,
    merged_into TEXT,
    first_seen_at BIGINT NOT NULL,
    -- Of the last write that changed the agent or one of its endpoints.
    revision BIGINT NOT NULL
);
CREATE INDEX agents_by_lead ON agents (lead_listing_id);
CREATE INDEX agents_by_revision ON agents (revision, id);

CREATE TABLE endpoints (
    id BIGINT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    -- Both NULL while no live listing names it, and `due_at` while its agent is retired.
    agent_id TEXT,
    due_at BIGINT,
    lane TEXT NOT NULL,
    -- The interval that `due_at` was worked out from; NULL before the first probe, and 0 if it has its own.
    interval_ms BIGINT,
    rechecked_at BIGINT,
    target TEXT NOT NULL,
    health TEXT NOT NULL
);
CREATE INDEX endpoints_by_agent ON endpoints (agent_id);
CREATE INDEX endpoints_by_lane ON endpoints (lane, due_at);

CREATE TABLE latest_probes (
    endpoint_id BIGINT PRIMARY KEY,
    probe TEXT NOT NULL
);

-- Apart from the probe, because it is large and seldom changes.
CREATE TABLE declarations (
    endpoint_id BIGINT PRIMARY KEY,
    -- What search needs of its skills.
    outline TEXT NOT NULL,
    declaration TEXT NOT NULL
);

-- A month in one row, since every probe sums all of it up again.
CREATE TABLE history (
    endpoint_id BIGINT PRIMARY KEY,
    last_day BIGINT NOT NULL,
    data BYTEA NOT NULL
);

-- Each distinct offering of an endpoint of the operator's own. The first is approved as it is seen.
CREATE TABLE versions (
    endpoint_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    first_seen_at BIGINT NOT NULL,
    approved_at BIGINT,
    is_current BIGINT NOT NULL,
    offering TEXT NOT NULL,
    PRIMARY KEY (endpoint_id, id)
);

CREATE TABLE incidents (
    id BIGINT PRIMARY KEY,
    endpoint_id BIGINT NOT NULL,
    trouble TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at BIGINT,
    cause TEXT NOT NULL
);
CREATE INDEX incidents_by_endpoint ON incidents (endpoint_id);

-- Ids rise in the order of commits, so each channel keeps only the last that it has delivered.
CREATE TABLE alerts (
    id BIGINT PRIMARY KEY,
    endpoint_id BIGINT NOT NULL,
    raised_at BIGINT NOT NULL,
    notice TEXT NOT NULL
);

-- Work that one process may do at a time: a job, or a lane of endpoints.
CREATE TABLE leases (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    -- For a lane, when its first endpoint is due.
    due_at BIGINT,
    -- While held, when the lease lapses; otherwise, when the host's pause ends.
    free_at BIGINT NOT NULL,
    holder TEXT,
    -- The revision that granted it. Results are stored only while it still matches.
    token BIGINT NOT NULL,
    PRIMARY KEY (name, kind)
);
CREATE INDEX leases_by_due ON leases (due_at, free_at);
CREATE INDEX leases_by_holder ON leases (holder) WHERE holder IS NOT NULL;

CREATE TABLE feedback (
    agent_id TEXT NOT NULL,
    id BIGINT NOT NULL,
    reported_at BIGINT NOT NULL,
    feedback TEXT NOT NULL,
    PRIMARY KEY (agent_id, id)
) /* clustered */;

-- A cache of embeddings. `endpoint_id` is 0 for an agent with none; `digest` is of the model and the text.
CREATE TABLE vectors (
    agent_id TEXT NOT NULL,
    endpoint_id BIGINT NOT NULL,
    digest TEXT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (agent_id, endpoint_id)
);

-- What one collector's task, or the operator, last found of one subject.
CREATE TABLE observations (
    subject TEXT NOT NULL,
    task TEXT NOT NULL,
    outcome TEXT NOT NULL,
    tried_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    readings TEXT NOT NULL,
    recollections TEXT NOT NULL,
    -- Of the last write that changed its readings.
    revision BIGINT NOT NULL,
    PRIMARY KEY (subject, task)
);
CREATE INDEX observations_by_task ON observations (task);
CREATE INDEX observations_by_revision ON observations (revision);

-- A row only for a day on which the value changed, with that day's last.
CREATE TABLE signal_history (
    subject TEXT NOT NULL,
    signal TEXT NOT NULL,
    source TEXT NOT NULL,
    day BIGINT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (subject, signal, source, day)
) /* clustered */;

-- Each board as it last stood on each day. `place` is the rank among public agents, and NULL without one.
CREATE TABLE placings (
    board TEXT NOT NULL,
    day BIGINT NOT NULL,
    agent_id TEXT NOT NULL,
    place BIGINT,
    score TEXT NOT NULL,
    version TEXT NOT NULL,
    facts TEXT NOT NULL,
    -- When it was written. A board is replaced in parts, so that the write lock is never held for long.
    written_at BIGINT NOT NULL,
    PRIMARY KEY (board, day, agent_id)
) /* clustered */;

-- A methodology's TOML, from each day on which it changed.
CREATE TABLE definitions (
    name TEXT NOT NULL,
    day BIGINT NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (name, day)
);

-- What is kept of each post about a subject, for as long as it may count.
CREATE TABLE remarks (
    subject TEXT NOT NULL,
    id BIGINT NOT NULL,
    posted_at BIGINT NOT NULL,
    remark TEXT NOT NULL,
    PRIMARY KEY (subject, id)
) /* clustered */;

-- Up to when one source's posts about a subject have all been read.
CREATE TABLE hearings (
    subject TEXT NOT NULL,
    source TEXT NOT NULL,
    heard_at BIGINT NOT NULL,
    PRIMARY KEY (subject, source)
) /* clustered */;

-- The score that each hour's last run gave. `hour` counts from 1970, and one with no run has no row.
CREATE TABLE points (
    board TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    hour BIGINT NOT NULL,
    score TEXT NOT NULL,
    PRIMARY KEY (board, agent_id, hour)
) /* clustered */;

CREATE TABLE collectors (
    name TEXT PRIMARY KEY,
    state TEXT NOT NULL
);

CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    state TEXT NOT NULL
);

-- Append only. Each line has the hash of the one before.
CREATE TABLE ledger (
    seq BIGINT PRIMARY KEY,
    line TEXT NOT NULL
);

-- Registrations that their wallets have yet to sign.
CREATE TABLE challenges (
    wallet TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX challenges_by_wallet ON challenges (wallet, expires_at);

-- The last hour's registrations and claims, by whom they send a request to.
CREATE TABLE admissions (
    target TEXT NOT NULL,
    admitted_at BIGINT NOT NULL
);

-- Small things that a job keeps between runs.
CREATE TABLE notes (
    name TEXT PRIMARY KEY,
    note TEXT NOT NULL
);

CREATE TABLE tokens (
    digest TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
