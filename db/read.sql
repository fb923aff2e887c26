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

-- name: has_schema_1
SELECT count(*) = 6 FROM sqlite_master WHERE name IN (
  'overrides', 'verdict', 'contender', 'publication_variant', 'newest_publication', 'crossovers');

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

-- name: publication_tolerances
SELECT tolerances FROM publication_basis WHERE publication = :publication;

-- name: has_rejection
SELECT 1 FROM verdict WHERE rejection IS NOT NULL LIMIT 1;

-- name: doubted_verdicts
-- Every verdict on each variant that had a schedule rejected on one of the machine's devices, under
-- any profile and on any machine. What was found under another driver stands until the variant has
-- been verified under this one; likewise for another version of its library.
SELECT d.slot, x.id, x.library_version, v.schedule, substr(v.rejection, 1, 500)
FROM (SELECT DISTINCT variant, model FROM verdict WHERE rejection IS NOT NULL) r
CROSS JOIN model m ON m.id = r.model
CROSS JOIN device d ON d.machine = :machine AND d.backend = m.backend
CROSS JOIN model own ON own.id = d.model AND own.name = m.name
CROSS JOIN variant x ON x.id = r.variant
CROSS JOIN verdict v ON v.variant = r.variant AND v.model = r.model
WHERE (r.model = d.model OR
       NOT EXISTS (SELECT 1 FROM verdict WHERE variant = r.variant AND model = d.model))
  AND (x.library_version = '' OR x.library_version = coalesce((
    SELECT y.library_version FROM publication p
    CROSS JOIN publication_variant pv ON pv.publication = p.id
    CROSS JOIN variant y ON y.id = pv.variant
    WHERE p.machine = :machine AND y.library_version <> ''
      AND (y.backend, y.name, y.key) = (x.backend, x.name, x.key)
      AND p.signature IN (SELECT signature FROM publication q CROSS JOIN publication_variant
                          ON publication = q.id AND variant = x.id)
    ORDER BY p.published_us DESC LIMIT 1), x.library_version));

-- name: applicable_overrides
SELECT rowid, kernel, series, residency, device, schedule, min_size, max_size FROM overrides
WHERE lower(trim(coalesce(machine, ''), char(9, 10, 13, 32))) IN ('', :fingerprint, :machine)
  AND lower(trim(coalesce(profile, ''), char(9, 10, 13, 32))) IN ('', lower(:profile))
ORDER BY rowid DESC;

-- name: image
SELECT checksum, content FROM image WHERE id = :image;
