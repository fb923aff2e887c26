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
WHERE (:first_machine = '' OR lower(trim(coalesce(machine, ''))) IN ('', :first_machine))
  AND (:profile IS NULL OR lower(trim(coalesce(profile, ''))) IN ('', lower(:profile)))
  AND (:kernel IS NULL OR lower(trim(coalesce(kernel, ''))) IN ('', lower(:kernel)))
ORDER BY rowid;
