-- The statements that record machines and devices, and hand results back to the tuner.

-- name: quick_check
PRAGMA quick_check(1);

-- name: try_writing
-- Only a write shows whether the journal can be made: better now than after measuring.
INSERT INTO overrides DEFAULT VALUES;
ROLLBACK;
BEGIN;

-- name: put_machine
INSERT INTO machine (fingerprint, cpu, gpus, drivers, probed_us)
VALUES (:machine, :cpu, :gpus, :drivers, :now_us)
ON CONFLICT (fingerprint) DO UPDATE
SET cpu = :cpu, gpus = :gpus, drivers = :drivers, probed_us = :now_us;

-- name: device_rows
SELECT slot, model, backend, number FROM device WHERE machine = :machine
ORDER BY backend, number;

-- name: put_device
INSERT INTO model (id, backend, name, driver, is_gpu, shares_host_memory)
VALUES (:model, :backend, :name, :driver, :is_gpu, :shares_host_memory)
ON CONFLICT (id) DO UPDATE SET backend = :backend, name = :name, driver = :driver,
  is_gpu = :is_gpu, shares_host_memory = :shares_host_memory;
INSERT OR REPLACE INTO device VALUES (:machine, :slot, :backend, :number, :model, :pci_id);

-- name: reset_model
UPDATE model SET startup_ns = :startup_ns WHERE id = :model;
DELETE FROM transfer WHERE model = :model;

-- name: put_transfer
INSERT OR REPLACE INTO transfer VALUES (:model, :direction, :host_memory, :bytes, :median_ns);

-- name: clear_broken_icds
DELETE FROM broken_icd WHERE machine = :machine;

-- name: put_broken_icd
INSERT OR REPLACE INTO broken_icd VALUES (:machine, :path, :reason);

-- name: variant_timings
SELECT schedule, shape, size, resident, median_ns, spread_pct, noise, samples, effort,
       b.variant IS NOT NULL
FROM timing LEFT JOIN busy_timing b USING (variant, model, profile, shape, schedule, resident)
WHERE variant = :variant AND model = :model AND profile = :profile;

-- name: variant_verdicts
SELECT schedule, rejection, startup_ns, criteria
FROM verdict LEFT JOIN verdict_criteria USING (variant, model, schedule)
WHERE variant = :variant AND model = :model;

-- name: nearest_publication
SELECT id, cold, interval_ns FROM publication
WHERE machine = :machine AND profile = :profile AND kernel = :kernel
ORDER BY revision = :revision DESC, published_us DESC LIMIT 1;

-- name: publication_variants
SELECT v.backend, v.name, v.key, v.library_version
FROM publication_variant p JOIN variant v ON v.id = p.variant
WHERE p.publication = :publication ORDER BY v.backend, v.name;

-- name: publication_covers
SELECT count(*) FROM publication_device
WHERE publication = :publication AND slot = :slot AND model = :model;

-- name: count_rejected_contenders
SELECT count(*) FROM contender c
CROSS JOIN publication_device d ON d.publication = c.publication AND d.slot = c.slot
CROSS JOIN publication_variant p ON p.publication = c.publication
CROSS JOIN verdict v ON v.variant = p.variant AND v.model = d.model AND v.schedule = c.schedule
WHERE c.publication = :publication AND v.rejection IS NOT NULL;

-- name: publication_images
SELECT checksum, content, publication_image.image
FROM publication_image LEFT JOIN image ON image.id = publication_image.image
WHERE publication = :publication;

-- name: profile_conditions
SELECT cold, interval_ns FROM publication WHERE profile = :profile
ORDER BY published_us DESC LIMIT 1;
