/* Sources that xover-generate refuses. */
#include "tests/generate/generator.h"

#include <stdio.h>

/* The pragma is on line 1, the signature on line 2 and the body on line 3. */
#define KERNEL(clauses, parameters, body) \
    "#pragma xover " clauses "\nvoid f(size_t i, size_t n, " parameters ")\n{ " body " }\n"
#define XY "const float x[n], float y[n]"
#define CLAUSES(clauses) KERNEL(clauses, XY, "y[i] = x[i];")
#define MORE(clauses) CLAUSES("map(i < n) out(y) " clauses)
#define PARAMETER(parameter) KERNEL("map(i < n) out(y)", XY ", " parameter, "y[i] = x[i];")
#define BODY(body) KERNEL("map(i < n) out(y)", XY, body)
#define GOOD MORE("")

static const struct {
    const char *source;
    int line; /* 0: the whole file */
    const char *cause;
} refusals[] = {
    {"", 0, "no kernel here"},
    {GOOD "/* open", 4, "comment is never closed"},
    {BODY("y[i] = (1;"), 3, "'(' is met by '}'"},
    {GOOD "}", 4, "closes nothing"},
    {BODY("y[i] = 'a;"), 3, "closing ' is missing"},
    {BODY("y[i]\xC2\xA0= 1;"), 3, "byte 0xC2 is not C"},
    {"#include <stdio.h>\n" GOOD, 1, "cannot include <stdio.h>"},
    {"float gain = 2;\n" GOOD, 1, "must be const"},
    {"float g(float a);\n" GOOD, 1, "in place of a prototype"},
    {"const int k = 1\n" GOOD, 1, "expected ';'"},
    {"#if 1\n" GOOD "#endif\n", 2, "cannot be inside #if"},
    {GOOD "#pragma xover map(i < n)\n", 4, "definition must follow"},
    {GOOD GOOD, 5, "already a kernel"},
    {BODY("\n#pragma xover out(y)\n"), 4, "goes above the function"},

    {CLAUSES(""), 1, "needs a map"},
    {CLAUSES("out(y) map(i < n)"), 1, "first clause must be the map"},
    {CLAUSES("map(i <= n)"), 1, "like 'map(x < w, y < h)'"},
    {CLAUSES("map(i < n"), 1, "never closed"},
    {CLAUSES("map(i < n, j < n, k < n)"), 1, "one index or two"},
    {CLAUSES("map(j < n)"), 1, "needs the parameter 'size_t j'"},
    {CLAUSES("map(i < m)"), 1, "'m' cannot be used here"},
    {CLAUSES("map(i < n -)"), 1, "expected a value after '-'"},
    {CLAUSES("map(i < n)"), 2, "add the clause out(y)"},
    {MORE("tolerence(0, 0)"), 1, "'tolerence' is not a clause"},
    {MORE("tolerance(0)"), 1, "like 'tolerance(1e-6, 1e-4)'"},
    {MORE("tolerance(small, 0)"), 1, "'small' cannot be used here"},
    {MORE("sizes(1, 2) sizes(1, 2)"), 1, "given twice"},
    {MORE("out(x)"), 1, "not const"},
    {MORE("inout(y)"), 1, "as an output twice"},
    {MORE("range(z, 0, 1)"), 1, "'z' is not an array or a scalar"},
    {MORE("in_place(x, y)"), 1, "takes an output, then"},
    {MORE("default(gpu)"), 1, "a device is cpu, opencl, cuda"},
    {MORE("default(cuda, n > 1e6)"), 1, "'1e6' cannot be used here"},
    {MORE("reduce(add, 0)"), 1, "'add' is not a function above"},
    {KERNEL("map(i < n) out(y) shape(n = size)", XY ", size_t m", ""), 1, "must set 'm'"},
    {KERNEL("map(i < n) out(y) in_place(y, x)", "const int x[n], float y[n]", ""), 1, "differ"},
    {"#pragma xover map(i < n)\nfloat f(size_t i, size_t n) { return 0; }", 2, "reduce(add, 0)"},
    {KERNEL("map(i < n)", "const float x[n]", ""), 2, "has no output"},

    {"#pragma xover map(i < n)\nvoid f(int i, size_t n) {}", 2, "must be a size_t or"},
    {PARAMETER("const float *z"), 2, "as in 'z[n]'"},
    {PARAMETER("const float z[]"), 2, "give the extent of 'z'"},
    {PARAMETER("const float z[n][n][n]"), 2, "'z[rows][elements]'"},
    {PARAMETER("const float z[i]"), 2, "'i' cannot be used here"},
    {PARAMETER("long z"), 2, "cannot take or return 'long'"},
    {PARAMETER("uint8_t z"), 2, "32 or 64 bits"},
    {PARAMETER("float x"), 2, "two parameters are named 'x'"},
    {PARAMETER("size_t size"), 2, "uses the name 'size' itself"},
    {PARAMETER("size_t m"), 2, "say which shapes to measure"},

    {BODY(""), 2, "never written"},
    {BODY("y[i] += x[i];"), 3, "must be inout(y)"},
    {BODY("y[i] = x[i] + y[i];"), 3, "must be inout(y)"},
    {BODY("y[(size_t)x[i]] = 1;"), 3, "only its own elements"},
    {BODY("y[i] = rand();"), 3, "cannot call 'rand'"},
    {BODY("static int calls; y[i] = 1;"), 3, "no static variables"},
    {KERNEL("map(i < n) out(y) in_place(y, x)", XY, "y[i] = x[n - 1 - i];"), 3, "in place"},
    {KERNEL("map(i < n) out(y)", "float y[n][2]", "**y = 1;"), 3, "rows may be padded"},
    {"float at(const float *p) { return *p; }\n" BODY("float z = 1; y[i] = at(x) + at(&z);"), 4,
     "the same kind of memory"},
};

void bad_sources_are_refused_with_place_and_cause(void **state)
{
    (void)state;
    assert_int_equal(generate(GOOD, ""), 0);
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        int status = generate(refusals[i].source, "");
        char place[32] = "k.c: error";
        if (refusals[i].line)
            snprintf(place, sizeof place, "k.c:%d:", refusals[i].line);
        assert_printed(refusals[i].cause);
        assert_printed(place);
        assert_int_equal(status, 1);
    }
}
