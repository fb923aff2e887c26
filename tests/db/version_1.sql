-- A database of schema version 1, as sqlite3's .dump prints it. Never edit it.
-- It is a real calibration on a CPU and PoCL; only the compiled image was replaced by a short one.
PRAGMA application_id = 1481594450;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO overrides VALUES('sum_f32',NULL,NULL,NULL,1000,'cpu','threads=1',NULL,NULL);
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
INSERT INTO machine VALUES('2fe44e8211067fd1','AMD EPYC (family 25 model 1), avx2, 2 cores','','libpocl.so.2.10.0:1045528',1798200324247083,1798200324287898);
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
INSERT INTO model VALUES(-4123508679726558373,'opencl','pthread-haswell-AMD EPYC','Portable Computing Language 3.1+debian',0,1,50971868.0);
INSERT INTO model VALUES(4700251482940537853,'cpu','AMD EPYC','',0,1,0.0);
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
INSERT INTO device VALUES('2fe44e8211067fd1',18360357355236468,'cpu',0,4700251482940537853,'');
INSERT INTO device VALUES('2fe44e8211067fd1',21980543604542919,'opencl',0,-4123508679726558373,'');
CREATE TABLE transfer (
  -- Private.
  model INTEGER NOT NULL REFERENCES model ON DELETE CASCADE,
  direction INTEGER NOT NULL CHECK (direction IN (0, 1)),        -- upload, download
  host_memory INTEGER NOT NULL CHECK (host_memory IN (0, 1, 2)), -- pageable, pinned, shared
  bytes NUMERIC NOT NULL,
  median_ns REAL NOT NULL,
  PRIMARY KEY (model, direction, host_memory, bytes)
) WITHOUT ROWID;
INSERT INTO transfer VALUES(-4123508679726558373,0,0,64,26660.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,0,4096,16812.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,0,32768,18715.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,0,131072,36819.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,0,524288,41358.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,0,2097152,151443.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,0,8388608,690422.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,0,33554432,4294749.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,0,100663296,13528351.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,1,64,27692.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,1,4096,26901.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,1,32768,26429.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,1,131072,27922.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,1,524288,48010.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,1,2097152,136445.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,1,8388608,484507.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,1,33554432,4185534.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,1,100663296,12031741.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,2,64,681.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,2,4096,741.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,2,32768,721.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,2,131072,862.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,2,524288,731.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,2,2097152,892.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,2,8388608,881.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,2,33554432,762.0);
INSERT INTO transfer VALUES(-4123508679726558373,0,2,100663296,751.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,0,64,33332.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,0,4096,16200.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,0,32768,18003.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,0,131072,26159.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,0,524288,49323.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,0,2097152,156433.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,0,8388608,658232.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,0,33554432,4365210.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,0,100663296,12230574.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,1,64,24586.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,1,4096,27782.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,1,32768,24897.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,1,131072,28383.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,1,524288,46818.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,1,2097152,141685.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,1,8388608,486711.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,1,33554432,3501313.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,1,100663296,11850081.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,2,64,29154.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,2,4096,27321.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,2,32768,25639.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,2,131072,26399.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,2,524288,25909.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,2,2097152,25939.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,2,8388608,25818.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,2,33554432,26440.0);
INSERT INTO transfer VALUES(-4123508679726558373,1,2,100663296,28554.0);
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
INSERT INTO revision VALUES(-2236383050116581905,'{"name":"sum_f32","dimensions":[{"name":"n"}],"arguments":[{"name":"in","type":9,"access":1,"elements":"n"},{"name":"sum","type":9,"access":2,"elements":"1"}],"reference":true,"relative_tolerance":3.9999999999999998e-6,"series":[{"name":"default","min_size":16,"max_size":67108864}],"defaults":[{"when":"n < 131072","device":"cpu","schedule":"threads=1"}],"variants":[{"name":"sse2","version":"ef8871d63c1a1af3","parameters":[{"name":"tile","values":"65536, 16384, 262144"}],"function":true,"items":"n","tile_items":"threads == 1 ? max(n, 1) : tile * (1 + n / (256 * tile))","partial_bytes":8,"combine":true},{"name":"avx2","version":"ad44d12cfad548dc","parameters":[{"name":"tile","values":"65536, 16384, 262144"}],"vector_unit":1,"function":true,"items":"n","tile_items":"threads == 1 ? max(n, 1) : tile * (1 + n / (256 * tile))","partial_bytes":8,"combine":true},{"name":"avx512","version":"4d934d854fc19d6a","parameters":[{"name":"tile","values":"65536, 16384, 262144"}],"vector_unit":2,"function":true,"items":"n","tile_items":"threads == 1 ? max(n, 1) : tile * (1 + n / (256 * tile))","partial_bytes":8,"combine":true},{"name":"tree","backend":1,"parameters":[{"name":"tile_w","values":"256, 64, 1024"},{"name":"items","values":"16, 4, 32","passing":1}],"source":"/* sum_f32 in OpenCL: each group sums a run of fixed length, then one group sums the groups. */\n\n/* The group''s total, in its first item. The group''s size is a power of two. */\nfloat group_total(float value, __local float *values)\n{\n    const uint item = get_local_id(0);\n    values[item] = value;\n    for (uint distance = get_local_size(0) / 2; distance > 0; distance /= 2) {\n        barrier(CLK_LOCAL_MEM_FENCE);\n        if (item < distance)\n            values[item] += values[item + distance];\n    }\n    return values[item];\n}\n\n/* Both loops add in the same order, so that the sum does not depend on the array''s alignment. */\n__kernel void sum_blocks(__global const float *restrict in, __global float *sum, ulong n,\n                         uint items, __global float *partials, __local float *values)\n{\n    const uint width = get_local_size(0);\n    const ulong group = get_group_id(0), group_quads = (ulong)width * items;\n    const ulong first = group * group_quads + get_local_id(0);\n    float4 sums = 0.0f;\n    if ((size_t)in % sizeof(float4) == 0 && (group + 1) * group_quads * 4 <= n) {\n        __global const float4 *quads = (__global const float4 *)in + first;\n        for (uint item = 0; item < items; item++)\n            sums += quads[item * width];\n    } else {\n        ulong i = first * 4;\n        for (uint item = 0; item < items && i < n; item++, i += width * 4)\n            sums += (float4)(in[i], i + 1 < n ? in[i + 1] : 0.0f, i + 2 < n ? in[i + 2] : 0.0f,\n                             i + 3 < n ? in[i + 3] : 0.0f);\n    }\n    const float total = group_total((sums.x + sums.y) + (sums.z + sums.w), values);\n    if (get_local_id(0) == 0)\n        *(get_num_groups(0) == 1 ? sum : partials + group) = total;\n}\n\n/* The one chain of additions that grows with n. Not every device has doubles, so it is compensated\n * (Kahan), except once it is infinite, when the correction would turn it into NaN. */\n__kernel void sum_partials(__global const float *in, __global float *sum, ulong n, uint items,\n                           __global const float *partials, __local float *values)\n{\n    const ulong group_floats = (ulong)get_local_size(0) * items * 4;\n    const ulong count = (n + group_floats - 1) / group_floats;\n    float total = 0.0f, excess = 0.0f;\n    for (ulong i = get_local_id(0); i < count; i += get_local_size(0)) {\n        const float term = partials[i] - excess, next = total + term;\n        excess = isfinite(next) ? (next - total) - term : 0.0f;\n        total = next;\n    }\n    total = group_total(total, values);\n    if (get_local_id(0) == 0)\n        *sum = total;\n}\n","launches":[{"entry":"sum_blocks","groups":["max(1, ceil_div(n, 4 * tile_w * items))"],"group_size":["tile_w"],"local_bytes":"4 * tile_w"},{"entry":"sum_partials","groups":["n > 4 * tile_w * items"],"group_size":["tile_w"],"local_bytes":"4 * tile_w"}],"scratch_bytes":"4 * max(1, ceil_div(n, 4 * tile_w * items))"},{"name":"tree","backend":2,"parameters":[{"name":"tile_w","values":"256, 64, 1024"},{"name":"items","values":"16, 4, 32","passing":1}],"source":"/* sum_f32 in CUDA: each block sums a run of fixed length, then one block sums the blocks. */\ntypedef unsigned long long u64;\n\nenum {\n    WARP = 32\n};\n\n/* The block''s total, in its first thread. Blocks are whole warps. */\ntemplate <typename T> static __device__ T block_total(T value)\n{\n    __shared__ T of_warp[WARP];\n    for (int distance = WARP / 2; distance > 0; distance /= 2)\n        value += __shfl_down_sync(~0u, value, distance);\n    if (threadIdx.x % WARP == 0)\n        of_warp[threadIdx.x / WARP] = value;\n    __syncthreads();\n    if (threadIdx.x < WARP) {\n        value = threadIdx.x < blockDim.x / WARP ? of_warp[threadIdx.x] : T(0);\n        for (int distance = WARP / 2; distance > 0; distance /= 2)\n            value += __shfl_down_sync(~0u, value, distance);\n    }\n    return value;\n}\n\nstatic __device__ void add(float4 &sums, float4 values)\n{\n    sums.x += values.x;\n    sums.y += values.y;\n    sums.z += values.z;\n    sums.w += values.w;\n}\n\n/* Both loops add in the same order, so that the sum does not depend on the array''s alignment. */\nextern \"C\" __global__ void sum_blocks(const float *__restrict__ in, float *sum, u64 n,\n                                      unsigned items, float *partials)\n{\n    const u64 block_quads = (u64)blockDim.x * items;\n    const u64 first = blockIdx.x * block_quads + threadIdx.x;\n    float4 sums = make_float4(0, 0, 0, 0);\n    if ((u64)in % sizeof(float4) == 0 && (blockIdx.x + 1) * block_quads * 4 <= n) {\n        const float4 *quads = (const float4 *)in + first;\n#pragma unroll 4\n        for (unsigned item = 0; item < items; item++)\n            add(sums, quads[item * blockDim.x]);\n    } else {\n        u64 i = first * 4;\n        for (unsigned item = 0; item < items && i < n; item++, i += blockDim.x * 4)\n            add(sums, make_float4(in[i], i + 1 < n ? in[i + 1] : 0, i + 2 < n ? in[i + 2] : 0,\n                                  i + 3 < n ? in[i + 3] : 0));\n    }\n    const float total = block_total((sums.x + sums.y) + (sums.z + sums.w));\n    if (threadIdx.x == 0)\n        *(gridDim.x == 1 ? sum : partials + blockIdx.x) = total;\n}\n\n/* In double precision, since this is the one chain of additions that grows with n. */\nextern \"C\" __global__ void sum_partials(const float *in, float *sum, u64 n, unsigned items,\n                                        const float *partials)\n{\n    const u64 block_floats = (u64)blockDim.x * items * 4;\n    const u64 count = (n + block_floats - 1) / block_floats;\n    double total = 0;\n#pragma unroll 4\n    for (u64 i = threadIdx.x; i < count; i += blockDim.x)\n        total += partials[i];\n    total = block_total(total);\n    if (threadIdx.x == 0)\n        *sum = (float)total;\n}\n","launches":[{"entry":"sum_blocks","groups":["max(1, ceil_div(n, 4 * tile_w * items))"],"group_size":["tile_w"]},{"entry":"sum_partials","groups":["n > 4 * tile_w * items"],"group_size":["tile_w"]}],"scratch_bytes":"4 * max(1, ceil_div(n, 4 * tile_w * items))"}]}');
INSERT INTO revision VALUES(5721775237640287512,'{"name":"test.faulty_rows","dimensions":[{"name":"w"},{"name":"h"},{"name":"odd","is_mode":true}],"arguments":[{"name":"src","type":9,"access":1,"elements":"w","rows":"h"},{"name":"dst","type":9,"access":2,"elements":"w","rows":"h"}],"reference":true,"relative_tolerance":0.0001,"special_values":true,"series":[{"name":"default","shape":"w = sqrt(size), h = size / w","min_size":64,"max_size":512},{"name":"odd","shape":"w = sqrt(size), h = size / w, odd = 1","min_size":64,"max_size":512}],"variants":[{"name":"misses_tolerance","version":"1","function":true},{"name":"drops_nan","version":"1","function":true},{"name":"ignores_stride","version":"1","function":true},{"name":"ignores_mode","version":"1","function":true},{"name":"within_tolerance","version":"1","function":true}]}');
CREATE TABLE variant (
  -- Private. Its id covers the kernel's signature and all the columns.
  id INTEGER PRIMARY KEY,
  backend TEXT NOT NULL,
  name TEXT NOT NULL,
  key INTEGER NOT NULL,
  library_version TEXT NOT NULL
);
INSERT INTO variant VALUES(-6492859753499161166,'cpu','within_tolerance',7664414128026962999,'');
INSERT INTO variant VALUES(-4599707076844226038,'cuda','tree',4234091933907894462,'');
INSERT INTO variant VALUES(-4029750911235382471,'cpu','sse2',354627020325326917,'');
INSERT INTO variant VALUES(-3531644630073275932,'cpu','avx2',8929030884486924149,'');
INSERT INTO variant VALUES(-2335885323396971010,'cpu','avx512',5185639983667595861,'');
INSERT INTO variant VALUES(-368407491569362644,'opencl','tree',-531568067821030071,'');
INSERT INTO variant VALUES(3514943007958381372,'cpu','ignores_mode',2409550499477525012,'');
INSERT INTO variant VALUES(4217670716547316286,'cpu','misses_tolerance',-2881632280714305219,'');
INSERT INTO variant VALUES(7175046991880134056,'cpu','ignores_stride',8694166042601320695,'');
INSERT INTO variant VALUES(7727425264462791178,'cpu','drops_nan',-128339359673373619,'');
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
INSERT INTO timing VALUES(-6492859753499161166,4700251482940537853,'default','w=11 h=11','within_tolerance',0,121,72.936350777934933374,1.4529313448128262642,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-6492859753499161166,4700251482940537853,'default','w=11 h=11 odd=1','within_tolerance',0,121,73.210678210678210575,1.0227850596235343871,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-6492859753499161166,4700251482940537853,'default','w=22 h=23','within_tolerance',0,506,192.74621212121212465,1.0489063574727406358,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-6492859753499161166,4700251482940537853,'default','w=22 h=23 odd=1','within_tolerance',0,506,193.23018867924528763,1.1366526043515665644,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-6492859753499161166,4700251482940537853,'default','w=8 h=8','within_tolerance',0,64,49.997084548104957944,1.9365700623943105096,0.0064867063130316137201,14,1);
INSERT INTO timing VALUES(-6492859753499161166,4700251482940537853,'default','w=8 h=8 odd=1','within_tolerance',0,64,49.799412915851270612,0.52726318891836754243,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=1048576','sse2 threads=1 tile=16384',0,1048576,103775.0,0.058575379426644182123,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=1048576','sse2 threads=1 tile=262144',0,1048576,106540.0,3.2076149802890934203,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=1048576','sse2 threads=1 tile=65536',0,1048576,103805.0,5.4230838591589991537,0.02568930410148455995,7,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=1048576','sse2 threads=2 tile=16384',0,1048576,64260.0,27.067947712418298777,0.10228548905086919107,11,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=1048576','sse2 threads=2 tile=262144',0,1048576,63709.0,18.696272740115212229,0.070650254720780417128,11,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=1048576','sse2 threads=2 tile=65536',0,1048576,61154.0,6.4148863524871631014,0.025424007407192934088,10,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=15893','sse2 threads=1 tile=16384',0,15893,1575.3636363636362603,1.3432292688556950466,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=15893','sse2 threads=1 tile=262144',0,15893,1573.272727272727252,0.42549289263839001895,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=15893','sse2 threads=1 tile=65536',0,15893,1628.9687499999999999,1.5671582864926048017,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=15893','sse2 threads=2 tile=16384',0,15893,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=15893','sse2 threads=2 tile=262144',0,15893,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=15893','sse2 threads=2 tile=65536',0,15893,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16','sse2 threads=1 tile=16384',0,16,53.365750528541227026,0.29367720465890140291,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16','sse2 threads=1 tile=262144',0,16,53.864605543710020185,0.29637328055417583305,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16','sse2 threads=1 tile=65536',0,16,53.625265392781315655,0.41383074334355962609,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16','sse2 threads=2 tile=16384',0,16,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16','sse2 threads=2 tile=262144',0,16,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16','sse2 threads=2 tile=65536',0,16,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16777216','sse2 threads=1 tile=16384',0,16777216,4002802.0,3.6511247621041458266,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16777216','sse2 threads=1 tile=65536',0,16777216,4120553.0,1.5453670902910361384,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16777216','sse2 threads=2 tile=16384',0,16777216,2214505.0,2.4401753348942540888,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16777216','sse2 threads=2 tile=262144',0,16777216,2393150.0,0.065235267325491508305,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=16777216','sse2 threads=2 tile=65536',0,16777216,2453632.0,2.7489617187907557926,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=254279','sse2 threads=1 tile=16384',0,254279,32147.0,14.046428593647918958,0.10163898702907350757,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=254279','sse2 threads=1 tile=262144',0,254279,26625.0,4.0705374647887326844,0.029454127917762289862,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=254279','sse2 threads=1 tile=65536',0,254279,26815.0,4.9014540369196346603,0.017733291418551802576,12,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=254279','sse2 threads=2 tile=16384',0,254279,13106.399999999999635,6.8211545504486350566,0.025776063131823827995,11,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=254279','sse2 threads=2 tile=262144',0,254279,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=254279','sse2 threads=2 tile=65536',0,254279,15078.0,9.1838997214484674458,0.034704503066980835201,11,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=256','sse2 threads=1 tile=16384',0,256,75.244807121661722248,0.4677432712215377486,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=256','sse2 threads=1 tile=262144',0,256,75.036982248520715187,0.82131217348446072801,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=256','sse2 threads=1 tile=65536',0,256,75.304154302670625042,0.58421830361541438048,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=256','sse2 threads=2 tile=16384',0,256,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=256','sse2 threads=2 tile=262144',0,256,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=256','sse2 threads=2 tile=65536',0,256,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4068475','sse2 threads=1 tile=16384',0,4068475,430506.0,1.5593772909088372546,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4068475','sse2 threads=1 tile=262144',0,4068475,443780.0,0.93710689981522377056,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4068475','sse2 threads=1 tile=65536',0,4068475,314759.0,5.7338121546961327013,0.027161232967844981672,7,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4068475','sse2 threads=2 tile=16384',0,4068475,190046.0,3.7828354187933439511,0.017919400098363801737,7,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4068475','sse2 threads=2 tile=262144',0,4068475,222456.0,5.0811587010464984714,0.036766913373401932663,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4068475','sse2 threads=2 tile=65536',0,4068475,190917.0,6.6994506513301592676,0.031735490279067676833,7,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4096','sse2 threads=1 tile=16384',0,4096,466.37614678899080898,0.11665978164650439574,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4096','sse2 threads=1 tile=262144',0,4096,463.11711711711711814,1.6179796132747177317,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4096','sse2 threads=1 tile=65536',0,4096,447.32456140350876695,1.5437995881949131415,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4096','sse2 threads=2 tile=16384',0,4096,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4096','sse2 threads=2 tile=262144',0,4096,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=4096','sse2 threads=2 tile=65536',0,4096,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=63','sse2 threads=1 tile=16384',0,63,59.256440281030442916,0.40723525343346317351,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=63','sse2 threads=1 tile=262144',0,63,58.875291375291375572,0.23479758487577373493,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=63','sse2 threads=1 tile=65536',0,63,58.668989547038329136,0.2083869818268179741,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=63','sse2 threads=2 tile=16384',0,63,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=63','sse2 threads=2 tile=262144',0,63,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=63','sse2 threads=2 tile=65536',0,63,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=65536','sse2 threads=1 tile=16384',0,65536,6975.625,0.21254009497356868285,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=65536','sse2 threads=1 tile=262144',0,65536,6844.1249999999999998,0.083941701824557554689,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=65536','sse2 threads=1 tile=65536',0,65536,6442.0,1.8152759236262028252,0.0063099513535220634607,13,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=65536','sse2 threads=2 tile=16384',0,65536,4939.2727272727270245,1.3671180887874401221,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=65536','sse2 threads=2 tile=262144',0,65536,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=65536','sse2 threads=2 tile=65536',0,65536,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=67108864','sse2 threads=2 tile=16384',0,67108864,10626690.0,0.0,0.040000000000000000832,2,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=993','sse2 threads=1 tile=16384',0,993,140.34733893557424267,0.38467587418170812174,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=993','sse2 threads=1 tile=262144',0,993,141.3033707865168651,0.062611136057477867478,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=993','sse2 threads=1 tile=65536',0,993,139.5479452054794649,0.96743073751616392996,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=993','sse2 threads=2 tile=16384',0,993,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=993','sse2 threads=2 tile=262144',0,993,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-4029750911235382471,4700251482940537853,'default','n=993','sse2 threads=2 tile=65536',0,993,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=1048576','avx2 threads=1 tile=16384',0,1048576,126777.0,7.0307636243167133116,0.050874119926795108304,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=1048576','avx2 threads=1 tile=262144',0,1048576,70783.0,8.2484195357642366985,0.03269081755339242612,10,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=1048576','avx2 threads=1 tile=65536',0,1048576,107831.0,6.3081755710324483032,0.045645522686900599773,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=1048576','avx2 threads=2 tile=16384',0,1048576,56176.0,10.65711122187411064,0.042237143381216049609,10,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=1048576','avx2 threads=2 tile=262144',0,1048576,58860.0,15.468308868501528863,0.05845229029604995935,11,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=1048576','avx2 threads=2 tile=65536',0,1048576,106560.0,34.06807770270270197,0.24651425696182632796,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=15893','avx2 threads=1 tile=16384',0,15893,903.28070175438597289,2.2201421718103526714,0.0077172780841172254964,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=15893','avx2 threads=1 tile=262144',0,15893,904.6666666666666288,1.4404502967071315389,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=15893','avx2 threads=1 tile=65536',0,15893,901.32758620689651255,1.0776976490617307113,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=15893','avx2 threads=2 tile=16384',0,15893,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=15893','avx2 threads=2 tile=262144',0,15893,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=15893','avx2 threads=2 tile=65536',0,15893,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16','avx2 threads=1 tile=16384',0,16,63.710947109471092629,0.51808135606308802767,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16','avx2 threads=1 tile=262144',0,16,63.782002534854242981,0.29461092123041732193,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16','avx2 threads=1 tile=65536',0,16,70.272089761570825316,1.996194044542691115,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16','avx2 threads=2 tile=16384',0,16,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16','avx2 threads=2 tile=262144',0,16,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16','avx2 threads=2 tile=65536',0,16,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16777216','avx2 threads=1 tile=16384',0,16777216,3235586.0,8.3051344455069333605,0.060095379160174669519,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16777216','avx2 threads=1 tile=262144',0,16777216,3396778.0,0.79237207730384495718,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16777216','avx2 threads=1 tile=65536',0,16777216,3315236.0,10.350315687932925001,0.074894169356925652247,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16777216','avx2 threads=2 tile=16384',0,16777216,1823232.0,5.7679869155433864946,0.027323119792168722858,7,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16777216','avx2 threads=2 tile=262144',0,16777216,1779511.0,4.8180244685197219922,0.02282312037848349337,7,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=16777216','avx2 threads=2 tile=65536',0,16777216,1884598.0,1.0687224012760281333,0.011428571428571428561,7,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=254279','avx2 threads=1 tile=16384',0,254279,24863.0,1.6318955878212675347,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=254279','avx2 threads=1 tile=262144',0,254279,22655.66666666666788,9.9666005561522492683,0.039500454480523097822,10,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=254279','avx2 threads=1 tile=65536',0,254279,26078.666666666667878,1.5918298481517458853,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=254279','avx2 threads=2 tile=16384',0,254279,11016.600000000000363,22.897224552039642021,0.09074817146051390726,10,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=254279','avx2 threads=2 tile=262144',0,254279,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=254279','avx2 threads=2 tile=65536',0,254279,14083.75,23.52000745540072657,0.088878384523848996678,11,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=256','avx2 threads=1 tile=16384',0,256,74.146842878120409634,0.4697904701548593076,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=256','avx2 threads=1 tile=262144',0,256,74.295154185022028057,0.34769251620008678749,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=256','avx2 threads=1 tile=65536',0,256,74.311859443631036016,0.32424115850653267845,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=256','avx2 threads=2 tile=16384',0,256,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=256','avx2 threads=2 tile=262144',0,256,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=256','avx2 threads=2 tile=65536',0,256,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4068475','avx2 threads=1 tile=16384',0,4068475,293169.0,0.80054705647595747475,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4068475','avx2 threads=1 tile=262144',0,4068475,251722.0,2.4136526803378326455,0.01143354211568056028,7,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4068475','avx2 threads=1 tile=65536',0,4068475,323175.0,8.7100312833604078832,0.063025184710128676068,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4068475','avx2 threads=2 tile=16384',0,4068475,169708.0,12.323258538195016598,0.05837562986864854031,7,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4068475','avx2 threads=2 tile=262144',0,4068475,166962.0,8.1765795809824979301,0.038732692471848080562,7,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4068475','avx2 threads=2 tile=65536',0,4068475,164688.0,6.5484020693675315527,0.031019968805140539502,7,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4096','avx2 threads=1 tile=16384',0,4096,218.67532467532467422,3.079625275345421187,0.010704866087624069839,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4096','avx2 threads=1 tile=262144',0,4096,218.71739130434781372,2.1312733875086107282,0.0074083676322722709015,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4096','avx2 threads=1 tile=65536',0,4096,219.54545454545453253,3.449242769173336498,0.011989667133630308934,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4096','avx2 threads=2 tile=16384',0,4096,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4096','avx2 threads=2 tile=262144',0,4096,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=4096','avx2 threads=2 tile=65536',0,4096,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=63','avx2 threads=1 tile=16384',0,63,67.408788282290274195,0.5300857300885127854,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=63','avx2 threads=1 tile=262144',0,63,67.481481481481480956,0.62312766719300061168,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=63','avx2 threads=1 tile=65536',0,63,67.438172043010752077,0.43198520986964189516,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=63','avx2 threads=2 tile=16384',0,63,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=63','avx2 threads=2 tile=262144',0,63,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=63','avx2 threads=2 tile=65536',0,63,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=65536','avx2 threads=1 tile=16384',0,65536,3824.2857142857142207,1.7500993649607843316,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=65536','avx2 threads=1 tile=262144',0,65536,3473.199999999999818,0.82527928135437711443,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=65536','avx2 threads=1 tile=65536',0,65536,3803.4999999999999999,0.63759957933481548053,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=65536','avx2 threads=2 tile=16384',0,65536,1982.5769230769230943,0.66152831396589251156,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=65536','avx2 threads=2 tile=262144',0,65536,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=65536','avx2 threads=2 tile=65536',0,65536,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=67108864','avx2 threads=1 tile=262144',0,67108864,14818717.0,0.0,0.040000000000000000832,2,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=67108864','avx2 threads=2 tile=16384',0,67108864,9185613.0,6.4977287024828926931,0.047017116052457189057,3,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=67108864','avx2 threads=2 tile=262144',0,67108864,8557638.0,0.65106876453526074666,0.026666666666666668378,3,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=67108864','avx2 threads=2 tile=65536',0,67108864,9041694.0,3.6455616347998502924,0.026666666666666668378,3,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=993','avx2 threads=1 tile=16384',0,993,96.164435946462717193,0.56009464349624249468,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=993','avx2 threads=1 tile=262144',0,993,96.42666666666666231,0.55937223451327122702,0.0061538461538461538408,13,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=993','avx2 threads=1 tile=65536',0,993,96.30228136882129775,0.32488125555225116913,0.0057142857142857142807,14,1);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=993','avx2 threads=2 tile=16384',0,993,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=993','avx2 threads=2 tile=262144',0,993,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-3531644630073275932,4700251482940537853,'default','n=993','avx2 threads=2 tile=65536',0,993,0.0,0.0,0.0,0,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=1024 items=16',1,1048576,503904.0,1.8892040150504856299,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=1024 items=32',0,1048576,874948.0,9.366183178886059224,0.067773054501642240876,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=1024 items=32',1,1048576,483035.0,9.6497068328382002988,0.069824612076890155143,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=1024 items=4',1,1048576,646690.0,0.64995144505095159281,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=256 items=16',1,1048576,336610.0,1.2354632958022637723,0.011428571428571428561,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=256 items=32',1,1048576,660887.0,0.95521788142299657309,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=256 items=4',1,1048576,571379.0,3.2494368536470537023,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=64 items=16',1,1048576,282519.0,4.6374708249710634433,0.021967832579841223283,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=64 items=32',0,1048576,433822.0,1.321559118716892911,0.011428571428571428561,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=64 items=32',1,1048576,263864.0,3.5634452596792285383,0.016880142609317781016,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=1048576','tree tile_w=64 items=4',1,1048576,1148349.0,4.6889113675372202649,0.033928638763102265951,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=1024 items=16',1,15893,39498.5,0.76947985366532900552,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=1024 items=32',1,15893,38547.0,0.826935948322826464,0.0088888888888888888811,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=256 items=16',0,15893,51275.500000000000001,12.094890932316602061,0.057293845956266201135,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=256 items=16',1,15893,36779.0,3.170463851654476528,0.013245141150928519888,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=256 items=32',0,15893,51942.499999999999999,22.076661115656733614,0.10457777819306582345,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=256 items=32',1,15893,39424.0,2.9577539062499993427,0.013106057915618980758,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=64 items=16',0,15893,48255.499999999999999,18.807671457139598203,0.089092480229173001693,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=64 items=16',1,15893,36363.0,15.175417869812720894,0.060144469462000298143,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=64 items=32',1,15893,40145.499999999999999,1.589865115641852622,0.0088888888888888888811,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=15893','tree tile_w=64 items=4',1,15893,47178.499999999999998,16.922540987950018375,0.074985211514335750604,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=1024 items=16',1,16,42665.0,0.55773420836751430584,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=1024 items=32',1,16,53465.0,1.6249950434863928983,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=256 items=16',0,16,31983.0,3.8073626614138698087,0.018035586351575694924,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=256 items=16',1,16,20161.0,1.8654144139675699065,0.0072727272727272727209,11,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=256 items=32',1,16,27628.33333333333212,3.1374559932436576481,0.012434624719585512728,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=64 items=16',0,16,27080.666666666667879,5.1754678614509668221,0.021621379569188321073,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=64 items=16',1,16,17419.33333333333212,3.4952795744192068916,0.012645800779852096537,12,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=64 items=32',0,16,18421.0,0.80484229954942720919,0.0066666666666666670945,12,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=64 items=32',1,16,17439.33333333333212,3.6896387476585497111,0.012825290473355925244,13,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=64 items=4',0,16,27905.666666666667878,4.4008516788704739042,0.019500546296109037142,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16','tree tile_w=64 items=4',1,16,25848.33333333333212,5.6497298342897668277,0.02360268800438454842,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16777216','tree tile_w=1024 items=16',1,16777216,12187573.0,0.0,0.080000000000000001665,1,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16777216','tree tile_w=1024 items=32',0,16777216,12666659.0,0.0,0.040000000000000000832,2,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16777216','tree tile_w=1024 items=32',1,16777216,6246722.0,0.0,0.040000000000000000832,2,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16777216','tree tile_w=256 items=16',0,16777216,13995707.0,0.0,0.040000000000000000832,2,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16777216','tree tile_w=256 items=16',1,16777216,6252653.0,0.0,0.080000000000000001665,1,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16777216','tree tile_w=64 items=16',1,16777216,7620825.0,0.0,0.080000000000000001665,1,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16777216','tree tile_w=64 items=32',0,16777216,13252766.0,0.0,0.040000000000000000832,2,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=16777216','tree tile_w=64 items=32',1,16777216,4729112.0,2.6544150233701380159,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=1024 items=16',1,254279,185267.0,12.491109263927196338,0.090384803794835627543,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=1024 items=32',1,254279,171842.0,0.95163452473784049256,0.011428571428571428561,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=1024 items=4',1,254279,195285.0,0.28925447422997158097,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=256 items=16',1,254279,125926.0,8.6347445325032161633,0.040903033014965353708,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=256 items=32',1,254279,107251.0,3.8084148399548718444,0.027557426710911502726,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=256 items=4',1,254279,175618.0,4.1949227300162847953,0.030354171104881630394,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=64 items=16',0,254279,158156.0,1.756741698070259483,0.011428571428571428561,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=64 items=16',1,254279,110858.0,3.9145304804344296378,0.018543243390303280199,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=64 items=32',0,254279,153828.0,1.6606338247913254857,0.011428571428571428561,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=64 items=32',1,254279,100788.0,8.0464162400285736964,0.038116104984825684154,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=254279','tree tile_w=64 items=4',1,254279,137778.0,2.4911226756085875777,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=1024 items=16',1,256,44869.0,0.74511645011032112684,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=1024 items=32',1,256,50910.499999999999998,6.9440679231199844423,0.050246795821549200544,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=256 items=16',0,256,32471.0,1.6916734932709183159,0.0080000000000000001665,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=256 items=16',1,256,25130.666666666667879,5.7737075551782748306,0.025583786888461107489,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=256 items=32',1,256,29729.0,8.476322109724517162,0.037559300740587511779,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=64 items=16',0,256,29154.5,8.9679641221766797087,0.035542576086521032729,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=64 items=16',1,256,28598.499999999999999,2.1812470933790231164,0.011428571428571428561,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=64 items=32',1,256,26710.0,13.45681991763383678,0.056218108009234962763,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=64 items=4',0,256,28319.666666666667878,3.0940215868830844847,0.013709871542787370815,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=256','tree tile_w=64 items=4',1,256,30093.0,3.1416096766689984853,0.01392073839668956682,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4068475','tree tile_w=256 items=16',1,4068475,1147879.0,3.5973630670131604425,0.017040812237464016132,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4068475','tree tile_w=256 items=32',1,4068475,1335210.0,0.97547509380546870705,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4068475','tree tile_w=64 items=16',1,4068475,997156.0,3.0569194789982709892,0.014480715428567356856,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4068475','tree tile_w=64 items=32',0,4068475,2178718.0,4.4505532703176822195,0.021082398751395645813,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4068475','tree tile_w=64 items=32',1,4068475,913029.0,2.6924654748096714662,0.012754286336236007881,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=1024 items=16',1,4096,36283.0,0.41066422291431242674,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=1024 items=32',1,4096,35351.5,4.6006879481775877493,0.019220140684836569539,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=256 items=16',0,4096,30948.0,1.681506397828615773,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=256 items=16',1,4096,22842.666666666667878,1.3024241186084362098,0.0080000000000000001665,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=256 items=32',1,4096,29650.5,4.0493715114416222178,0.015301933851691299284,11,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=64 items=16',0,4096,29906.0,7.0198675850999787684,0.027821718994584881956,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=64 items=16',1,4096,19005.666666666667878,1.9814111580756614827,0.0071686771356950368394,12,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=64 items=32',0,4096,21630.33333333333212,2.4469719991986562668,0.0096980415262851431962,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=64 items=32',1,4096,19650.0,1.136785750636141401,0.0066666666666666670945,12,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=64 items=4',0,4096,35902.499999999999999,21.264950073114686547,0.08427900643365880684,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=4096','tree tile_w=64 items=4',1,4096,37665.0,5.1860493827160496493,0.020553779237120949063,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=63','tree tile_w=1024 items=16',1,63,42970.499999999999998,6.2208440674416163318,0.045013597959449799801,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=63','tree tile_w=1024 items=32',1,63,42454.500000000000002,3.813492562625869553,0.027594168761408820189,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=63','tree tile_w=256 items=16',0,63,31744.0,4.6774946446572576164,0.017675511728659405036,11,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=63','tree tile_w=256 items=16',1,63,26496.33333333333212,9.9040194240712544626,0.043885548386905538775,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=63','tree tile_w=256 items=32',1,63,27237.666666666667878,7.67127972293271565,0.033992089782459308788,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=63','tree tile_w=64 items=16',0,63,25998.666666666667879,15.425533360685161454,0.064442736536489048093,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=63','tree tile_w=64 items=16',1,63,26584.749999999999999,11.397751530482700843,0.053991476573835989194,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=63','tree tile_w=64 items=32',1,63,27925.666666666667879,9.5917638492665098226,0.040071192107619058031,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=63','tree tile_w=64 items=4',1,63,26918.0,15.161702763949772787,0.071821421743573504725,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=65536','tree tile_w=1024 items=16',1,65536,60483.0,4.3215842468131535625,0.016330582682373719766,11,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=65536','tree tile_w=1024 items=32',1,65536,79068.0,2.7620147215055395051,0.012238721019808928083,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=65536','tree tile_w=256 items=16',0,65536,88486.0,1.3940320502678387182,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=65536','tree tile_w=256 items=16',1,65536,53986.0,18.61420145963768391,0.088176007290635238788,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=65536','tree tile_w=256 items=32',1,65536,82695.0,10.201335026301467934,0.073816155580385345302,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=65536','tree tile_w=64 items=16',0,65536,72956.0,8.2466017873786938707,0.032683613302860292648,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=65536','tree tile_w=64 items=16',1,65536,44133.0,4.2395513561280671055,0.018785810912883636747,8,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=65536','tree tile_w=64 items=32',1,65536,46517.0,6.4652795752090641556,0.03062621516135271768,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=65536','tree tile_w=64 items=4',1,65536,70392.0,1.3079534606205249769,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=67108864','tree tile_w=1024 items=32',0,67108864,96176232.0,0.63794532000380299585,0.026666666666666668378,3,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=67108864','tree tile_w=1024 items=32',1,67108864,18644418.0,2.5322755561476895103,0.026666666666666668378,3,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=67108864','tree tile_w=256 items=16',0,67108864,104298074.0,2.5996499325577189232,0.026666666666666668378,3,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=67108864','tree tile_w=256 items=16',1,67108864,25722618.0,8.2129294211032490835,0.059428189972766595761,3,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=67108864','tree tile_w=64 items=32',1,67108864,19146789.0,13.127848708208983196,0.094992206430087877677,3,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=1024 items=16',1,993,34359.5,1.6655760415605580515,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=1024 items=32',1,993,33923.499999999999999,1.2455701799637419746,0.026666666666666668378,3,0);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=256 items=16',1,993,20909.0,1.6332306662202793479,0.0072727272727272727209,11,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=256 items=32',0,993,33728.0,4.5364184060721051139,0.017979108096495988872,10,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=256 items=32',1,993,26777.0,3.9366941778391901785,0.01644619604361952439,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=64 items=16',0,993,24729.666666666667879,1.8225494345522921246,0.0088888888888888888811,9,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=64 items=16',1,993,18090.666666666667879,1.0927181603773483686,0.011428571428571428561,7,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=64 items=32',0,993,19673.666666666667878,3.5243181240575474078,0.013317840226382703441,11,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=64 items=32',1,993,18364.33333333333212,2.1044292378342173144,0.0076137522994478958396,12,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=64 items=4',0,993,19563.33333333333212,1.1392956210598241817,0.0072727272727272727209,11,1);
INSERT INTO timing VALUES(-368407491569362644,-4123508679726558373,'default','n=993','tree tile_w=64 items=4',1,993,25791.666666666667878,11.498652794830363177,0.05095150382937334299,8,1);
CREATE TABLE verdict (
  -- Private. What checking a candidate against the reference found.
  variant INTEGER NOT NULL REFERENCES variant ON DELETE CASCADE,
  model INTEGER NOT NULL,
  schedule TEXT NOT NULL,
  rejection TEXT, -- NULL: it passed
  startup_ns REAL NOT NULL,
  PRIMARY KEY (variant, model, schedule)
) WITHOUT ROWID;
INSERT INTO verdict VALUES(-6492859753499161166,4700251482940537853,'within_tolerance',NULL,0.0);
INSERT INTO verdict VALUES(-4029750911235382471,4700251482940537853,'sse2 threads=1 tile=16384',NULL,0.0);
INSERT INTO verdict VALUES(-4029750911235382471,4700251482940537853,'sse2 threads=1 tile=262144',NULL,0.0);
INSERT INTO verdict VALUES(-4029750911235382471,4700251482940537853,'sse2 threads=1 tile=65536',NULL,0.0);
INSERT INTO verdict VALUES(-4029750911235382471,4700251482940537853,'sse2 threads=2 tile=16384',NULL,0.0);
INSERT INTO verdict VALUES(-4029750911235382471,4700251482940537853,'sse2 threads=2 tile=262144',NULL,0.0);
INSERT INTO verdict VALUES(-4029750911235382471,4700251482940537853,'sse2 threads=2 tile=65536',NULL,0.0);
INSERT INTO verdict VALUES(-3531644630073275932,4700251482940537853,'avx2 threads=1 tile=16384',NULL,0.0);
INSERT INTO verdict VALUES(-3531644630073275932,4700251482940537853,'avx2 threads=1 tile=262144',NULL,0.0);
INSERT INTO verdict VALUES(-3531644630073275932,4700251482940537853,'avx2 threads=1 tile=65536',NULL,0.0);
INSERT INTO verdict VALUES(-3531644630073275932,4700251482940537853,'avx2 threads=2 tile=16384',NULL,0.0);
INSERT INTO verdict VALUES(-3531644630073275932,4700251482940537853,'avx2 threads=2 tile=262144',NULL,0.0);
INSERT INTO verdict VALUES(-3531644630073275932,4700251482940537853,'avx2 threads=2 tile=65536',NULL,0.0);
INSERT INTO verdict VALUES(-368407491569362644,-4123508679726558373,'tree tile_w=1024 items=16',NULL,0.0);
INSERT INTO verdict VALUES(-368407491569362644,-4123508679726558373,'tree tile_w=1024 items=32',NULL,0.0);
INSERT INTO verdict VALUES(-368407491569362644,-4123508679726558373,'tree tile_w=1024 items=4',NULL,0.0);
INSERT INTO verdict VALUES(-368407491569362644,-4123508679726558373,'tree tile_w=256 items=16',NULL,3670351.0);
INSERT INTO verdict VALUES(-368407491569362644,-4123508679726558373,'tree tile_w=256 items=32',NULL,0.0);
INSERT INTO verdict VALUES(-368407491569362644,-4123508679726558373,'tree tile_w=256 items=4',NULL,0.0);
INSERT INTO verdict VALUES(-368407491569362644,-4123508679726558373,'tree tile_w=64 items=16',NULL,3870354.0);
INSERT INTO verdict VALUES(-368407491569362644,-4123508679726558373,'tree tile_w=64 items=32',NULL,6151123.0);
INSERT INTO verdict VALUES(-368407491569362644,-4123508679726558373,'tree tile_w=64 items=4',NULL,0.0);
INSERT INTO verdict VALUES(3514943007958381372,4700251482940537853,'ignores_mode','at w=45 h=45 odd=1: dst[0][0] was not written; the reference gives 0.641117752',0.0);
INSERT INTO verdict VALUES(4217670716547316286,4700251482940537853,'misses_tolerance','at w=45 h=45: dst[0][0] is 0.0355777815, but the reference gives 0.0355422385',0.0);
INSERT INTO verdict VALUES(7175046991880134056,4700251482940537853,'ignores_stride','at w=47 h=47, unaligned: wrote out of bounds, between rows 0 and 1 of dst',0.0);
INSERT INTO verdict VALUES(7727425264462791178,4700251482940537853,'drops_nan','at w=11 h=11, with special values: dst[0][7] is 0, but the reference gives nan',0.0);
CREATE TABLE image (
  -- Private. Compiled programs, so that applications need no compiler.
  id INTEGER PRIMARY KEY,
  checksum INTEGER NOT NULL,
  content BLOB NOT NULL
);
INSERT INTO image VALUES(-8864768053400291019,-44270435711713780,X'6120636f6d70696c65642070726f6772616d');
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
INSERT INTO publication VALUES(1332148092654964770,'2fe44e8211067fd1','default','sum_f32',7528107159115090365,-2236383050116581905,1798200324157257,0,1487,0,0.0,1,7,7);
INSERT INTO publication VALUES(1728635465799227208,'2fe44e8211067fd1','default','test.faulty_rows',7442418469750107669,5721775237640287512,1798200324287898,0,79,0,0.0,3,1,4);
CREATE TABLE publication_device (
  -- Private. The devices that took part.
  publication INTEGER NOT NULL REFERENCES publication ON DELETE CASCADE,
  slot INTEGER NOT NULL,
  model INTEGER NOT NULL,
  PRIMARY KEY (publication, slot)
) WITHOUT ROWID;
INSERT INTO publication_device VALUES(1332148092654964770,18360357355236468,4700251482940537853);
INSERT INTO publication_device VALUES(1332148092654964770,21980543604542919,-4123508679726558373);
INSERT INTO publication_device VALUES(1728635465799227208,18360357355236468,4700251482940537853);
INSERT INTO publication_device VALUES(1728635465799227208,21980543604542919,-4123508679726558373);
CREATE TABLE publication_variant (
  -- Private. A variant, with its timings, lives while some publication lists it.
  publication INTEGER NOT NULL REFERENCES publication ON DELETE CASCADE,
  variant INTEGER NOT NULL,
  PRIMARY KEY (publication, variant)
) WITHOUT ROWID;
INSERT INTO publication_variant VALUES(1332148092654964770,-4599707076844226038);
INSERT INTO publication_variant VALUES(1332148092654964770,-4029750911235382471);
INSERT INTO publication_variant VALUES(1332148092654964770,-3531644630073275932);
INSERT INTO publication_variant VALUES(1332148092654964770,-2335885323396971010);
INSERT INTO publication_variant VALUES(1332148092654964770,-368407491569362644);
INSERT INTO publication_variant VALUES(1728635465799227208,-6492859753499161166);
INSERT INTO publication_variant VALUES(1728635465799227208,3514943007958381372);
INSERT INTO publication_variant VALUES(1728635465799227208,4217670716547316286);
INSERT INTO publication_variant VALUES(1728635465799227208,7175046991880134056);
INSERT INTO publication_variant VALUES(1728635465799227208,7727425264462791178);
CREATE TABLE publication_image (
  -- Private. An image lives while some publication lists it.
  publication INTEGER NOT NULL REFERENCES publication ON DELETE CASCADE,
  image INTEGER NOT NULL,
  PRIMARY KEY (publication, image)
) WITHOUT ROWID;
INSERT INTO publication_image VALUES(1332148092654964770,-8864768053400291019);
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
INSERT INTO contender VALUES(1332148092654964770,0,18360357355236468,'sse2 threads=1 tile=65536',354627020325326917,0.0,X'1000000000000000000100000000000000100000000000000000010000000000000010000000000000000001000000003f00000000000000e103000000000000153e00000000000047e10300000000007b143e00000000004680564200000000e73ebb3bba9b964200000000e73ebb3b8ba9df4300000000e73ebb3b0050c94500000000b5c3ce3b80beca47000000006072d23ca47f7b4a000000000e74da3c0cad6a4200000000e73ebb3b468c0b430000000034a6c93b009fcb440000000034a6c93b007ed146000000006845913ce0b09948000000003c81de3cac76611c931cd194');
INSERT INTO contender VALUES(1332148092654964770,1,18360357355236468,'avx2 threads=1 tile=262144',8929030884486924149,0.0,X'1000000000000000000100000000000000100000000000000000010000000000000010000000000000000001000000003f00000000000000e103000000000000153e00000000000047e10300000000007b143e00000000000000000400000000c5207f4200000000e73ebb3b1e97944200000000e73ebb3ba7b75a4300000000e4c1f23b331359450000000034a6c93b803f8a4700000000cfe6053da8524f4a000000000e74da3c85f6864200000000e73ebb3b74dac0420000000034a6c93bab2a62440000000034a6c93b55ffb046000000003bcb213d80d2754800000000c0533b3c9d1d624b000000000ad7233d3a69458f0e7ed942');
INSERT INTO contender VALUES(1332148092654964770,2,18360357355236468,'avx2 threads=2 tile=16384',8929030884486924149,0.0,X'100000000000000000010000000000000010000000000000000001000000000000001000000000003f00000000000000e103000000000000153e00000000000047e10300000000007b143e00000000000000000100000000000000040000000000000000000000000000000000000000000000000000000000000000000000000000000076d2f7440000000034a6c93b00705b4700000000db002d3d00000000000000000000000000000000000000000000000000000000000000000000000066222c46000000002ddab93d00bb254800000000491b6f3d0090de4900000000bcd4df3c4d290c4b000000000595403d3b52360ae825866b');
INSERT INTO contender VALUES(1332148092654964770,3,18360357355236468,'avx2 threads=2 tile=262144',8929030884486924149,0.0,X'100000000000000000010000000000000010000000000000000001000000000000001000000000003f00000000000000e103000000000000153e00000000000047e10300000000007b143e00000000000000000100000000000000040000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000ec654700000000ab6b6f3d000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000800c2348000000002ca61e3db839d949000000008df7ba3c4694024b000000000e74da3c6c699af61d38739e');
INSERT INTO contender VALUES(1332148092654964770,4,21980543604542919,'tree tile_w=256 items=16',-531568067821030071,3670351.0,X'1000000000000000000100000000000000100000000000000000010000000000000010000000000000000001000000003f00000000000000e103000000000000153e00000000000047e10300000000007b143e0000000000000000040000000000829d4600def9460f50ee3b5555c44600aefd461795d13c5575b24600c8f1466f12033c00e2524700d3ac479f95b43d405ca44800000000e73e3b3cdad0be4abb8e554b0ad7a33dab00cf460000f84655c1333d005aa346000000000f50ee3b00ab0f47804b48472602593c00f3f54700000000f089273d381f8c49000000002c998b3c7d3fc44bcbeec64cf96a733d9401c80b3ec87f52');
INSERT INTO contender VALUES(1332148092654964770,5,21980543604542919,'tree tile_w=64 items=16',-531568067821030071,3870354.0,X'000010000000000010000000000000003f000000000000000001000000000000e1030000000000000010000000000000153e000000000000000001000000000047e10300000000007b143e00000000000000000100000000e0f2894800000000e2f5b33cab1688465591d34655304f3c80b1cf46551dcb462b265d3d006ddf4600c5e346e73e3b3c55558d465533c146e73e3b3c557b944600a4e94639e7ea3b000b0e47807f3c470c5a763d00652c47007e8e47b3e4993c0085d84700731a4800e8973c407273490000000086406d3cb291e84a000000000ad7a33dd815ea6f296dac72');
INSERT INTO contender VALUES(1332148092654964770,6,21980543604542919,'tree tile_w=64 items=32',-531568067821030071,6151123.0,X'47e103000000000000001000000000007b143e00000000000000010000000000153e0000000000000010000000000000e10300000000000000010000000000003f0000000000000010000000000000000000000100000000000000040000000000dac44700391648a21f1c3d00d78048c0d3d3483a488a3c50e85e4978fa044a5bf7503c00b5354700000000d4e3fa3c80d11c4700000000b4a2113c00849946abfca8460e74da3bab788f4655b39946c97cf93b00acd04600000000f544663d552bda4600000000b121243dab3e884600ea8f462b21523c3052904a9e384a4b0e74da3c1214924b00000000468bc23dcb7d1af561ea4b4d');
INSERT INTO contender VALUES(1728635465799227208,0,18360357355236468,'within_tolerance',7664414128026962999,0.0,X'0800000000000000080000000000000000000000000000000800000000000000080000000000000001000000000000000b000000000000000b0000000000000000000000000000000b000000000000000b00000000000000010000000000000016000000000000001700000000000000000000000000000016000000000000001700000000000000010000000000000004fd474200000000708ed43b993247420000000034a6c93b69df91420000000034a6c93bde6b92420000000034a6c93b08bf40430000000034a6c93bee3a41430000000034a6c93bb2f0848ef6fb78c8');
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
INSERT INTO choice VALUES(1332148092654964770,0,'default',NULL,0,267,0,0,0);
INSERT INTO choice VALUES(1332148092654964770,1,'default',NULL,268,34287,1,179,358);
INSERT INTO choice VALUES(1332148092654964770,2,'default',NULL,34288,NULL,2,31839,37838);
INSERT INTO choice VALUES(1332148092654964770,3,'default',21980543604542919,0,43,5,0,0);
INSERT INTO choice VALUES(1332148092654964770,4,'default',21980543604542919,44,504,4,30,107);
INSERT INTO choice VALUES(1332148092654964770,5,'default',21980543604542919,505,115687,5,379,636);
INSERT INTO choice VALUES(1332148092654964770,6,'default',21980543604542919,115688,NULL,6,71258,150562);
INSERT INTO choice VALUES(1728635465799227208,0,'default',NULL,0,NULL,0,0,0);
INSERT INTO choice VALUES(1728635465799227208,1,'default',21980543604542919,0,NULL,0,0,0);
INSERT INTO choice VALUES(1728635465799227208,2,'odd',NULL,0,NULL,0,0,0);
INSERT INTO choice VALUES(1728635465799227208,3,'odd',21980543604542919,0,NULL,0,0,0);
CREATE INDEX machine_by_hardware ON machine (cpu, gpus, calibrated_us);
CREATE INDEX machine_by_cpu ON machine (cpu, calibrated_us);
CREATE INDEX publication_by_kernel ON publication (machine, profile, kernel, published_us);
CREATE VIEW newest_publication AS
  -- Private. The public views show only the newest revision of each kernel.
  SELECT * FROM publication p
  WHERE id = (SELECT id FROM publication
              WHERE machine = p.machine AND profile = p.profile AND kernel = p.kernel
              ORDER BY published_us DESC, id DESC LIMIT 1)
