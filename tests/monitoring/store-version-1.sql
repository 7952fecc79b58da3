-- A store of version 1, as a killed `watch` left it. Every later release must read it: never edit this.
PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE clips (
    id TEXT PRIMARY KEY,
    start REAL NOT NULL,
    bytes INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "clips" VALUES('skid',1799999995.0,244);
CREATE TABLE events (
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
INSERT INTO "events" VALUES(1,'skid',3,1800000000.0,1800000001.0,0.75,'i','Mill Lane','');
INSERT INTO "events" VALUES(2,'crash',2,1800000002.0,NULL,0.75,'i','Mill Lane','');
CREATE TABLE kinds (
    kind INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    label TEXT NOT NULL,
    status TEXT NOT NULL,
    verdict TEXT NOT NULL,
    reviewed_label TEXT NOT NULL,
    top_confidence REAL NOT NULL,
    UNIQUE (camera, label, status, verdict, reviewed_label)
);
INSERT INTO "kinds" VALUES(1,'north','tire_skid','alarm','unreviewed','',0.75);
INSERT INTO "kinds" VALUES(2,'north','car_crash','alarm','unreviewed','',0.75);
INSERT INTO "kinds" VALUES(3,'north','tire_skid','alarm','relabelled','scream',0.75);
CREATE TABLE notes (
    topic TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (topic, name)
) WITHOUT ROWID;
INSERT INTO "notes" VALUES('deaf','south','true');
INSERT INTO "notes" VALUES('incident','i','true');
INSERT INTO "notes" VALUES('labels','south','["gunshot"]');
INSERT INTO "notes" VALUES('mute','m','{"id": "m", "camera": "south", "label": null, "until": 9000000000.0, "scheduled": false}');
CREATE TABLE outbox (
    destination TEXT NOT NULL,
    number INTEGER NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (destination, number)
);
INSERT INTO "outbox" VALUES('mqtt',1800000000000001,'["crash_started", "alarm.started", 1800000002.5, "north", {"alarm_id": "crash", "incident_id": "i", "event_label": "car_crash", "onset": "2027-01-15T08:00:02.000Z", "offset": null, "confidence": 0.75, "location": "Mill Lane", "link": "", "test": false, "raises": true}]');
CREATE TABLE reviews (
    id TEXT NOT NULL,
    verdict TEXT NOT NULL,
    label TEXT,
    time REAL NOT NULL
);
INSERT INTO "reviews" VALUES('skid','relabelled','scream',1800000003.0);
CREATE INDEX events_by_time ON events (onset);
CREATE INDEX events_by_kind ON events (kind, onset, number, confidence);
CREATE INDEX events_by_incident ON events (incident);
CREATE INDEX events_open ON events (number) WHERE offset IS NULL;
CREATE INDEX reviews_by_event ON reviews (id);
CREATE INDEX clips_by_time ON clips (start, bytes);
COMMIT;
