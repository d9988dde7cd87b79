-- The range of times in each segment, so that a search by time need not read the row of every chunk.
CREATE TABLE segments (
  id INTEGER PRIMARY KEY,
  min_time REAL NOT NULL,
  max_time REAL NOT NULL
) STRICT;

INSERT INTO segments SELECT segment, min(min_time), max(max_time) FROM chunks GROUP BY segment;
