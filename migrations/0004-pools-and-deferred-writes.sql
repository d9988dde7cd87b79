-- A pool is a chunk that the rare types of one kind share. Its type_id is 0, and its types are listed here: for each, the
-- id of its row in types, the number of its events and the id of the last, counted from the chunk's first.
CREATE TABLE pools (
  body_id INTEGER PRIMARY KEY,
  type_ids TEXT NOT NULL,
  counts TEXT NOT NULL,
  last_ids TEXT NOT NULL
) STRICT;

-- A small commit keeps its changes to other tables in its raw row. Those of the rows up to this seq have been made.
ALTER TABLE log ADD COLUMN folded_through INTEGER NOT NULL DEFAULT 0;

-- Finds the oldest trash, and the fights of format 3, which have no such key, without reading every summary.
CREATE INDEX fights_by_trash ON archives (iif(json_valid(summary), summary ->> 'trash', 0), updated_at)
  WHERE category = 'encounters' AND NOT open;
