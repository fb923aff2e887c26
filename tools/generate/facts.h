/* What the templates need to know about one kernel. */
#ifndef XOVER_GENERATE_FACTS_H
#define XOVER_GENERATE_FACTS_H

#include "tools/generate/source.h"
#include "tools/generate/template.h"

void put_kernel_facts(struct values *values, const struct kernel *kernel);

#endif
