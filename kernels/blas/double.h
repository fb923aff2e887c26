/* Makes the source that follows, whether C, OpenCL or CUDA, work in double precision. */
#define REAL double
#define REAL_BYTES 8
