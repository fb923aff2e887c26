-- Schema version 1: the tables. Comments are inside the statements, where `.schema` shows them.
-- Every id is a hash of what it names, so ids agree between files, and merging is a union.

CREATE TABLE overrides (
  -- Public, and yours to edit: a row pins a device or a schedule, and survives calibration.
  --   INSERT INTO overrides (kernel, min_size, device) VALUES ('add_i32', 1e6, 'cuda:0');
  -- NULL means any. The newest row that applies wins. `xover status` checks the rows.
  kernel TEXT,
  series TEXT,
  residency TEXT,   -- 'host', or the label of the device that holds the data
  min_size NUMERIC, -- inclusive
  max_size NUMERIC, -- inclusive
  device TEXT,      -- 'cpu', 'cuda:0', or a back end such as 'opencl'
  schedule TEXT,    -- the parts to fix, such as 'threads=1'
  machine TEXT,     -- a fingerprint from `machines`
  profile TEXT
);

CREATE TABLE machine (
  -- Private, like every table with a singular name: read the views, whose names are plural.
  -- A machine is hardware and drivers; identical ones share a row.
  fingerprint TEXT NOT NULL PRIMARY KEY,
  cpu TEXT NOT NULL,
  gpus TEXT NOT NULL,
  drivers TEXT NOT NULL,
  probed_us INTEGER NOT NULL,              -- when its devices were listed, since 1970
  calibrated_us INTEGER NOT NULL DEFAULT 0 -- of its latest publication; 0: it has none
) WITHOUT ROWID;
CREATE INDEX machine_by_hardware ON machine (cpu, gpus, calibrated_us);
CREATE INDEX machine_by_cpu ON machine (cpu, calibrated_us);

CREATE TABLE model (
  -- Private. What results belong to: a model of device under one driver, in any machine.
  id INTEGER PRIMARY KEY,
  backend TEXT NOT NULL,
  name TEXT NOT NULL,
  driver TEXT NOT NULL,
  is_gpu INTEGER NOT NULL,
  shares_host_memory INTEGER NOT NULL,
  startup_ns REAL NOT NULL DEFAULT 0 -- loading the driver and opening it; 0: not measured
);

CREATE TABLE device (
  -- Private. A machine's devices, with the labels that they had when first seen.
  machine TEXT NOT NULL REFERENCES machine ON DELETE CASCADE,
  slot INTEGER NOT NULL, -- back end, name and which twin: the same under any driver or order
  backend TEXT NOT NULL,
  number INTEGER NOT NULL,
  model INTEGER NOT NULL REFERENCES model,
  pci_id TEXT NOT NULL,
  PRIMARY KEY (machine, slot),
  UNIQUE (machine, backend, number)
) WITHOUT ROWID;

CREATE TABLE transfer (
  -- Private.
  model INTEGER NOT NULL REFERENCES model ON DELETE CASCADE,
  direction INTEGER NOT NULL CHECK (direction IN (0, 1)),        -- upload, download
  host_memory INTEGER NOT NULL CHECK (host_memory IN (0, 1, 2)), -- pageable, pinned, shared
  bytes NUMERIC NOT NULL,
  median_ns REAL NOT NULL,
  PRIMARY KEY (model, direction, host_memory, bytes)
) WITHOUT ROWID;

CREATE TABLE broken_icd (
  -- Private.
  machine TEXT NOT NULL REFERENCES machine ON DELETE CASCADE,
  path TEXT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (machine, path)
) WITHOUT ROWID;

CREATE TABLE revision (
  -- Private. A kernel as one build described it, so that it can be explained without its module.
  id INTEGER PRIMARY KEY,
  description TEXT NOT NULL -- JSON
);

CREATE TABLE variant (
  -- Private. Its id covers the kernel's signature and all the columns.
  id INTEGER PRIMARY KEY,
  backend TEXT NOT NULL,
  name TEXT NOT NULL,
  key INTEGER NOT NULL,
  library_version TEXT NOT NULL
);

