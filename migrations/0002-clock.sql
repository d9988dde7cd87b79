-- The periods in which the system clock ran without a jump, oldest first. Retention measures age by them.
CREATE TABLE clock_spans (
  id INTEGER PRIMARY KEY,
  from_time INTEGER NOT NULL,
  to_time INTEGER NOT NULL
) STRICT;
