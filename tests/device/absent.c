/* The back end named by $BACKEND has nothing to offer, for the reason in $REASON. */
#include "src/backend/backend.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void a_back_end_without_devices_says_why_each_time(void **state)
{
    (void)state;
    const char *name = getenv("BACKEND"), *reason = getenv("REASON");
    if (!name || !reason) {
        fail_msg("set BACKEND and REASON");
        return;
    }
    const struct backend *backend =
        backend_of(strcmp(name, backend_name(XOVER_CUDA)) == 0 ? XOVER_CUDA : XOVER_OPENCL);
    for (int attempt = 0; attempt < 2; attempt++) {
        struct device_info devices[MAX_BACKEND_DEVICES];
        size_t count = 1;
        xover_set_error(XOVER_OK, "");
        assert_int_equal(backend->list(devices, &count), XOVER_ERROR_UNAVAILABLE);
        assert_int_equal(count, 0);
        if (!strstr(xover_last_error(), reason))
            fail_msg("\"%s\" lacks \"%s\"", xover_last_error(), reason);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_back_end_without_devices_says_why_each_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