CREATE TABLE timing (
  -- Private. The latest measurement, shared by every machine that has the model.
  variant INTEGER NOT NULL REFERENCES variant ON DELETE CASCADE,
  model INTEGER NOT NULL,
  profile TEXT NOT NULL,
  shape TEXT NOT NULL,
  schedule TEXT NOT NULL,
  resident INTEGER NOT NULL,
  size NUMERIC NOT NULL,
  median_ns REAL NOT NULL, -- 0: cannot run at this shape
  spread_pct REAL NOT NULL,
  noise REAL NOT NULL,     -- of the median, as a fraction of it
  samples INTEGER NOT NULL,
  effort INTEGER NOT NULL,
  PRIMARY KEY (variant, model, profile, shape, schedule, resident)
) WITHOUT ROWID;

CREATE TABLE verdict (
  -- Private. What checking a candidate against the reference found.
  variant INTEGER NOT NULL REFERENCES variant ON DELETE CASCADE,
  model INTEGER NOT NULL,
  schedule TEXT NOT NULL,
  rejection TEXT, -- NULL: it passed
  startup_ns REAL NOT NULL,
  PRIMARY KEY (variant, model, schedule)
) WITHOUT ROWID;

CREATE TABLE image (
  -- Private. Compiled programs, so that applications need no compiler.
  id INTEGER PRIMARY KEY,
  checksum INTEGER NOT NULL,
  content BLOB NOT NULL
);

CREATE TABLE publication (
  -- Private. What the dispatcher reads for one machine, profile and revision. It is written with
  -- the rows that refer to it, in one transaction. A kernel's few latest revisions are kept.
  id INTEGER PRIMARY KEY,
  machine TEXT NOT NULL REFERENCES machine ON DELETE CASCADE,
  profile TEXT NOT NULL,
  kernel TEXT NOT NULL,
  signature INTEGER NOT NULL, -- of the name, dimensions, arguments and size
  revision INTEGER NOT NULL,
  published_us INTEGER NOT NULL,
  settled INTEGER NOT NULL,   -- 0: only a first result
  samples INTEGER NOT NULL,   -- behind it in all
  cold INTEGER NOT NULL,
  interval_ns REAL NOT NULL,
  dimension_count INTEGER NOT NULL,
  contender_count INTEGER NOT NULL,
  choice_count INTEGER NOT NULL
);
CREATE INDEX publication_by_kernel ON publication (machine, profile, kernel, published_us);

CREATE TABLE publication_device (
  -- Private. The devices that took part.
  publication INTEGER NOT NULL REFERENCES publication ON DELETE CASCADE,
  slot INTEGER NOT NULL,
  model INTEGER NOT NULL,
  PRIMARY KEY (publication, slot)
) WITHOUT ROWID;

CREATE TABLE publication_variant (
  -- Private. A variant, with its timings, lives while some publication lists it.
  publication INTEGER NOT NULL REFERENCES publication ON DELETE CASCADE,
  variant INTEGER NOT NULL,
  PRIMARY KEY (publication, variant)
) WITHOUT ROWID;

CREATE TABLE publication_image (
  -- Private. An image lives while some publication lists it.
  publication INTEGER NOT NULL REFERENCES publication ON DELETE CASCADE,
  image INTEGER NOT NULL,
  PRIMARY KEY (publication, image)
) WITHOUT ROWID;

CREATE TABLE contender (
  -- Private. A candidate that wins somewhere, at least on its own device.
  publication INTEGER NOT NULL REFERENCES publication ON DELETE CASCADE,
  position INTEGER NOT NULL,
  slot INTEGER NOT NULL,
  schedule TEXT NOT NULL,
  variant_key INTEGER NOT NULL,
  startup_ns REAL NOT NULL,
  points BLOB NOT NULL, -- little-endian: 64-bit shapes, 3 floats for each, a 64-bit checksum
  UNIQUE (publication, position)
);

CREATE TABLE choice (
  -- Private.
  publication INTEGER NOT NULL REFERENCES publication ON DELETE CASCADE,
  position INTEGER NOT NULL, -- by series, residency and size
  series TEXT NOT NULL,
  residency INTEGER,         -- a slot; NULL: host
  min_size NUMERIC NOT NULL,
  max_size NUMERIC,
  contender INTEGER NOT NULL,
  low_size NUMERIC NOT NULL,
  high_size NUMERIC,
  PRIMARY KEY (publication, position)
) WITHOUT ROWID;
