/* Names that xover uses inside. An application may use them too, and xover must not call these. */
#include <stdlib.h>

#define DEFINE(name) \
    void name(void); \
    void name(void)  \
    {                \
        abort();     \
    }

DEFINE(set_message)
DEFINE(log_enabled)
DEFINE(os_machine)
DEFINE(description_create)
DEFINE(plan_refine)
DEFINE(store_publish)
