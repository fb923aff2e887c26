/* Sizes and times as people type them. What could mean two things is refused, with the cause. */
#include "tools/command/quantity.h"

#include "src/core/status.h"
#include "src/core/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_LENGTH = 63,
    GROUP_DIGITS = 3,
    MAX_EXPONENT = 999 /* beyond any size, and safe to count up to */
};

static const char DIGITS[] = "0123456789";
static const char NOT_A_SIZE[] = "is not a number like 1048576, 1M, 1Mi, 1e6 or 1_000_000";
static const char TOO_LARGE[] = "is too large; the most is 9223372036854775807";

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

static bool scale(uint64_t *value, uint64_t factor)
{
    return !__builtin_mul_overflow(*value, factor, value);
}

static bool add_digits(const char **at, struct decimal *number)
{
    for (; isdigit((unsigned char)**at); ++*at)
        if (!scale(&number->digits, 10) ||
            __builtin_add_overflow(number->digits, (uint64_t)(**at - '0'), &number->digits))
            return false;
    return true;
}

/* The functions below return the cause of a refusal, or NULL. */

static const char *read_whole_part(const char **at, struct decimal *number)
{
    const char *start = *at;
    size_t commas = 0;
    if (start[0] == '0' && isdigit((unsigned char)start[1]))
        return "starts with 0, so it could be octal or part of another number";
    if (!add_digits(at, number))
        return TOO_LARGE;
    bool is_grouped = *at - start <= GROUP_DIGITS;
    while (*at > start && **at && strchr("_',", **at) && isdigit((unsigned char)(*at)[1])) {
        commas += *(*at)++ == ',';
        is_grouped = is_grouped && strspn(*at, DIGITS) == GROUP_DIGITS;
        if (!add_digits(at, number))
            return TOO_LARGE;
    }
    if (commas == 1 || (commas && !is_grouped))
        return "is ambiguous: the comma could group thousands, mark decimals or part two numbers; "
               "write it like 1024, 1.5M or 1920x1080";
    return NULL;
}

static const char *read_fraction(const char **at, struct decimal *number)
{
    if (**at != '.')
        return NULL;
    size_t count = strspn(++*at, DIGITS);
    if (count == GROUP_DIGITS && (!(*at)[count] || (*at)[count] == '.'))
        return "is ambiguous: the point could group thousands or mark decimals; write it like "
               "1024 or 1_024";
    number->exponent = -(int)count;
    return !count ? NOT_A_SIZE : add_digits(at, number) ? NULL : "has too many digits";
}

static int read_small(const char *text, const char **end)
{
    char *after;
    long value = strtol(text, &after, 10);
    *end = after;
    return value > MAX_EXPONENT ? MAX_EXPONENT : value < -MAX_EXPONENT ? -MAX_EXPONENT : (int)value;
}

static const char *apply_suffix(const char *at, struct decimal *number)
{
    static const char PREFIXES[] = "kmgt";
    if (!*at)
        return NULL;
    if (tolower((unsigned char)*at) == 'e' && at[1] && !isspace((unsigned char)at[1])) {
        number->exponent += read_small(at + 1, &at);
        return *at ? NOT_A_SIZE : NULL;
    }
    const char *prefix = strchr(PREFIXES, tolower((unsigned char)*at));
    int power = prefix ? (int)(prefix - PREFIXES) + 1 : 0;
    bool is_binary = prefix && tolower((unsigned char)at[1]) == 'i';
    at += (prefix != NULL) + is_binary;
    if (strcasecmp(at, "b") == 0)
        return "is ambiguous: a size counts elements, not bytes, so leave out the B";
    if (*at)
        return NOT_A_SIZE;
    if (is_binary)
        return scale(&number->digits, UINT64_C(1) << (10 * power)) ? NULL : TOO_LARGE;
    number->exponent += 3 * power;
    return NULL;
}

static const char *apply_power(const char *at, struct decimal *number)
{
    if (!isdigit((unsigned char)*at) || number->exponent)
        return NOT_A_SIZE;
    uint64_t base = number->digits;
    int power = read_small(at, &at);
    if (*at)
        return NOT_A_SIZE;
    for (number->digits = 1; power > 0; power--)
        if (!scale(&number->digits, base))
            return TOO_LARGE;
    return NULL;
}

