/* The functions of <math.h> and <stdlib.h> that every back end has. */
#include "tools/generate/maths.h"

#include "tools/generate/text.h"

#include <string.h>

static int argument_count(const char *name)
{
    if (among(name, "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 "
                    "fabs floor lgamma log log10 log1p log2 rint round sin sinh sqrt tan tanh "
                    "tgamma trunc"))
        return 1;
    if (among(name, "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"))
        return 2;
    return among(name, "fma") ? 3 : 0;
}

bool find_maths(const char *name, struct maths *out)
{
    if (among(name, "abs labs llabs")) {
        *out = (struct maths){"abs", among(name, "abs") ? "int32_t" : "int64_t", 1};
        return true;
    }
    *out = (struct maths){name, "double", argument_count(name)};
    size_t length = strlen(name);
    if (!out->argument_count && length > 0 && name[length - 1] == 'f') {
        const char *stem = formatted("%.*s", (int)length - 1, name);
        *out = (struct maths){stem, "float", argument_count(stem)};
    }
    return out->argument_count > 0;
}

const char *maths_definition(const char *name)
{
    struct maths maths;
    find_maths(name, &maths);
    struct text parameters = {0};
    struct text arguments = {0};
    for (int i = 0; i < maths.argument_count; i++) {
        text_add(&parameters, "%s%s %c", i ? ", " : "", maths.type, 'a' + i);
        text_add(&arguments, "%s%c", i ? ", " : "", 'a' + i);
    }
    return formatted("XOVER_INLINE %s xover_%s(%s) { return %s(%s); }\n", maths.type, name,
                     text_string(&parameters), maths.name, text_string(&arguments));
}
