/* Runs the real command in a folder of its own, on a machine that has only its CPU until a test
 * gives it more. */
#ifndef XOVER_TESTS_TUNER_HARNESS_H
#define XOVER_TESTS_TUNER_HARNESS_H

#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

/* The working folder is new and empty, and is TMPDIR too, so the turn to calibrate is private. */
int enter_folder(void **state);
int leave_folder(void **state);
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

#define DATABASE "xover.db" /* which XOVER_DB names */

/* Each skips the test where the build lacks the back end. */
void give_gpus(const char *models); /* simulated, as in SIM_CUDA_DEVICES */
void give_icd(const char *name);    /* from tests/sim_opencl, where "faulty" is PoCL */

/* The words are split at spaces. Every command but `devices` is given the tests' module. */
pid_t start_xover(const char *words);
int finish_xover(pid_t pid); /* its exit status, or 128 and its signal */
int xover(const char *words);
void expect_xover(int exit_status, const char *words);

/* Unless a test sets this, timings lose their marks of a busy machine after each command. */
extern bool keeps_load;

/* Of the latest command to finish. */
const char *output(void);
const char *errors(void);
const json_t *output_item(const char *list, size_t index);
const char *text_of(const json_t *object, const char *key);

/* The first column of every row, joined by commas; valid until the next query. */
const char *query(const char *sql);
long query_number(const char *sql);
#define HAS_NO_ROUTE                                                                               \
    "schedule NOT LIKE '% pinned=1' AND schedule NOT LIKE '% staging=%' AND schedule NOT LIKE '% " \
    "parts=%'"

bool exists(const char *path);
void write_file(const char *path, const char *text);
void pause_s(double seconds);
void await_file(const char *path);

/* Fails unless every process that the test started, however indirectly, ends by itself. */
void expect_no_process_left(void);

#define assert_contains(text, part) expect_part(text, part, __FILE__, __LINE__)
void expect_part(const char *text, const char *part, const char *file, int line);

#endif
