-- Schema version 1: the public views, and the two private ones that they rest on.

CREATE VIEW newest_publication AS
  -- Private. The public views show only the newest revision of each kernel.
  SELECT * FROM publication p
  WHERE id = (SELECT id FROM publication
              WHERE machine = p.machine AND profile = p.profile AND kernel = p.kernel
              ORDER BY published_us DESC, id DESC LIMIT 1);

CREATE VIEW labelled_device AS
  -- Private.
  SELECT *, CASE backend WHEN 'cpu' THEN backend ELSE backend || ':' || number END AS label
  FROM device;

CREATE VIEW machines AS
  -- Public. One row for each kind of machine. `xover show` prints this machine's fingerprint.
  SELECT fingerprint AS machine, cpu,
         gpus, -- PCI vendor and product ids
         drivers,
         datetime(nullif(calibrated_us, 0) / 1000000, 'unixepoch') AS calibrated -- UTC
  FROM machine;

CREATE VIEW devices AS
  -- Public. Any label in this file means its row here, whatever the devices' order is now.
  SELECT d.machine, d.label AS device, d.backend, m.name, m.driver,
         m.is_gpu, -- 0 for the CPU, and for an OpenCL device that is really the CPU
         d.pci_id,
         round(m.startup_ns) AS startup_ns -- loading the driver and opening the device, once
  FROM labelled_device d JOIN model m ON m.id = d.model;

CREATE VIEW kernels AS
  -- Public. What has been calibrated.
  SELECT machine, profile, kernel,
         settled,           -- 0: a first result, which `xover calibrate` will refine
         cold, interval_ns, -- the profile's conditions: cold caches, and time between calls
         datetime(published_us / 1000000, 'unixepoch') AS calibrated -- UTC
  FROM newest_publication;

CREATE VIEW timings AS
  -- Public. One row for each shape, candidate and residency that was measured.
  SELECT p.machine, p.profile, p.kernel, d.label AS device, t.schedule, t.shape, t.size,
         -- 'host' includes the transfers; a label means that the data was on that device
         CASE WHEN t.resident THEN d.label ELSE 'host' END AS residency,
         round(t.median_ns, 1) AS median_ns, -- wall time until the result is usable
         round(t.spread_pct, 1) AS spread_pct, t.samples
  FROM newest_publication p
  CROSS JOIN publication_device pd ON pd.publication = p.id
  CROSS JOIN labelled_device d ON d.machine = p.machine AND d.slot = pd.slot
  CROSS JOIN publication_variant pv ON pv.publication = p.id
  CROSS JOIN timing t ON t.variant = pv.variant AND t.model = pd.model AND t.profile = p.profile
  WHERE t.median_ns > 0 AND NOT EXISTS (
    SELECT 1 FROM verdict WHERE variant = t.variant AND model = t.model
                            AND schedule = t.schedule AND rejection IS NOT NULL);

CREATE VIEW transfers AS
  -- Public. Copies between host and device, with the wait. Every profile uses these.
  SELECT d.machine, 'default' AS profile, d.label AS device,
         CASE t.direction WHEN 0 THEN 'upload' ELSE 'download' END AS direction,
         CASE t.host_memory WHEN 0 THEN 'pageable' WHEN 1 THEN 'pinned' ELSE 'shared' END
           AS host_memory,
         t.bytes, round(t.median_ns, 1) AS median_ns
  FROM labelled_device d JOIN transfer t ON t.model = d.model;

CREATE VIEW choices AS
  -- Public. What a call gets at each size along a series, once devices are started.
  SELECT p.machine, p.profile, p.kernel, c.series,
         coalesce(r.label, 'host') AS residency, -- where the data starts and must end
         c.min_size, c.max_size,                 -- inclusive; NULL: no end
         d.label AS device, w.schedule
  FROM newest_publication p
  CROSS JOIN choice c ON c.publication = p.id
  CROSS JOIN contender w ON w.publication = p.id AND w.position = c.contender
  CROSS JOIN labelled_device d ON d.machine = p.machine AND d.slot = w.slot
  LEFT JOIN labelled_device r ON r.machine = p.machine AND r.slot = c.residency;

CREATE VIEW crossovers AS
  -- Public. The sizes at which the choice changes.
  SELECT p.machine, p.profile, p.kernel, a.series, coalesce(r.label, 'host') AS residency,
         a.min_size AS size, -- the first size above
         bd.label AS below_device, bw.schedule AS below_schedule,
         ad.label AS above_device, aw.schedule AS above_schedule,
         a.low_size, a.high_size -- between which it lies, given the noise; NULL: no end
  FROM newest_publication p
  CROSS JOIN choice a ON a.publication = p.id
  CROSS JOIN choice b ON b.publication = p.id AND b.position = a.position - 1
                     AND b.series = a.series AND b.residency IS a.residency
  CROSS JOIN contender aw ON aw.publication = p.id AND aw.position = a.contender
  CROSS JOIN contender bw ON bw.publication = p.id AND bw.position = b.contender
  CROSS JOIN labelled_device ad ON ad.machine = p.machine AND ad.slot = aw.slot
  CROSS JOIN labelled_device bd ON bd.machine = p.machine AND bd.slot = bw.slot
  LEFT JOIN labelled_device r ON r.machine = p.machine AND r.slot = a.residency;

CREATE VIEW rejections AS
  -- Public. Candidates that gave wrong results, crashed, hung or did not compile.
  SELECT p.machine, p.profile, p.kernel, d.label AS device, v.schedule, v.rejection AS reason
  FROM newest_publication p
  CROSS JOIN publication_device pd ON pd.publication = p.id
  CROSS JOIN labelled_device d ON d.machine = p.machine AND d.slot = pd.slot
  CROSS JOIN publication_variant pv ON pv.publication = p.id
  CROSS JOIN verdict v ON v.variant = pv.variant AND v.model = pd.model
  WHERE v.rejection IS NOT NULL;

CREATE VIEW broken_icds AS
  -- Public. OpenCL ICD files that crashed or hung when loaded.
  SELECT machine, path, reason FROM broken_icd;
