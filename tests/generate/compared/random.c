/* random_kernels FIRST COUNT FILE writes kernels that follow from their numbers alone.
 *
 * They mix types, conversions, macros, pointers and control flow, and have no undefined behaviour:
 * signed values are kept small before arithmetic, and no expression has a side effect. */
#include "tools/generate/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ANY(...) \
    ((const char *[]){__VA_ARGS__})[below(sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))]
#define WHOLE_TYPE                                                                              \
    ANY("int8_t", "uint8_t", "char", "short", "unsigned short", "int", "unsigned", "long long", \
        "unsigned long long", "size_t", "bool", "word", "enum mood")

static const char prelude[] =
    "#include \"item.h\"\n#include <math.h>\n#include <stdbool.h>\n#include <stdlib.h>\n"
    "#define SMALL(a) ((int16_t)(a))\n"
    "#define LEAST(a, b) ((a) < (b) ? (a) : (b))\n"
    "#define TAME(a) tame(a)\n"
    "#define REPEAT(k, n) for (int k = 0; k < (n); k++)\n"
    "typedef uint32_t word;\ntypedef float real;\nenum mood { CALM, WILD = 70000 };\n"
    "typedef struct { int8_t low; float part; uint16_t pair[2]; } record;\n"
    "static const int16_t table[2][4] = {{3, -1, 4}, {-15, 9, 2, 6}};\n"
    "static const record records[] = {{1, 0.5f, {2, 3}}, {.pair[1] = 9, .low = -4}};\n"
    "static double tame(double a) { return fabs(a) < 30000 ? a : 7; }\n"
    "static int keep(int at, int count) { if (at < 0) return 0; return at < count ? at : count - "
    "1; }\n"
    "static word second(const word *p, int step) { return p[step]; }\n"
    "static int larger(const int16_t *p) { return p[0] > p[1] ? p[0] : p[1]; }\n"
    "static void swap(word *a, word *b) { word kept = *a; *a = *b; *b = kept; }\n"
    "static record turned(record r) { return (record){(int8_t)r.pair[0], -r.part, {r.pair[1], "
    "(uint16_t)r.low}}; }\n";

static uint64_t state;
static unsigned loop_count; /* of the counters k0, k1... that are in scope */

void give_up(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static unsigned below(size_t end)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)((state >> 33) % end);
}

/* Draws are made one statement at a time, since C leaves the order of arguments open. */
static const char *whole(int depth);
static const char *real(int depth);

static const char *offset(void)
{
    const int constant = (int)below(7) - 3;
    return loop_count && below(2) ? formatted("(k%u - 1)", below(loop_count))
                                  : formatted("(%d)", constant);
}

/* An index below `count`, near `at`. */
static const char *index_near(const char *at, const char *count)
{
    const char *by = offset();
    switch (below(10)) {
    case 0:
        return formatted("xover_clamp(%s + %s, %s)", at, by, count);
    case 1:
        return formatted("keep((int)%s + %s, (int)%s)", at, by, count);
    case 2:
        return formatted("keep(%s - %s, %s)", at, by, count);
    case 3:
        return formatted("(%s + %s) %% %s", at, ANY("1", "2", formatted("%s - 1", count)), count);
    case 4:
        return formatted("%s + %s < %s ? %s + %s : %s", at, by, count, at, by, at);
    case 5:
        return formatted("LEAST((unsigned)%s + %s, %s - 1)", at, by, count);
    case 6:
        return formatted("%s %s", at, ANY("/ 2", ">> 1", "/ 4 * 4", "& ~1", "/ 3"));
    case 7:
        return formatted("%s == 0 ? %s : %s - 1", at, ANY("0", formatted("%s - 1", count)), at);
    case 8:
        return formatted("%s - 1 - %s", count, at);
    default:
        return at;
    }
}

static const char *element(const char *array)
{
    const char *row = below(2) ? "y" : index_near("y", "h");
    return formatted("%s[%s][%s]", array, row, index_near("x", "w"));
}

static const char *variable(void)
{
    return ANY("a", "b", "c", "r.low", "r.pair[1]", "local[2]", "*p", "local[x & 3]");
}

static const char *whole_leaf(void)
{
    const char *pixel = element("pixels"), *word = element("words");
    switch (below(8)) {
    case 0:
        return ANY("x", "y", "w", "s", "(x < 2)", "(x + 3 >= w)", "(x != w - 1)", "sizeof(record)");
    case 1:
        return ANY("7", "-3", "255u", "0x80000000", "40000L", "0xfedcba9876543210ULL", "'z'",
                   "WILD", "true");
    case 2:
        return formatted("%s[%u]", pixel, below(3));
    case 3:
        return formatted("second(&%s, 0)", word);
    case 4:
        return word;
    case 5:
        return ANY("larger(table[y & 1] + 1)", "table[1][x % 4]", "records[x & 1].pair[1]",
                   "second(local, 3)", "turned(r).low");
    default:
        return variable();
    }
}

