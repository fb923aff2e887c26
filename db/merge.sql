-- The statements that add a copy of another database, attached as `other`, to this one.

-- name: integrity_check
PRAGMA integrity_check(1);

-- name: foreign_key_check
PRAGMA foreign_key_check;

-- name: touch_every_table
SELECT * FROM machines, devices, kernels, timings, transfers, choices, rejections, broken_icds,
  overrides, revision, variant, image, publication_image LIMIT 0;
SELECT rowid, kernel, series, residency, min_size, max_size, device, schedule, machine, profile
FROM overrides LIMIT 0;

-- name: all_publications
SELECT id FROM publication;

-- name: all_images
SELECT checksum, content, id FROM image;

-- name: count_impossible_timings
-- To SQLite, text is above every number.
SELECT count(*) FROM timing
WHERE NOT (median_ns BETWEEN 0 AND 1e18 AND noise BETWEEN 0 AND 1e6 AND samples BETWEEN 0 AND 1e9);

-- name: attach
-- In memory, so that a full disk can only be this file's.
PRAGMA temp_store = MEMORY;
ATTACH ':memory:' AS other;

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

-- name: merge_verdicts
INSERT OR IGNORE INTO main.variant SELECT * FROM other.variant;
-- One wrong result outweighs any number of right ones.
DELETE FROM main.verdict WHERE rejection IS NULL AND (variant, model, schedule) IN (
  SELECT variant, model, schedule FROM other.verdict WHERE rejection IS NOT NULL);
INSERT OR IGNORE INTO main.verdict SELECT * FROM other.verdict;
-- Criteria belong with the outcome that they gave.
INSERT OR IGNORE INTO main.verdict_criteria
SELECT c.* FROM other.verdict_criteria c
CROSS JOIN other.verdict o USING (variant, model, schedule)
CROSS JOIN main.verdict m USING (variant, model, schedule)
WHERE (o.rejection IS NULL) = (m.rejection IS NULL);

-- name: drop_busy_timings
-- A timing from a busy machine gives way to one from a quiet machine, in either file.
DELETE FROM other.timing WHERE (variant, model, profile, shape, schedule, resident) IN (
  SELECT b.* FROM other.busy_timing b
  CROSS JOIN main.timing USING (variant, model, profile, shape, schedule, resident)
  EXCEPT SELECT * FROM main.busy_timing);
DELETE FROM main.timing WHERE (variant, model, profile, shape, schedule, resident) IN (
  SELECT b.* FROM main.busy_timing b
  CROSS JOIN other.timing USING (variant, model, profile, shape, schedule, resident)
  EXCEPT SELECT * FROM other.busy_timing);

-- name: merge_timings
-- More samples win, then less noise.
INSERT INTO main.timing SELECT * FROM other.timing WHERE true
ON CONFLICT (variant, model, profile, shape, schedule, resident) DO UPDATE
SET (median_ns, spread_pct, noise, samples, effort) =
    (excluded.median_ns, excluded.spread_pct, excluded.noise, excluded.samples, excluded.effort)
WHERE (excluded.samples, -excluded.noise, -excluded.median_ns) > (samples, -noise, -median_ns);

-- name: merge_busy_timings
INSERT OR IGNORE INTO main.busy_timing SELECT * FROM other.busy_timing;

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
-- A settled result wins, then a quiet one, then more samples, then the later. The losers go from
-- both files.
DELETE FROM other.publication WHERE id IN (
  SELECT id FROM other.publication o JOIN main.publication m USING (id)
  LEFT JOIN other.publication_basis ob ON ob.publication = id
  LEFT JOIN main.publication_basis mb ON mb.publication = id
  WHERE (m.settled, mb.busy IS NOT 1, m.samples, m.published_us) >=
        (o.settled, ob.busy IS NOT 1, o.samples, o.published_us));
DELETE FROM main.publication WHERE id IN (SELECT id FROM other.publication);

-- name: count_other_publications
SELECT count(*) FROM other.publication;

-- name: merge_publications
INSERT INTO main.publication SELECT * FROM other.publication;
INSERT INTO main.publication_basis SELECT * FROM other.publication_basis;
INSERT INTO main.publication_device SELECT * FROM other.publication_device;
INSERT INTO main.publication_variant SELECT * FROM other.publication_variant;
INSERT INTO main.publication_image SELECT * FROM other.publication_image;
INSERT INTO main.contender SELECT * FROM other.contender;
INSERT INTO main.choice SELECT * FROM other.choice;
INSERT OR IGNORE INTO main.revision
SELECT * FROM other.revision WHERE id IN (SELECT revision FROM other.publication);
INSERT OR IGNORE INTO main.image
SELECT * FROM other.image WHERE id IN (SELECT image FROM other.publication_image);

-- name: place_overrides
-- The newest row wins, so each file's order must survive. A rule's n-th copy in the other file is
-- its n-th copy here. A new row goes just before the first of this file's rows that outranks it in
-- the other file, or else last; the rows from there on are numbered afresh.
CREATE TEMP TABLE placed (id INTEGER PRIMARY KEY, own INTEGER UNIQUE, theirs INTEGER);
WITH
  rule AS (
    SELECT rowid AS own, NULL AS theirs, kernel, series, residency, min_size, max_size, device,
           schedule, machine, profile FROM main.overrides
    UNION ALL
    SELECT NULL, rowid, kernel, series, residency, min_size, max_size, device,
           schedule, machine, profile FROM other.overrides),
  copy AS (
    SELECT *, row_number() OVER (
      PARTITION BY own IS NULL, kernel, series, residency, min_size, max_size, device, schedule,
                   machine, profile ORDER BY own, theirs) AS number FROM rule),
  pair AS (
    SELECT max(own) AS own, max(theirs) AS theirs FROM copy
    GROUP BY number, kernel, series, residency, min_size, max_size, device, schedule, machine,
             profile),
  last AS (SELECT coalesce(max(rowid), 0) AS id FROM main.overrides),
  ranked AS (
    SELECT own, theirs,
           coalesce(own, min(CASE WHEN theirs IS NOT NULL THEN own END) OVER (ORDER BY theirs DESC),
                    (SELECT id + 1 FROM last)) AS place FROM pair)
INSERT INTO temp.placed
SELECT (SELECT id FROM last) + row_number() OVER (ORDER BY place, own IS NOT NULL, theirs),
       own, theirs
FROM ranked WHERE place >= (SELECT min(place) FROM ranked WHERE own IS NULL);
UPDATE main.overrides SET rowid = (SELECT id FROM temp.placed WHERE own = overrides.rowid)
WHERE rowid IN (SELECT own FROM temp.placed);

-- name: merge_overrides
INSERT INTO main.overrides
  (rowid, kernel, series, residency, min_size, max_size, device, schedule, machine, profile)
SELECT p.id, kernel, series, residency, min_size, max_size, device, schedule, machine, profile
FROM temp.placed p CROSS JOIN other.overrides o ON o.rowid = p.theirs WHERE p.own IS NULL;

-- name: end_overrides
DROP TABLE temp.placed;
