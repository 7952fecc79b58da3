"""The tables of the store."""

VERSION = 1

SCHEMA = """
-- Every combination of the things that events are filtered by. There are at most some thousands, so any
-- filter becomes a short list of kinds, and each kind is one ordered run of `events_by_kind`.
CREATE TABLE IF NOT EXISTS kinds (
    kind INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    label TEXT NOT NULL,
    status TEXT NOT NULL,
    verdict TEXT NOT NULL,
    reviewed_label TEXT NOT NULL,
    top_confidence REAL NOT NULL,
    UNIQUE (camera, label, status, verdict, reviewed_label)
);

CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind INTEGER NOT NULL REFERENCES kinds,
    onset REAL NOT NULL,
    offset REAL,
    confidence REAL NOT NULL,
    incident TEXT NOT NULL,
    location TEXT NOT NULL,
    link TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_time ON events (onset);
CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind, onset, number, confidence);
CREATE INDEX IF NOT EXISTS events_by_incident ON events (incident);
CREATE INDEX IF NOT EXISTS events_open ON events (number) WHERE offset IS NULL;

CREATE TABLE IF NOT EXISTS reviews (
    id TEXT NOT NULL,
    verdict TEXT NOT NULL,
    label TEXT,
    time REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS reviews_by_event ON reviews (id);

CREATE TABLE IF NOT EXISTS clips (
    id TEXT PRIMARY KEY,
    start REAL NOT NULL,
    bytes INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS clips_by_time ON clips (start, bytes);

CREATE TABLE IF NOT EXISTS outbox (
    destination TEXT NOT NULL,
    number INTEGER NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (destination, number)
);

-- Small things that outlast a process, as JSON: mutes, deaf cameras, open incidents, requests for tests.
CREATE TABLE IF NOT EXISTS notes (
    topic TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (topic, name)
) WITHOUT ROWID;
"""
