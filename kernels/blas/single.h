/* Makes the source that follows, whether C, OpenCL or CUDA, work in single precision. */
#define REAL float
#define REAL_BYTES 4
