/* Compiles CUDA source to PTX with NVRTC, which is opened at run time. */
#ifndef XOVER_GENERATE_PTX_H
#define XOVER_GENERATE_PTX_H

#include "tools/generate/text.h"

/* PTX for the oldest GPU that the library knows. On failure, prints the compiler's log, whose
 * places are the user's, and exits. */
const char *compile_ptx(const char *nvrtc_path, const char *source, struct place place);

#endif
