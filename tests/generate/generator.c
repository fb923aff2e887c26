/* The command xover-generate: its input, its versions, and where compilers' errors point. */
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

static void c_errors_point_at_the_users_line(void **state)
{
    (void)state;
    assert_int_equal(generate("/* one\n two */\n" FILL_HEAD "{\n\n    y[i] = missing;\n}\n", ""),
                     0);
    assert_int_equal(run(TEST_COMPILER " -fsyntax-only k.xover.c 2>&1"), 1);
    assert_printed("k.c:7:12: error");
}

static void cuda_errors_point_at_the_users_line(void **state)
{
    (void)state;
#ifdef TEST_NVRTC
    assert_int_equal(generate(FILL_HEAD "{\n#ifdef __CUDACC__\n    y[i] = missing;\n#endif\n}\n",
                              "--nvrtc '" TEST_NVRTC "'"),
                     1);
    assert_printed("k.c(5): error");
#else
    skip();
#endif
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
    return run("rm -f k.c k.xover.c k.xover.h m.c wide.c") || rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layout_does_not_change_the_kernel),
        cmocka_unit_test(version_follows_the_kernels_own_code_and_flags),
        cmocka_unit_test(c_errors_point_at_the_users_line),
        cmocka_unit_test(cuda_errors_point_at_the_users_line),
        cmocka_unit_test(header_compiles_alone_and_module_lists_every_kernel),
        cmocka_unit_test(bad_invocations_name_the_cause),
        cmocka_unit_test(bad_sources_are_refused_with_place_and_cause),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
