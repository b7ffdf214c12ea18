CREATE TABLE runs (
    number        INTEGER PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    -- The lock file of the last process that worked on it.
    owner         TEXT NOT NULL,
    -- A JSON array of digests.
    components    TEXT NOT NULL,
    -- Microseconds since 1970.
    started_us    INTEGER NOT NULL,
    -- Set when the outcome is decided, before cleanup.
    status        TEXT,
    -- These two are set when cleanup has run to its end.
    ended_us      INTEGER,
    duration_us   INTEGER,
    -- 1 once nothing is left to clean up.
    settled       INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX unsettled_runs ON runs (number) WHERE NOT settled;

-- What happened. A run's pieces, joined in order, are JSON lines. A commit adds whole lines.
CREATE TABLE pieces (
    number INTEGER PRIMARY KEY,
    run    TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    text   BLOB NOT NULL
) STRICT;
CREATE INDEX pieces_of_run ON pieces (run);

CREATE TABLE components (
    sha256 TEXT PRIMARY KEY,
    bytes  BLOB NOT NULL
) STRICT;