static const char *read_size(const char *at, uint64_t *out)
{
    struct decimal number = {0};
    if (*at == '-' && (isdigit((unsigned char)at[1]) || at[1] == '.'))
        return "is negative";
    at += *at == '+';
    if (!isdigit((unsigned char)*at) && *at != '.')
        return NOT_A_SIZE;
    const char *cause = read_whole_part(&at, &number);
    if (!cause)
        cause = read_fraction(&at, &number);
    if (!cause)
        cause = *at == '^' ? apply_power(at + 1, &number) : apply_suffix(at, &number);
    if (cause)
        return cause;
    for (; number.exponent < 0; number.exponent++, number.digits /= 10)
        if (number.digits % 10)
            return "is not a whole number";
    for (; number.exponent > 0; number.exponent--)
        if (!scale(&number.digits, 10))
            return TOO_LARGE;
    *out = number.digits;
    return number.digits > INT64_MAX ? TOO_LARGE : NULL;
}

xover_status size_read(const char *text, size_t length, uint64_t *out)
{
    char copy[MAX_LENGTH + 1];
    snprintf(copy, sizeof copy, "%.*s", (int)(length > MAX_LENGTH ? MAX_LENGTH : length), text);
    const char *cause = length > MAX_LENGTH ? "is too long for a number" : read_size(copy, out);
    return cause ? fail(XOVER_ERROR_ARGUMENT, "\"%s\" %s", copy, cause) : XOVER_OK;
}

/* 0 if it is not a unit. */
static double unit_seconds(const char *text, size_t length)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"us", 1e-6}, {"ms", 1e-3},  {"s", 1},       {"sec", 1},
                 {"secs", 1},  {"second", 1}, {"seconds", 1}, {"m", 60},
                 {"min", 60},  {"mins", 60},  {"minute", 60}, {"minutes", 60},
                 {"h", 3600},  {"hr", 3600},  {"hour", 3600}, {"hours", 3600}};
    for (size_t i = 0; i < XOVER_COUNT(UNITS); i++)
        if (name_is_like(text, length, UNITS[i].name))
            return UNITS[i].seconds;
    return 0;
}

static const char *read_duration(const char *at, bool needs_unit, double *seconds)
{
    static const char NOT_A_TIME[] = "is not a time like 90s, 2m, 1m30s or 16ms";
    static const double LONGEST_S = 365 * 86400.0; /* its nanoseconds still fit 64 bits */
    if (*at == '-')
        return "is negative";
    if (strpbrk(at, ":,"))
        return "is ambiguous with a colon or a comma; write it like 90s, 1.5m or 1m30s";
    double last_unit = LONGEST_S;
    *seconds = 0;
    for (bool is_first = true; *at || is_first; is_first = false) {
        char *end;
        double count = strtod(at, &end);
        if (end == at || strspn(at, "0123456789.eE+-") < (size_t)(end - at) || *at == '-')
            return NOT_A_TIME;
        at = skip_spaces(end);
        size_t length = 0;
        while (isalpha((unsigned char)at[length]))
            length++;
        if (!*at && (needs_unit || !is_first))
            return "is ambiguous without a unit; write it like 16ms, 90s or 1m30s";
        double unit = *at ? unit_seconds(at, length) : 1;
        if (unit == 0 || unit >= last_unit)
            return NOT_A_TIME;
        last_unit = unit;
        *seconds += count * unit;
        at = skip_spaces(at + length);
    }
    if (*seconds <= 0)
        return "is zero, which leaves no time; give a longer one, or leave the option out";
    return *seconds > LONGEST_S ? "is more than a year" : NULL;
}

xover_status duration_read(const char *text, bool needs_unit, double *seconds)
{
    const char *cause = read_duration(skip_spaces(text), needs_unit, seconds);
    return cause ? fail(XOVER_ERROR_ARGUMENT, "\"%.64s\" %s", text, cause) : XOVER_OK;
}
