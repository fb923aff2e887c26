-- The statements that add a copy of another database, attached as `other`, to this one.

-- name: integrity_check
PRAGMA integrity_check(1);

-- name: foreign_key_check
PRAGMA foreign_key_check;

-- name: touch_every_table
SELECT * FROM machines, devices, kernels, timings, transfers, choices, rejections, broken_icds,
  overrides, revision, variant, image, publication_image LIMIT 0;

-- name: all_publications
SELECT id FROM publication;

-- name: all_images
SELECT checksum, content, id FROM image;

-- name: count_impossible_timings
-- To SQLite, text is above every number.
SELECT count(*) FROM timing
WHERE NOT (median_ns BETWEEN 0 AND 1e18 AND noise BETWEEN 0 AND 1e6 AND samples BETWEEN 0 AND 1e9);

-- name: attach
ATTACH '' AS other;

-- name: detach
DETACH other;

-- name: count_new_machines
SELECT count(*) FROM other.machine WHERE fingerprint NOT IN (SELECT fingerprint FROM main.machine);

-- name: merge_models
INSERT OR IGNORE INTO main.model SELECT * FROM other.model;
-- The longer list of transfers wins whole.
CREATE TEMP TABLE better AS SELECT id FROM other.model o
WHERE (SELECT count(*) FROM other.transfer WHERE model = o.id) >
      (SELECT count(*) FROM main.transfer WHERE model = o.id);
UPDATE main.model SET startup_ns = (SELECT startup_ns FROM other.model o WHERE o.id = model.id)
WHERE id IN temp.better;
DELETE FROM main.transfer WHERE model IN temp.better;
INSERT INTO main.transfer SELECT * FROM other.transfer WHERE model IN temp.better;
DROP TABLE temp.better;

-- name: merge_machines
-- The later look at a machine knows its drivers and broken ICD files best.
CREATE TEMP TABLE later AS SELECT fingerprint FROM other.machine o WHERE NOT EXISTS (
  SELECT 1 FROM main.machine WHERE fingerprint = o.fingerprint AND probed_us >= o.probed_us);
INSERT INTO main.machine SELECT * FROM other.machine WHERE true
ON CONFLICT (fingerprint) DO UPDATE SET probed_us = max(probed_us, excluded.probed_us),
  calibrated_us = max(calibrated_us, excluded.calibrated_us)
WHERE excluded.probed_us > probed_us OR excluded.calibrated_us > calibrated_us;
DELETE FROM main.broken_icd WHERE machine IN temp.later;
INSERT INTO main.broken_icd SELECT * FROM other.broken_icd WHERE machine IN temp.later;
UPDATE main.device SET model = coalesce(
  (SELECT model FROM other.device o WHERE o.machine = device.machine AND o.slot = device.slot), model)
WHERE machine IN temp.later;
DROP TABLE temp.later;
-- Labels here keep their meaning: a new device whose label is taken gets a higher number.
INSERT OR IGNORE INTO main.device SELECT * FROM other.device;
INSERT INTO main.device
SELECT machine, slot, backend,
       number + 1 + (SELECT max(number) FROM main.device
                     WHERE machine = o.machine AND backend = o.backend),
       model, pci_id
FROM other.device o
WHERE NOT EXISTS (SELECT 1 FROM main.device WHERE machine = o.machine AND slot = o.slot);

-- name: merge_timings
INSERT OR IGNORE INTO main.variant SELECT * FROM other.variant;
-- One wrong result outweighs any number of right ones.
INSERT INTO main.verdict SELECT * FROM other.verdict WHERE true
ON CONFLICT (variant, model, schedule) DO UPDATE SET rejection = excluded.rejection
WHERE rejection IS NULL AND excluded.rejection IS NOT NULL;
-- More samples win, then less noise.
INSERT INTO main.timing SELECT * FROM other.timing WHERE true
ON CONFLICT (variant, model, profile, shape, schedule, resident) DO UPDATE
SET (median_ns, spread_pct, noise, samples, effort) =
    (excluded.median_ns, excluded.spread_pct, excluded.noise, excluded.samples, excluded.effort)
WHERE (excluded.samples, -excluded.noise, -excluded.median_ns) > (samples, -noise, -median_ns);

-- name: drop_rejected_publications
-- Neither file's choices may rest on a candidate that the other saw fail.
DELETE FROM other.publication WHERE id IN (
  SELECT c.publication FROM other.contender c
  CROSS JOIN other.publication_device d ON d.publication = c.publication AND d.slot = c.slot
  CROSS JOIN other.publication_variant p ON p.publication = c.publication
  CROSS JOIN main.verdict v ON v.variant = p.variant AND v.model = d.model AND v.schedule = c.schedule
  WHERE v.rejection IS NOT NULL);
DELETE FROM main.publication WHERE id IN (
  SELECT c.publication FROM main.contender c
  CROSS JOIN main.publication_device d ON d.publication = c.publication AND d.slot = c.slot
  CROSS JOIN main.publication_variant p ON p.publication = c.publication
  CROSS JOIN other.verdict v ON v.variant = p.variant AND v.model = d.model AND v.schedule = c.schedule
  WHERE v.rejection IS NOT NULL);

-- name: keep_better_publications
-- A settled result wins, then more samples, then the later. The losers go from both files.
DELETE FROM other.publication WHERE id IN (
  SELECT id FROM other.publication o JOIN main.publication m USING (id)
  WHERE (m.settled, m.samples, m.published_us) >= (o.settled, o.samples, o.published_us));
DELETE FROM main.publication WHERE id IN (SELECT id FROM other.publication);

-- name: count_other_publications
SELECT count(*) FROM other.publication;

-- name: merge_publications
INSERT INTO main.publication SELECT * FROM other.publication;
INSERT INTO main.publication_device SELECT * FROM other.publication_device;
INSERT INTO main.publication_variant SELECT * FROM other.publication_variant;
INSERT INTO main.publication_image SELECT * FROM other.publication_image;
INSERT INTO main.contender SELECT * FROM other.contender;
INSERT INTO main.choice SELECT * FROM other.choice;
INSERT OR IGNORE INTO main.revision
SELECT * FROM other.revision WHERE id IN (SELECT revision FROM other.publication);
INSERT OR IGNORE INTO main.image
SELECT * FROM other.image WHERE id IN (SELECT image FROM other.publication_image);

-- name: merge_overrides
INSERT INTO main.overrides SELECT * FROM other.overrides o WHERE NOT EXISTS (
  SELECT 1 FROM main.overrides
  WHERE (kernel, series, residency, min_size, max_size, device, schedule, machine, profile) IS
        (o.kernel, o.series, o.residency, o.min_size, o.max_size, o.device, o.schedule, o.machine,
         o.profile))
ORDER BY o.rowid;
