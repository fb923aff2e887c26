-- The statements behind store_query. Machines are a range, so that one or all use the same index.

-- name: view_machines
SELECT * FROM machines WHERE machine BETWEEN :first_machine AND :last_machine ORDER BY machine;

-- name: view_devices
SELECT * FROM devices WHERE machine BETWEEN :first_machine AND :last_machine
ORDER BY machine, backend, length(device), device;

-- name: view_broken_icds
SELECT * FROM broken_icds WHERE machine BETWEEN :first_machine AND :last_machine
ORDER BY machine, path;

-- name: view_kernels
SELECT * FROM kernels WHERE machine BETWEEN :first_machine AND :last_machine
  AND profile = coalesce(:profile, profile) AND kernel = coalesce(:kernel, kernel)
ORDER BY machine, profile, kernel;

-- name: view_descriptions
SELECT k.kernel, r.description
FROM (SELECT DISTINCT kernel FROM publication WHERE kernel = coalesce(:kernel, kernel)) k
JOIN revision r ON r.id = (
  SELECT revision FROM publication WHERE kernel = k.kernel
  ORDER BY machine IS :first_machine DESC, profile IS :profile DESC, published_us DESC LIMIT 1)
ORDER BY k.kernel;

-- name: view_timings
SELECT * FROM timings WHERE machine BETWEEN :first_machine AND :last_machine
  AND profile = coalesce(:profile, profile) AND kernel = coalesce(:kernel, kernel)
ORDER BY machine, profile, kernel, residency <> 'host', residency, device, size, shape, median_ns;

-- name: view_transfers
SELECT * FROM transfers WHERE machine BETWEEN :first_machine AND :last_machine
ORDER BY machine, device, direction DESC, host_memory, bytes;

-- name: view_choices
SELECT * FROM choices WHERE machine BETWEEN :first_machine AND :last_machine
  AND profile = coalesce(:profile, profile) AND kernel = coalesce(:kernel, kernel)
ORDER BY machine, profile, kernel, series <> 'default', series, residency <> 'host', residency,
  min_size;

-- name: view_crossovers
SELECT * FROM crossovers WHERE machine BETWEEN :first_machine AND :last_machine
  AND profile = coalesce(:profile, profile) AND kernel = coalesce(:kernel, kernel)
ORDER BY machine, profile, kernel, series <> 'default', series, residency <> 'host', residency,
  size;

-- name: view_rejections
SELECT * FROM rejections WHERE machine BETWEEN :first_machine AND :last_machine
  AND profile = coalesce(:profile, profile) AND kernel = coalesce(:kernel, kernel)
ORDER BY machine, profile, kernel, device, schedule;

-- name: view_overrides
SELECT rowid AS "row", * FROM overrides
WHERE (:first_machine = '' OR
       lower(trim(coalesce(machine, ''), char(9, 10, 13, 32))) IN ('', :first_machine))
  AND (:profile IS NULL OR
       lower(trim(coalesce(profile, ''), char(9, 10, 13, 32))) IN ('', lower(:profile)))
  AND (:kernel IS NULL OR
       lower(trim(coalesce(kernel, ''), char(9, 10, 13, 32))) IN ('', lower(:kernel)))
ORDER BY rowid;

-- name: view_rejected_devices
SELECT kernel, device, min(schedule) AS schedule, reason FROM rejections r
WHERE machine BETWEEN :first_machine AND :last_machine
  AND profile = coalesce(:profile, profile) AND kernel = coalesce(:kernel, kernel)
GROUP BY machine, profile, kernel, device
HAVING NOT EXISTS (SELECT 1 FROM timings WHERE machine = r.machine AND profile = r.profile
                                           AND kernel = r.kernel AND device = r.device)
   AND NOT EXISTS (SELECT 1 FROM choices WHERE machine = r.machine AND profile = r.profile
                                           AND kernel = r.kernel AND device = r.device)
ORDER BY machine, profile, kernel, device;

-- name: view_stray_overrides
-- The machine and the profile asked about count as known, calibrated or not.
SELECT * FROM (
  SELECT "row",
    CASE WHEN machine NOT IN ('', :first_machine)
          AND machine NOT IN (SELECT fingerprint FROM machine) THEN machine END AS machine,
    CASE WHEN profile NOT IN ('', 'default', lower(coalesce(:profile, '')))
          AND profile NOT IN (SELECT lower(profile) FROM publication) THEN profile END AS profile
  FROM (SELECT rowid AS "row", lower(trim(machine, char(9, 10, 13, 32))) AS machine,
               lower(trim(profile, char(9, 10, 13, 32))) AS profile FROM overrides))
WHERE machine IS NOT NULL OR profile IS NOT NULL ORDER BY "row";
