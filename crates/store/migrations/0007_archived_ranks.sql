-- An agent's places on a board, from `first_day` for up to 16 days. Finished days move here from `placings`.
CREATE TABLE archived_ranks (
    board TEXT NOT NULL,
    first_day BIGINT NOT NULL,
    agent_id TEXT NOT NULL,
    ranks TEXT NOT NULL,
    -- Of the same days, deflated together, so that what did not change takes next to no room.
    facts BYTEA NOT NULL,
    PRIMARY KEY (board, first_day, agent_id)
) /* clustered */;

-- The days that have moved, and have not been pruned.
CREATE TABLE archived_boards (
    board TEXT NOT NULL,
    day BIGINT NOT NULL,
    -- It was written again afterwards, and is read from `placings`.
    is_replaced BIGINT NOT NULL,
    PRIMARY KEY (board, day)
);
