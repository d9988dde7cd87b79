-- The stretches of time in which the system clock ran without a leap, oldest first. Retention measures age by them.
CREATE TABLE clock_spans (
  id INTEGER PRIMARY KEY,
  from_time INTEGER NOT NULL,
  to_time INTEGER NOT NULL
) STRICT;
