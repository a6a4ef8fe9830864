-- Every event, in the order in which it is printed and delivered.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    event TEXT NOT NULL,
    id TEXT NOT NULL,
    camera TEXT NOT NULL,
    time TEXT NOT NULL,
    unix_ms INTEGER NOT NULL,
    plate TEXT,
    confidence REAL,
    colour TEXT,
    direction TEXT,
    matched TEXT,
    exact INTEGER,
    json TEXT NOT NULL
);
CREATE INDEX events_by_id ON events (id);
CREATE INDEX events_by_time ON events (unix_ms);
CREATE INDEX events_by_plate ON events (plate);

-- The vehicles that have not left, each with its latest event.
CREATE TABLE present (id TEXT PRIMARY KEY, seq INTEGER NOT NULL);

-- The last event that each receiver is done with. Later ones are its outbox.
CREATE TABLE receivers (name TEXT PRIMARY KEY, seq INTEGER NOT NULL);

-- The events that a receiver would not take.
CREATE TABLE rejections (seq INTEGER NOT NULL, receiver TEXT NOT NULL, cause TEXT NOT NULL);

-- The regions drawn on the page, each with the region that was configured at the time.
CREATE TABLE regions (camera TEXT PRIMARY KEY, drawn TEXT, configured TEXT);