;
CREATE VIEW labelled_device AS
  -- Private.
  SELECT *, CASE backend WHEN 'cpu' THEN backend ELSE backend || ':' || number END AS label
  FROM device
;
CREATE VIEW machines AS
  -- Public. One row for each kind of machine. `xover show` prints this machine's fingerprint.
  SELECT fingerprint AS machine, cpu,
         gpus, -- PCI vendor and product ids
         drivers,
         datetime(nullif(calibrated_us, 0) / 1000000, 'unixepoch') AS calibrated -- UTC
  FROM machine
;
CREATE VIEW devices AS
  -- Public. Any label in this file means its row here, whatever the devices' order is now.
  SELECT d.machine, d.label AS device, d.backend, m.name, m.driver,
         m.is_gpu, -- 0 for the CPU, and for an OpenCL device that is really the CPU
         d.pci_id,
         round(m.startup_ns) AS startup_ns -- loading the driver and opening the device, once
  FROM labelled_device d JOIN model m ON m.id = d.model
;
CREATE VIEW kernels AS
  -- Public. What has been calibrated.
  SELECT machine, profile, kernel,
         settled,           -- 0: a first result, which `xover calibrate` will refine
         cold, interval_ns, -- the profile's conditions: cold caches, and time between calls
         datetime(published_us / 1000000, 'unixepoch') AS calibrated -- UTC
  FROM newest_publication