static const char *whole(int depth)
{
    if (depth == 0)
        return whole_leaf();
    const char *a = whole(depth - 1), *b = whole((int)below((size_t)depth));
    const char *wide = ANY("word", "uint64_t"), *sum = ANY("+", "-", "*");
    switch (below(9)) {
    case 0:
        return formatted("(%s)(%s)", WHOLE_TYPE, a);
    case 1:
        return formatted("((%s)(%s) %s (%s)(%s))", wide, a, sum,
                         ANY("int", "word", "uint8_t", "int8_t"), b);
    case 2:
        return formatted("(SMALL(%s) %s SMALL(%s))", a, sum, b);
    case 3:
        return formatted("(%s %s %s)", a, ANY("&", "|", "^", "<", ">=", "==", "!=", "&&", "||"), b);
    case 4:
        return formatted("(%s %s ((%s & 63) + 1))", a, ANY("/", "%"), b);
    case 5:
        return below(2) ? formatted("(%s >> (%s & 15))", a, b)
                        : formatted("((%s)(%s) << (%s & 31))", wide, a, b);
    case 6:
        return formatted("(%s ? %s : %s)", whole(0), a, b);
    case 7:
        return formatted("%s(%s)", ANY("~", "!", "-(word)", "-SMALL"), a);
    default:
        a = real(depth - 1);
        return below(2) ? formatted("(int)TAME(%s)", a) : formatted("(%s < %s)", a, b);
    }
}

static const char *real(int depth)
{
    if (depth == 0)
        return below(3) ? ANY("f", "d", "r.part", "0.1f", "2.5", "-1e-3f") : element("reals");
    const char *a = real(depth - 1),
               *b = below(3) ? real((int)below((size_t)depth)) : whole(depth - 1);
    switch (below(5)) {
    case 0:
        return formatted("(%s)(%s)", ANY("real", "double"), b);
    case 1:
        return formatted("%s(TAME(%s))", ANY("fabsf", "floorf", "ceil", "truncf", "rint", "-"), a);
    case 2:
        return formatted("(%s / (fabsf((float)TAME(%s)) + 1))", a, b);
    case 3:
        return formatted("%s(%s, %s)", ANY("fminf", "fmax", "LEAST"), a, b);
    default:
        return formatted("(%s %s %s)", a, ANY("+", "-", "*"), b);
    }
}

static const char *block(int depth, bool is_in_loop);

static const char *loop(int depth)
{
    const unsigned k = loop_count;
    const char *count = below(3) ? ANY("2", "3", "(s & 3) + 1", "(int)h / 2")
                                 : formatted("(int)(%s & 3)", whole(0));
    loop_count++;
    const char *body = block(depth - 1, true);
    loop_count--;
    switch (below(3)) {
    case 0:
        return formatted("REPEAT(k%u, %s) %s", k, count, body);
    case 1:
        return formatted("for (int k%u = %s; k%u-- > 0;) %s", k, count, k, body);
    default:
        return formatted("{ int k%u = 0; do %s while (++k%u < 3); }", k, body, k);
    }
}

static const char *statement(int depth, bool is_in_loop)
{
    const char *value = whole(2), *target = variable();
    switch (below(depth > 0 ? 11 : 7)) {
    case 0:
        return formatted("%s = %s;", target, value);
    case 1:
        return formatted("%s %s (uint64_t)%s;", target, ANY("+=", "-=", "*=", "^=", "|="), value);
    case 2:
        value = real(2);
        return formatted("%s TAME(%s);", ANY("f =", "d +=", "r.part =", "f -="), value);
    case 3:
        return ANY("swap(p, local + 1);", "r = turned(r);", "p = &local[y & 3];", "local[3]++;",
                   "r = records[a & 1];", "--*p;");
    case 4:
        return formatted("if (%s) %s;", value, is_in_loop ? ANY("break", "continue") : "goto done");
    case 5:
    case 6:
        return formatted("hash = mix(hash, %s);", value);
    case 7:
        target = block(depth - 1, is_in_loop);
        return formatted("if (%s) %s else %s", value, target, block(depth - 1, is_in_loop));
    case 8:
        target = block(depth - 1, is_in_loop);
        return formatted("switch (%s & 3) { case 1: hash++; case 2: %s break; default: %s }", value,
                         target, statement(0, is_in_loop));
    default:
        return loop(depth);
    }
}

static const char *block(int depth, bool is_in_loop)
{
    struct text text = {0};
    for (unsigned left = 1 + below(2); left > 0; left--)
        text_add(&text, " %s", statement(depth, is_in_loop));
    return formatted("{%s }", text_string(&text));
}

static void add_kernel(struct text *text, unsigned long number)
{
    const size_t start = text->length;
    state = hash_of(formatted("kernel %lu", number));
    text_add(text, "\n#pragma xover map(x < w, y < h) out(out)\nITEM(random_%lu)\n{\n", number);
    for (const char *name = "abc"; *name; name++) {
        const char *type = WHOLE_TYPE;
        text_add(text, "    %s %c = %s;\n", type, *name, ANY("x", "s", "words[y][x]", "200"));
    }
    text_add(text, "    word local[4] = {words[y][x], 5}, *p = local;\n"
                   "    record r = {.part = 1.25f, {x, 9}};\n"
                   "    real f = reals[y][x];\n    double d = y;\n    uint64_t hash = 0;\n");
    for (unsigned left = 2 + below(3); left > 0; left--)
        text_add(text, "    %s\n", statement(2, false));
    text_add(text, "%s", strstr(text->bytes + start, "goto") ? "done:\n" : "");
    text_add(text, "    hash = mix(mix(mix(hash, a), b), c) + *p + local[1] + r.low + r.pair[1];\n"
                   "    out[y][x] = mix_real(hash, f + d + r.part);\n}\n");
}

int main(int argc, char **argv)
{
    struct text text = {0};
    if (argc != 4)
        give_up("usage: random_kernels FIRST COUNT FILE");
    text_add(&text, "%s", prelude);
    for (unsigned long i = 0; i < strtoul(argv[2], NULL, 10); i++)
        add_kernel(&text, strtoul(argv[1], NULL, 10) + i);
    write_file(argv[3], text_string(&text));
    return 0;
}
