/* Sources that xover-generate refuses, warns of, or proves independent. */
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
#define SHARED(body) KERNEL("map(i < n) inout(y)", XY, body)
#define ADDING(body) KERNEL("map(i < n) accumulate(y)", XY, body)
#define ROWS(body)                                                                            \
    "#pragma xover map(x < w, y < h) out(b)\nvoid f(size_t x, size_t y, size_t w, size_t h, " \
    "const float a[h][w], float b[h][w])\n{ " body " }\n"
#define GOOD MORE("")

static const struct {
    const char *source;
    int line; /* 0: the whole file */
    const char *cause;
} refusals[] = {
    {"", 0, "no kernel here"},
    {GOOD "/* open", 4, "unterminated"},
    {BODY("y[i] = (1;"), 3, "expected ')'"},
    {BODY("\n\n  y[i] = missing;"), 5, "undeclared identifier 'missing'"},
    {"#include \"absent.h\"\n" GOOD, 1, "'absent.h' file not found"},
    {GOOD "#pragma xover map(i < n)\n", 4, "definition must follow"},
    {"#if 0\n" GOOD "#endif\n", 0, "no kernel here"},
    {GOOD GOOD, 5, "redefinition of 'f'"},
    {BODY("\n#pragma xover out(y)\n"), 4, "goes above the function"},

    {CLAUSES(""), 1, "needs a map"},
    {CLAUSES("out(y) map(i < n)"), 1, "first clause must be the map"},
    {CLAUSES("map(i <= n)"), 1, "like 'map(x < w, y < h)'"},
    {CLAUSES("map(i < n"), 1, "never closed"},
    {CLAUSES("map(i < n, j < n, k < n, l < n)"), 1, "at most three indices"},
    {CLAUSES("map(j < n)"), 1, "needs the parameter 'size_t j'"},
    {CLAUSES("map(i < m)"), 1, "undeclared identifier 'm'"},
    {CLAUSES("map(i < n -)"), 1, "expected a value after '-'"},
    {CLAUSES("map(i < n)"), 2, "add the clause out(y)"},
    {MORE("tolerence(0, 0)"), 1, "'tolerence' is not a clause"},
    {MORE("tolerance(0)"), 1, "like 'tolerance(1e-6, 1e-4)'"},
    {MORE("tolerance(small, 0)"), 1, "undeclared identifier 'small'"},
    {MORE("sizes(1, 2) sizes(1, 2)"), 1, "given twice"},
    {MORE("out(x)"), 1, "not const"},
    {MORE("inout(y)"), 1, "as an output twice"},
    {MORE("range(z, 0, 1)"), 1, "'z' is not an array or a scalar"},
    {MORE("in_place(x, y)"), 1, "takes an output, then"},
    {MORE("default(gpu)"), 1, "a device is cpu, opencl, cuda"},
    {MORE("default(cuda, n > 1e6)"), 1, "floating-point value cannot be used here"},
    {MORE("reduce(add, 0)"), 1, "must return the item's value"},
    {KERNEL("map(i < n) out(y) shape(n = size)", XY ", size_t m", ""), 1, "must set 'm'"},
    {KERNEL("map(i < n) out(y) in_place(y, x)", "const int x[n], float y[n]", ""), 1, "differ"},
    {"#pragma xover map(i < n)\nfloat f(size_t i, size_t n) { return 0; }", 2, "reduce(+)"},
    {KERNEL("map(i < n)", "const float x[n]", ""), 2, "has no output"},

    {"#pragma xover map(i < n)\nvoid f(float i, size_t n) {}", 2, "must be an integer"},
    {PARAMETER("const float *z"), 2, "as in 'z[n]'"},
    {PARAMETER("const float z[]"), 2, "give the extent of 'z'"},
    {PARAMETER("const float z[i]"), 2, "'i' cannot be used here"},
    {PARAMETER("long double z"), 2, "not every device has the type 'long double'"},
    {"struct list { int *next; };\n" PARAMETER("struct list z"), 3, "a pointer means nothing"},
    {"struct big { double z[20]; };\n" PARAMETER("struct big z"), 3, "as 'const T name[1]'"},
    {PARAMETER("size_t size"), 2, "uses the name 'size' itself"},
    {PARAMETER("size_t m"), 2, "say which shapes to measure"},

    {"float gain = 2;\n" BODY("y[i] = gain;"), 4, "must be const"},
    {"float g(float a);\n" BODY("y[i] = g(1);"), 4, "cannot call 'g'"},
    {BODY("y[i] = rand();"), 3, "cannot call 'rand'"},
    {BODY("static int calls; y[i] = calls++;"), 3, "no static variables"},
    {"int g(int a) { return a ? g(a - 1) : 0; }\n" BODY("y[i] = g(i);"), 1, "no recursion"},
    {BODY("float (*g)(float) = sqrtf; y[i] = g(1);"), 3, "no pointers to functions"},
    {BODY("float z[n]; y[i] = 1;"), 3, "no arrays of variable length"},
    {BODY("struct { int a : 3; } z = {1}; y[i] = z.a;"), 3, "no bit-fields"},
    {BODY("y[i] = (size_t)x;"), 3, "addresses differ between devices"},
    {BODY("y[i] = *(float *)x = 1;"), 3, "writes to something const"},
    {BODY("float z = 1; y[i] = *(i ? x : &z);"), 3, "one kind of memory"},
    {ROWS("b[y][x] = ((const float *)a)[x];"), 3, "rows may be padded"},
    {ROWS("const float *p = &a[0][0]; b[y][x] = p[y * w + x];"), 3, "rows may be padded"},
    {ROWS("b[y][x] = 1; b[y][x] = (x ? a : (const float (*)[w])b)[y][x];"), 3, "own stride"},

    {BODY(""), 2, "never written"},
    {BODY("y[i] += x[i];"), 3, "must be inout(y)"},
    {BODY("y[i] = x[i] + y[i];"), 3, "must be inout(y)"},
    {BODY("if (x[i] > 0) y[i] = 1; y[i] *= 2;"), 3, "must be inout(y)"},
    {BODY("if (i > 0) y[i] = 1; y[i] *= 2;"), 3, "item (i = 0) reads y[0] before"},
    {BODY("for (size_t j = 0; j < n; j++) y[i] = y[i] + x[j];"), 3, "must be inout(y)"},
    {"void bump(float *p) { ++*p; }\n" BODY("bump(y + i);"), 1, "must be inout(y)"},

    {SHARED("y[0] += x[i];"), 3, "accumulate(y), or return a value with reduce(+)"},
    {SHARED("if (x[i] > 0) y[n - 1]++;"), 3, "accumulate(y)"},
    {SHARED("if (x[i] > y[0]) y[0] = x[i];"), 3, "items run at once"},
    {SHARED("y[i / 2] = x[i];"), 3, "writes y[0]"},
    {SHARED("y[i] = i ? y[i - 1] : 0;"), 3, "item (i = 1) reads y[0], which item (i = 0) writes"},
    {SHARED("for (size_t j = 0; j < i; j++) y[i] -= y[j];"), 3, "item (i = 2) reads y[1]"},
    {SHARED("y[i] = y[xover_clamp(i + 1, n)];"), 3, "reads y[1]"},
    {SHARED("float *p = y; for (size_t j = 0; j <= i; j++) *p++ = 1;"), 3, "writes y[0]"},
    {ROWS("b[y][0] = a[y][x];"), 3, "item (x = 0, y = 0) writes b[0][0]"},
    {KERNEL("map(i < n) out(y) in_place(y, x)", XY, "y[i] = x[n - 1 - i];"), 3, "in place"},

    {SHARED("size_t b = x[i]; y[b] += 1;"), 3, "accumulate(y)"},
    {SHARED("*(y + (int)x[i]) *= 2;"), 3, "unique(y)"},
    {SHARED("int b = x[i] > 0 ? 1 : 0; y[b] = y[b] + 1;"), 3, "comes from data"},
    {SHARED("int b = 0; while (x[b] < x[i]) b++; y[b]++;"), 3, "comes from data"},
    {SHARED("struct { int a, b; } at = {i, x[i]}; y[at.b]++;"), 3, "comes from data"},
    {"void find(float v, int *at) { *at = v; }\n" SHARED("int b; find(x[i], &b); y[b]--;"), 4,
     "comes from data"},
    {ADDING("y[0] = 1;"), 3, "may only +=, -=, ++ or --"},
    {ADDING("y[1] += y[0]++;"), 3, "cannot use what these hold"},
    {KERNEL("map(i < n) accumulate(y)", "int y[n]", "y[0] += 0.5;"), 3, "convert it"},
    {KERNEL("map(i < n) accumulate(y)", "short y[n]", "y[0]++;"), 1, "32 or 64 bits"},
    {MORE("inputs(make)"), 1, "'make' is not a function"},
    {"void make(int *x) {}\n" MORE("inputs(make)"), 1, "'x' must match"},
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

void doubtful_sources_get_a_warning_and_stay_right(void **state)
{
    (void)state;
    assert_int_equal(generate(BODY("y[(size_t)x[i]] = 1;"), ""), 0);
    assert_printed(
        "k.c:3:3: warning: this index comes from data, so the items of 'f' run one after another");
    assert_generated("XOVER_SHARING_IN_ORDER", true);
    assert_int_equal(generate(SHARED("if (x[i] < 0) y[0] = i;"), ""), 0);
    assert_printed("the data says which items store here");
    assert_int_equal(generate(CLAUSES("map(1 <= i < n) out(y)"), ""), 0);
    assert_printed("no item writes y[0], so it is taken as inout(y)");
    assert_generated("XOVER_READ_WRITE", true);
    assert_int_equal(generate(BODY("if (x[i] > 0) y[i] = 1;"), ""), 0);
    assert_printed("may have items skip this store, so 'y' is taken as inout(y)");
    assert_generated("name = .stream", false);
    assert_int_equal(generate(BODY("if (x[i] > 0) y[i] = 1; else y[i] = 2;"), ""), 0);
    assert_printed_nothing();
    assert_generated("name = .stream", true);
    assert_int_equal(generate(BODY("y[i] = x[i + 1];"), ""), 0);
    assert_printed("item (i = 15) touches x[16], which is outside");
}

#define OWN(extents, body) \
    KERNEL("map(i < n) inout(y)", "const uint8_t x[n], float y" extents, body)

void only_unproved_items_are_left_to_calibration(void **state)
{
    (void)state;
    static const char *const proved[] = {
        OWN("[n]", "y[n - 1 - i] += 1;"),
        OWN("[3 * n]",
            "for (float *p = &y[3 * i]; p < y + 3 * i + 3; p += 9) y[3 * i + 2] = y[3 * i];"),
        OWN("[n * n]", "for (size_t j = 0; j < n; j++) y[i * n + j] *= 2;"),
        OWN("[n * n]", "float *p = y + i; for (int j = 0; j < (int)n; j++, p += n) *p += 1;"),
        OWN("[2 * n]", "y[i] += y[n + i]; y[n + i] = 0;"),
        OWN("[n + 1]", "y[i] -= y[n];"),
        OWN("[n][n]", "for (size_t j = 0; j < i; j++) y[j][i] += y[j + 1][i];"),
        OWN("[n]", "struct { size_t at; int v; } c = {i, x[i]}; if (c.v) c.v--; y[c.at] += c.v;"),
        ROWS("if (x == 0 || y == 0) { b[y][x] = 0; return; } b[y][x] = 1; b[y][x] += a[y - 1][x - "
             "1];"),
    };
    for (size_t i = 0; i < sizeof proved / sizeof *proved; i++) {
        assert_int_equal(generate(proved[i], ""), 0);
        assert_printed_nothing();
        assert_generated("[.]trace", false);
    }
    static const char *const parallel[] = {
        OWN("[n][256]", "y[i][x[i]]++;"),
        OWN("[2 * n]", "y[2 * i + (x[i] & 1)] = 1;"),
        OWN("[n]", "y[i ^ 1] += 1;"),
        OWN("[n]", "if (i % 2 && i + 1 < n) y[i] = y[i - 1] + y[i + 1];"),
        OWN("[n]", "if (x[i] && i) y[i] = y[i - 1];"),
    };
    for (size_t i = 0; i < sizeof parallel / sizeof *parallel; i++) {
        assert_int_equal(generate(parallel[i], ""), 0);
        assert_printed_nothing();
        assert_generated("[.]trace", true);
    }
}
