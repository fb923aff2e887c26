-- The statements that publish one kernel's results, in the order in which they run.

-- name: begin_publication
DELETE FROM publication WHERE id = :publication;
INSERT OR REPLACE INTO revision VALUES (:revision, :description);
-- It is the machine's newest even if the clock was set back.
UPDATE machine SET calibrated_us = max(:now_us, CAST(calibrated_us AS INTEGER) + 1)
WHERE fingerprint = :machine;
INSERT INTO publication VALUES (
  :publication, :machine, :profile, :kernel, :signature, :revision,
  (SELECT calibrated_us FROM machine WHERE fingerprint = :machine), :settled, 0, :cold,
  :interval_ns, :dimension_count, :contender_count, :choice_count);
INSERT INTO publication_basis VALUES (:publication, :tolerances, :busy);

-- name: list_device
INSERT INTO publication_device VALUES (:publication, :slot, :model);

-- name: list_variant
INSERT OR IGNORE INTO variant VALUES (:variant, :backend, :name, :key, :library_version);
INSERT OR IGNORE INTO publication_variant VALUES (:publication, :variant);

-- name: drop_measurements
DELETE FROM timing
WHERE variant IN (SELECT variant FROM publication_variant WHERE publication = :publication)
  AND model IN (SELECT model FROM publication_device WHERE publication = :publication)
  AND profile = :profile;
DELETE FROM verdict
WHERE variant IN (SELECT variant FROM publication_variant WHERE publication = :publication)
  AND model IN (SELECT model FROM publication_device WHERE publication = :publication);

-- name: put_timing
INSERT OR REPLACE INTO timing VALUES (:variant, :model, :profile, :shape, :schedule, :resident,
  :size, :median_ns, :spread_pct, :noise, :samples, :effort);

-- name: mark_busy
INSERT INTO busy_timing VALUES (:variant, :model, :profile, :shape, :schedule, :resident);

-- name: put_verdict
INSERT OR REPLACE INTO verdict VALUES (:variant, :model, :schedule, :rejection, :startup_ns);

-- name: put_criteria
INSERT INTO verdict_criteria VALUES (:variant, :model, :schedule, :criteria);

-- name: put_contender
INSERT INTO contender
VALUES (:publication, :position, :slot, :schedule, :variant_key, :startup_ns, :points);

-- name: put_choice
INSERT INTO choice VALUES (:publication, :position, :series, CASE WHEN :resident THEN :slot END,
  :min_size, :max_size, :contender, :low_size, :high_size);

-- name: put_image
INSERT OR REPLACE INTO image SELECT :image, :checksum, :content WHERE :content IS NOT NULL;
INSERT OR IGNORE INTO publication_image VALUES (:publication, :image);

-- name: end_publication
UPDATE publication SET samples = (
  SELECT CAST(total(samples) AS INTEGER) FROM timing
  WHERE variant IN (SELECT variant FROM publication_variant WHERE publication = :publication)
    AND model IN (SELECT model FROM publication_device WHERE publication = :publication)
    AND profile = :profile)
WHERE id = :publication;
-- Applications and releases may share a kernel's name, but every revision kept is also loaded by
-- xover_open. So 3 are kept of one signature, and 8 of one name.
DELETE FROM publication WHERE id IN (
  SELECT id FROM publication
  WHERE machine = :machine AND profile = :profile AND kernel = :kernel AND signature = :signature
  ORDER BY published_us DESC LIMIT -1 OFFSET 3);
DELETE FROM publication WHERE id IN (
  SELECT id FROM publication WHERE machine = :machine AND profile = :profile AND kernel = :kernel
  ORDER BY published_us DESC LIMIT -1 OFFSET 8);

-- name: collect_garbage
DELETE FROM revision WHERE id NOT IN (SELECT revision FROM publication);
DELETE FROM variant WHERE id NOT IN (SELECT variant FROM publication_variant);
DELETE FROM image WHERE id NOT IN (SELECT image FROM publication_image);