;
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
                            AND schedule = t.schedule AND rejection IS NOT NULL)
;
CREATE VIEW transfers AS
  -- Public. Copies between host and device, with the wait. Every profile uses these.
  SELECT d.machine, 'default' AS profile, d.label AS device,
         CASE t.direction WHEN 0 THEN 'upload' ELSE 'download' END AS direction,
         CASE t.host_memory WHEN 0 THEN 'pageable' WHEN 1 THEN 'pinned' ELSE 'shared' END
           AS host_memory,
         t.bytes, round(t.median_ns, 1) AS median_ns
  FROM labelled_device d JOIN transfer t ON t.model = d.model
;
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
  LEFT JOIN labelled_device r ON r.machine = p.machine AND r.slot = c.residency
;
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
  LEFT JOIN labelled_device r ON r.machine = p.machine AND r.slot = a.residency
;
CREATE VIEW rejections AS
  -- Public. Candidates that gave wrong results, crashed, hung or did not compile.
  SELECT p.machine, p.profile, p.kernel, d.label AS device, v.schedule, v.rejection AS reason
  FROM newest_publication p
  CROSS JOIN publication_device pd ON pd.publication = p.id
  CROSS JOIN labelled_device d ON d.machine = p.machine AND d.slot = pd.slot
  CROSS JOIN publication_variant pv ON pv.publication = p.id
  CROSS JOIN verdict v ON v.variant = pv.variant AND v.model = pd.model
  WHERE v.rejection IS NOT NULL
;
CREATE VIEW broken_icds AS
  -- Public. OpenCL ICD files that crashed or hung when loaded.
  SELECT machine, path, reason FROM broken_icd
;
COMMIT;
