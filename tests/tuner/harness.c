/* Runs the real command in a folder of its own. */
#include "tests/tuner/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PATH_BYTES = 4096,
    TEXT_BYTES = 1 << 18,
    MAX_WORDS = 32,
    PATIENT_POLLS = 30000 /* of a millisecond: long enough on the busiest machine */
};

static char folder[PATH_BYTES];
static char home[PATH_BYTES];
static char output_text[TEXT_BYTES];
static char error_text[TEXT_BYTES];
static json_t *output_json;
bool keeps_load;

int enter_folder(void **state)
{
    static const char *const CLEARED[] = {"TEST_SLOW",
                                          "TEST_VERSION",
                                          "TEST_LIBRARY",
                                          "TEST_CONSTRAINT",
                                          "TEST_HUNG",
                                          "TEST_SLOPPY",
                                          "TEST_BROKEN_CUDA",
                                          "TEST_CRASH_FROM",
                                          "TEST_TOLERANCE",
                                          "TEST_HIGH",
                                          "TEST_SPECIAL",
                                          "TEST_ADDEND",
                                          "SIM_CUDA_DRIVER_VERSION",
                                          "SIM_CUDA_DOWNLOAD_DELAY_MS",
                                          "OCL_ICD_FILENAMES",
                                          "XOVER_DEVICE",
                                          "XOVER_TRACE"};
    (void)state;
    for (size_t i = 0; i < sizeof CLEARED / sizeof *CLEARED; i++)
        unsetenv(CLEARED[i]);
    keeps_load = false;
    char name[] = "tuner-XXXXXX";
    if (!getcwd(home, sizeof home) || !mkdtemp(name) || chdir(name) != 0 ||
        !getcwd(folder, sizeof folder) || mkdir("icds", 0700) != 0)
        return -1;
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that an orphaned worker is seen */
    setenv("TMPDIR", folder, 1);
    setenv("XOVER_DB", DATABASE, 1);
    setenv("OCL_ICD_VENDORS", "icds", 1);
    setenv("SIM_CUDA_DEVICES", "", 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    setenv("SIM_CUDA_MEMORY_BYTES", "4194304", 1); /* which keeps the transfer curves short */
    return 0;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int leave_folder(void **state)
{
    (void)state;
    json_decref(output_json);
    output_json = NULL;
    return chdir(home) != 0 ? -1 : nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

void give_gpus(const char *models)
{
    setenv("SIM_CUDA_DEVICES", models, 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
#ifndef HAVE_SIM_CUDA
    skip();
#endif
}

void give_icd(const char *name)
{
#ifdef SIM_OPENCL_FOLDER
    char from[PATH_BYTES];
    char to[PATH_BYTES];
    snprintf(from, sizeof from, "%s/%s.icd", SIM_OPENCL_FOLDER, name);
    snprintf(to, sizeof to, "icds/%s.icd", name);
    if (exists(from)) {
        assert_int_equal(symlink(from, to), 0);
        return;
    }
#endif
    (void)name;
    skip();
}

pid_t start_xover(const char *words)
{
    char line[PATH_BYTES];
    char *arguments[MAX_WORDS] = {COMMAND_PATH};
    size_t count = 1;
    snprintf(line, sizeof line, "%s", words);
    for (char *word = strtok(line, " "); word && count < MAX_WORDS - 3; word = strtok(NULL, " "))
        arguments[count++] = word;
    if (strncmp(words, "devices", strlen("devices")) != 0) {
        arguments[count++] = "--module";
        arguments[count++] = MODULE_PATH;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "out", O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "err", O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    pid_t pid = 0;
    assert_int_equal(posix_spawn(&pid, COMMAND_PATH, &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static void read_file(const char *path, char text[TEXT_BYTES])
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, TEXT_BYTES - 1, file)] = '\0';
    fclose(file);
}

/* Tests run beside each other, and must not depend on how busy that makes the machine. */
static void forget_load(void)
{
    sqlite3 *database = NULL;
    if (!keeps_load &&
        sqlite3_open_v2(DATABASE, &database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK)
        sqlite3_exec(database, "DELETE FROM busy_timing WHERE 1", NULL, NULL, NULL);
    sqlite3_close(database);
}

int finish_xover(pid_t pid)
{
    int status = 0;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    if (status == 0)
        forget_load();
    read_file("out", output_text);
    read_file("err", error_text);
    json_decref(output_json);
    output_json = json_loads(output_text, 0, NULL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int xover(const char *words)
{
    return finish_xover(start_xover(words));
}

void expect_xover(int exit_status, const char *words)
{
    int actual = xover(words);
    if (actual != exit_status)
        fail_msg("xover %s gave %d, not %d:\n%s%s", words, actual, exit_status, errors(), output());
}

const char *output(void)
{
    return output_text;
}

const char *errors(void)
{
    return error_text;
}

const json_t *output_item(const char *list, size_t index)
{
    const json_t *item = json_array_get(json_object_get(output_json, list), index);
    if (!item)
        fail_msg("no %s[%zu] in:\n%s", list, index, output_text);
    return item;
}

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "(none)";
}

static int add_row(void *text, int count, char **values, char **names)
{
    (void)count, (void)names;
    size_t length = strlen(text);
    snprintf((char *)text + length, TEXT_BYTES - length, "%s%s", length ? "," : "",
             values[0] ? values[0] : "NULL");
    return 0;
}

const char *query(const char *sql)
{
    static char text[TEXT_BYTES];
    sqlite3 *database = NULL;
    *text = '\0';
    assert_int_equal(sqlite3_open_v2(DATABASE, &database, SQLITE_OPEN_READWRITE, NULL), SQLITE_OK);
    sqlite3_busy_timeout(database, PATIENT_POLLS);
    if (sqlite3_exec(database, sql, add_row, text, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(database));
    sqlite3_close(database);
    return text;
}

long query_number(const char *sql)
{
    return strtol(query(sql), NULL, 10);
}

bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

void pause_s(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

void await_file(const char *path)
{
    for (int polls = 0; polls < PATIENT_POLLS && !exists(path); polls++)
        pause_s(1e-3);
    assert_true(exists(path));
}

void expect_no_process_left(void)
{
    for (int polls = 0; polls < PATIENT_POLLS; polls++) {
        if (waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD)
            return;
        pause_s(1e-3);
    }
    fail_msg("%s", "a worker is still running");
}

void expect_part(const char *text, const char *part, const char *file, int line)
{
    if (!strstr(text, part))
        fail_msg("%s:%d: \"%s\" is not in:\n%s", file, line, part, text);
}
