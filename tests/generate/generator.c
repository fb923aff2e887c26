/* The command xover-generate: its input, its versions, and its options. */
#include "tests/generate/generator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILL_HEAD "#pragma xover map(i < n) out(y)\nvoid fill(size_t i, size_t n, float y[n])\n"
#define FILL FILL_HEAD "{\n    y[i] = 1;\n}\n"
#define OTHER(value)                                  \
    "static float pick(void) { return " value "; }\n" \
    "#pragma xover map(i < n) out(y)\n"               \
    "void other(size_t i, size_t n, float y[n]) { y[i] = pick(); }\n"

static char folder[] = "/tmp/xover-generate-XXXXXX";
static char output[16384];

static int run(const char *command)
{
    FILE *pipe = popen(command, "r");
    assert_non_null(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    int status = pclose(pipe);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

int generate(const char *source, const char *options)
{
    FILE *file = fopen("k.c", "w");
    assert_non_null(file);
    fputs(source, file);
    fclose(file);
    char command[4096];
    snprintf(command, sizeof command, "'" TEST_GENERATOR "' --package p k.c %s 2>&1", options);
    return run(command);
}

void assert_printed(const char *text)
{
    if (!strstr(output, text))
        fail_msg("expected \"%s\" in \"%s\"", text, output);
}

void assert_printed_nothing(void)
{
    assert_string_equal(output, "");
}

void assert_generated(const char *pattern, bool is_there)
{
    char command[256];
    snprintf(command, sizeof command, "grep -q '%s' k.xover.c", pattern);
    if (run(command) == is_there) {
        run("cat k.c");
        fail_msg("expected %s%s for:\n%s", is_there ? "" : "no ", pattern, output);
    }
}

struct version {
    char text[sizeof output];
};

/* Of the first kernel's CPU variants. */
static struct version version_of(const char *source, const char *options)
{
    assert_int_equal(generate(source, options), 0);
    assert_int_equal(run("grep -m 1 '[.]version' k.xover.c"), 0);
    struct version version;
    memcpy(version.text, output, sizeof output);
    return version;
}

static void assert_versions(const char *source, const char *other, const char *options, int differ)
{
    struct version first = version_of(source, ""), second = version_of(other, options);
    assert_int_equal(strcmp(first.text, second.text) != 0, differ);
}

static void layout_does_not_change_the_kernel(void **state)
{
    (void)state;
    static const char *const layouts[] = {
        "\xEF\xBB\xBF#pragma xover map(i < n) out(y)\r\nvoid fill(size_t i, size_t n, float y[n])"
        "\r\n{\r\n\ty[i] = 1;\r\n}",
        "#pragma xover map(i < n) out(y)\rvoid fill(size_t i, size_t n, float y[n]) {\ry[i] = "
        "1;}\r",
        "// caf\xC3\xA9 {\n/* #pragma xover map( */\n  #  pragma  xover map ( i<n ), \\ \r\n"
        " out ( y ) // it's\n\n/** \"doc */\nstatic inline void\nfill(size_t i, /* , */ size_t n,\n"
        "float y [restrict n]){y[i]=1;};\n",
        "#include <math.h>\n#pragma xover map(i < n)\n#pragma xover out(y)\n"
        "void fill(const size_t i, const size_t n, float y[static n]) { y[i] = 1; }\n",
    };
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        assert_versions(FILL, layouts[i], "", 0);
}

static void version_follows_the_kernels_own_code_and_flags(void **state)
{
    (void)state;
    assert_versions(FILL, FILL_HEAD "{ y[i] = 2; }", "", 1);
    assert_versions(FILL, FILL, "--salt=-O2", 1);
    assert_versions(OTHER("1"), OTHER("2"), "", 1);
    assert_versions(FILL OTHER("1"), FILL OTHER("2"), "", 0);
}

static void headers_and_definitions_reach_the_kernel(void **state)
{
    (void)state;
    static const char source[] =
        "#include <real.h>\n#pragma xover map(i < n) out(y)\n"
        "void fill(size_t i, size_t n, pair y[n]) { y[i] = (pair){1, 2}; }\n";
    assert_int_equal(run("mkdir -p 'my headers' && echo 'typedef struct { REAL a, b; } pair;' >'my "
                         "headers/real.h'"),
                     0);
    assert_int_equal(generate(source, "-I 'my headers' -D REAL=double --depfile k.d"), 0);
    assert_generated("type = XOVER_F64, .elements = .n . 2", true);
    assert_int_equal(run("cat k.d"), 0);
    assert_printed("./k.xover.c ./k.xover.h : k.c /");
    assert_printed("/my\\ headers/real.h");
    assert_int_equal(run(TEST_COMPILER " -fsyntax-only -DREAL=double k.xover.c 2>&1"), 0);
    assert_int_equal(run(TEST_COMPILER " -fsyntax-only -DREAL=float k.xover.c 2>&1"), 1);
    assert_printed("the same -I and -D");
}

static void library_names_may_be_the_users_own(void **state)
{
    (void)state;
    assert_int_equal(generate("static float y1(float a) { return sqrtf(a); }\n" FILL_HEAD
                              "{ y[i] = y1(M_PI); }",
                              ""),
                     0);
    assert_int_equal(generate("#include <stddef.h>\ntypedef int bool;\nstatic int round(int a) { "
                              "return a; }\n" FILL_HEAD "{ y[i] = (bool)round(2); }",
                              ""),
                     0);
    assert_int_equal(run(TEST_COMPILER " -fsyntax-only k.xover.c 2>&1"), 0);
}

static void similar_file_names_have_different_guards(void **state)
{
    (void)state;
    assert_int_equal(generate(OTHER("1"), ""), 0);
    assert_int_equal(run("cp k.c k-1.c"), 0);
    assert_int_equal(generate(FILL, ""), 0);
    assert_int_equal(run("cp k.c k_1.c && '" TEST_GENERATOR "' --package p k-1.c k_1.c && "
                         "echo 'void *both[] = {fill, other};' | " TEST_COMPILER
                         " -fsyntax-only -include k-1.xover.h -include k_1.xover.h -xc - 2>&1"),
                     0);
}

static void runaway_helpers_are_refused(void **state)
{
    (void)state;
    char source[4096] = "static int h0(int a) { return a; }\n";
    for (int i = 1; i <= 40; i++)
        snprintf(source + strlen(source), sizeof source - strlen(source),
                 "static int h%d(int a) { return h%d(h%d(a)); }\n", i, i - 1, i - 1);
    snprintf(source + strlen(source), sizeof source - strlen(source),
             FILL_HEAD "{ y[i] = h40(i); }");
    assert_int_equal(generate(source, ""), 1);
    assert_printed("call them from loops");
}

static void header_compiles_alone_and_module_lists_every_kernel(void **state)
{
    (void)state;
    assert_int_equal(generate(FILL OTHER("1"), "--module m.c"), 0);
    assert_int_equal(run(TEST_COMPILER " -fsyntax-only -Wall -Werror -x c k.xover.h m.c 2>&1"), 0);
    assert_int_equal(run("cat m.c"), 0);
    assert_printed("{&fill_description, &other_description, NULL}");
}

static void bad_invocations_name_the_cause(void **state)
{
    (void)state;
    assert_int_equal(run("'" TEST_GENERATOR "' k.c 2>&1"), 2);
    assert_printed("give --package NAME");
    assert_int_equal(generate(FILL, "--package my.app"), 2);
    assert_printed("'my.app' must be a C identifier");
    assert_int_equal(generate(FILL, "absent.c"), 1);
    assert_printed("absent.c: error: No such file");
    assert_int_equal(generate(FILL, "-o absent"), 1);
    assert_printed("absent/k.xover.h: error: cannot write");
    assert_int_equal(generate(FILL, "./k.c"), 1);
    assert_printed("the same files as k.c");
    assert_int_equal(generate(FILL, "--nvrtc ./absent.so"), 1);
    assert_printed("--nvrtc: ./absent.so");
    assert_int_equal(run("printf '\\377\\376#\\0' >wide.c"), 0);
    assert_int_equal(generate(FILL, "wide.c"), 1);
    assert_printed("save it as UTF-8");
}

static int enter_folder(void **state)
{
    (void)state;
    return !mkdtemp(folder) || chdir(folder);
}

static int remove_folder(void **state)
{
    (void)state;
    return run("rm -rf k*.[cdh] m.c wide.c 'my headers'") || rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layout_does_not_change_the_kernel),
        cmocka_unit_test(version_follows_the_kernels_own_code_and_flags),
        cmocka_unit_test(headers_and_definitions_reach_the_kernel),
        cmocka_unit_test(library_names_may_be_the_users_own),
        cmocka_unit_test(similar_file_names_have_different_guards),
        cmocka_unit_test(runaway_helpers_are_refused),
        cmocka_unit_test(doubtful_sources_get_a_warning_and_stay_right),
        cmocka_unit_test(only_unproved_items_are_left_to_calibration),
        cmocka_unit_test(header_compiles_alone_and_module_lists_every_kernel),
        cmocka_unit_test(bad_invocations_name_the_cause),
        cmocka_unit_test(bad_sources_are_refused_with_place_and_cause),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
