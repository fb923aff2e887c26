/* Runs xover-generate on text, in a scratch folder. */
#ifndef XOVER_TESTS_GENERATE_GENERATOR_H
#define XOVER_TESTS_GENERATE_GENERATOR_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Writes `source` to k.c, and returns the generator's exit status. */
int generate(const char *source, const char *options);

/* Fails unless the latest command printed `text`. */
void assert_printed(const char *text);

void assert_printed_nothing(void);

/* Fails unless the generated code has a line that matches, or has none. */
void assert_generated(const char *pattern, bool is_there);

void bad_sources_are_refused_with_place_and_cause(void **state);
void doubtful_sources_get_a_warning_and_stay_right(void **state);
void only_unproved_items_are_left_to_calibration(void **state);

#endif
