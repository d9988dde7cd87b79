-- A single row: the log's stream id, the highest sealed event id, and the highest id in a damaged raw row.
CREATE TABLE log (
  stream_id TEXT NOT NULL,
  sealed_through INTEGER NOT NULL,
  damaged_through INTEGER NOT NULL
) STRICT;

INSERT INTO log VALUES (lower(hex(randomblob(16))), 0, 0);

-- One uncompressed row for each commit, kept until it is sealed into chunks.
CREATE TABLE raw_rows (
  seq INTEGER PRIMARY KEY,
  last_id INTEGER NOT NULL,
  received_at INTEGER NOT NULL,
  crc INTEGER NOT NULL,
  body BLOB NOT NULL
) STRICT;

-- One row for each kind and type. Rows are never deleted: lost_through tells an old cursor that it missed events.
CREATE TABLE types (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  type TEXT NOT NULL,
  fields TEXT NOT NULL DEFAULT '[]',
  last_received_at INTEGER NOT NULL DEFAULT 0,
  lost_through INTEGER NOT NULL DEFAULT 0,
  lost_until REAL NOT NULL DEFAULT 0,
  count INTEGER NOT NULL DEFAULT 0,
  bytes INTEGER NOT NULL DEFAULT 0,
  UNIQUE (kind, type)
) STRICT;

-- The compressed bytes of log and archive chunks, kept separately so that choosing chunks reads only small rows.
CREATE TABLE bodies (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  body BLOB NOT NULL
) STRICT;

-- A reference count: one row for each use of a body after the first.
CREATE TABLE body_shares (body_id INTEGER NOT NULL) STRICT;

CREATE INDEX body_shares_by_body ON body_shares (body_id);

-- A segment is a run of consecutive events, named by its last id and cut into chunks by type.
CREATE TABLE chunks (
  segment INTEGER NOT NULL,
  first_id INTEGER NOT NULL,
  last_id INTEGER NOT NULL,
  type_id INTEGER NOT NULL,
  kind TEXT NOT NULL,
  min_time REAL NOT NULL,
  max_time REAL NOT NULL,
  received_at INTEGER NOT NULL,
  count INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  body_id INTEGER NOT NULL,
  PRIMARY KEY (segment, first_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX chunks_by_kind ON chunks (kind, segment);

-- A copy of each gap event, so that any page can list the gaps it passed without opening a chunk.
CREATE TABLE gaps (
  id INTEGER PRIMARY KEY,
  gap TEXT NOT NULL
) STRICT;

-- Running totals for each source.
CREATE TABLE sources (
  name TEXT PRIMARY KEY,
  stored INTEGER NOT NULL,
  throttled INTEGER NOT NULL,
  rejected INTEGER NOT NULL,
  live INTEGER NOT NULL,
  last_received_at INTEGER NOT NULL,
  last_problem TEXT
) STRICT, WITHOUT ROWID;

-- JSON values by namespace and key: subscriptions, and what apply needs to resume after a crash.
CREATE TABLE state (
  space TEXT NOT NULL,
  key TEXT NOT NULL,
  value TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  PRIMARY KEY (space, key)
) STRICT, WITHOUT ROWID;

-- Fights and captures. bytes is the size of their chunks; disk_bytes is how much storing them grew the file.
CREATE TABLE archives (
  id TEXT PRIMARY KEY,
  category TEXT NOT NULL,
  started_at REAL NOT NULL,
  updated_at INTEGER NOT NULL,
  open INTEGER NOT NULL,
  pinned INTEGER NOT NULL DEFAULT 0,
  count INTEGER NOT NULL DEFAULT 0,
  deleted INTEGER NOT NULL DEFAULT 0,
  bytes INTEGER NOT NULL DEFAULT 0,
  disk_bytes INTEGER NOT NULL DEFAULT 0,
  summary TEXT NOT NULL,
  summary_bytes INTEGER NOT NULL AS (octet_length(summary)) STORED
) STRICT;

CREATE INDEX archives_by_start ON archives (category, started_at);
CREATE INDEX archives_by_age ON archives (category, updated_at, open, pinned, disk_bytes, summary_bytes);

-- The chunks of each archive.
CREATE TABLE archive_parts (
  archive_id TEXT NOT NULL,
  body_id INTEGER NOT NULL,
  first_id INTEGER NOT NULL,
  last_id INTEGER NOT NULL,
  kind TEXT NOT NULL,
  type TEXT NOT NULL,
  min_time REAL NOT NULL,
  max_time REAL NOT NULL,
  count INTEGER NOT NULL,
  PRIMARY KEY (archive_id, body_id)
) STRICT, WITHOUT ROWID;

-- Recent changes, approval requests and refusals. times counts repeats.
CREATE TABLE audit (
  id INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  target TEXT NOT NULL,
  detail TEXT NOT NULL,
  times INTEGER NOT NULL DEFAULT 1
) STRICT;
