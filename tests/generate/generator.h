/* Runs xover-generate on text, in a scratch folder. */
#ifndef XOVER_TESTS_GENERATE_GENERATOR_H
#define XOVER_TESTS_GENERATE_GENERATOR_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Writes `source` to k.c, and returns the generator's exit status. */
int generate(const char *source, const char *options);

/* Fails unless the latest command printed `text`. */
void assert_printed(const char *text);

void bad_sources_are_refused_with_place_and_cause(void **state);

#endif
