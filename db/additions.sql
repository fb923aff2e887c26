-- What has been added to the schema without raising its version. A release that lacks these still
-- uses the file, so each row hangs on a row of an older table, and goes when that one is replaced.

CREATE TABLE IF NOT EXISTS verdict_criteria (
  -- Private. A verdict without a row here was reached under unknown criteria.
  variant INTEGER NOT NULL,
  model INTEGER NOT NULL,
  schedule TEXT NOT NULL,
  criteria INTEGER NOT NULL, -- a hash of the tolerances, test ranges and generated inputs
  PRIMARY KEY (variant, model, schedule),
  FOREIGN KEY (variant, model, schedule) REFERENCES verdict ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS busy_timing (
  -- Private. The timings that were taken while other programs used the cores.
  variant INTEGER NOT NULL,
  model INTEGER NOT NULL,
  profile TEXT NOT NULL,
  shape TEXT NOT NULL,
  schedule TEXT NOT NULL,
  resident INTEGER NOT NULL,
  PRIMARY KEY (variant, model, profile, shape, schedule, resident),
  FOREIGN KEY (variant, model, profile, shape, schedule, resident) REFERENCES timing
    ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS publication_basis (
  -- Private. What a publication rests on.
  publication INTEGER PRIMARY KEY REFERENCES publication ON DELETE CASCADE,
  tolerances INTEGER NOT NULL, -- a hash of the tolerances and test ranges; 0: unknown
  busy INTEGER NOT NULL        -- 1: many of its timings are in busy_timing
);

CREATE INDEX IF NOT EXISTS rejected_verdict ON verdict (variant, model) WHERE rejection IS NOT NULL;
