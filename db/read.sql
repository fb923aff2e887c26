-- The statements behind snapshot.h. A line "-- name: ..." starts each group; see query.h.

-- name: configure
PRAGMA trusted_schema = OFF;

-- name: begin_reading
BEGIN;

-- name: begin_writing
BEGIN IMMEDIATE;

-- name: commit
COMMIT;

-- name: rollback
ROLLBACK;

-- name: schema_version
PRAGMA user_version;

-- name: page_size
PRAGMA page_size;

-- name: stream_pages
-- Each page is read once, and memory that is reused need not be faulted in.
PRAGMA cache_size = 16;

-- name: same_machine
SELECT fingerprint FROM machine WHERE fingerprint = :fingerprint AND calibrated_us > 0;

-- name: same_hardware
SELECT fingerprint FROM machine
WHERE cpu = :cpu AND gpus = :gpus AND calibrated_us > 0 AND fingerprint <> :fingerprint
ORDER BY calibrated_us DESC LIMIT 1;

-- name: same_cpu
SELECT fingerprint FROM machine WHERE cpu = :cpu AND calibrated_us > 0
ORDER BY calibrated_us DESC LIMIT 1;

-- name: first_broken_icd
SELECT path FROM broken_icd WHERE machine = :fingerprint LIMIT 1;

-- name: machine_devices
SELECT d.slot, d.model, d.label, m.name, m.driver, d.pci_id, m.is_gpu, m.shares_host_memory
FROM labelled_device d CROSS JOIN model m ON m.id = d.model
WHERE d.machine = :machine ORDER BY d.backend, d.number;

-- name: model_startup
SELECT startup_ns FROM model WHERE id = :model;

-- name: model_transfers
SELECT direction, host_memory, bytes, median_ns FROM transfer WHERE model = :model
ORDER BY direction, host_memory, bytes;

-- name: machine_publications
SELECT id, kernel, profile FROM publication p
WHERE machine = :machine AND profile = :profile AND NOT EXISTS (
  SELECT 1 FROM publication WHERE machine = :unless_on AND profile = p.profile AND kernel = p.kernel)
ORDER BY published_us DESC, id DESC;

-- name: publication
SELECT signature, revision, settled, dimension_count, contender_count, choice_count
FROM publication WHERE id = :publication;

-- name: publication_contenders
SELECT position, slot, schedule, variant_key, startup_ns, points FROM contender
WHERE publication = :publication ORDER BY position;

-- name: publication_choices
SELECT series, residency, min_size, max_size, contender FROM choice
WHERE publication = :publication ORDER BY position;

-- name: applicable_overrides
SELECT rowid, kernel, series, residency, device, schedule, min_size, max_size FROM overrides
WHERE lower(trim(coalesce(machine, ''))) IN ('', :fingerprint, :machine)
  AND lower(trim(coalesce(profile, ''))) IN ('', lower(:profile))
ORDER BY rowid DESC;

-- name: image
SELECT checksum, content FROM image WHERE id = :image;
