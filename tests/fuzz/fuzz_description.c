/* Reads the input as a stored description. One that is accepted must survive being stored again. */
#include "src/core/description.h"
#include "tests/fuzz/fuzz.h"
#include "tuner/catalog.h"

static uint64_t revision_of(const xover_kernel *kernel)
{
    struct description *description;
    require(description_create(kernel, &description) == XOVER_OK);
    uint64_t revision = description->revision;
    description_destroy(description);
    return revision;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = input_text(data, size);
    xover_kernel *kernel, *copy;
    if (catalog_from_json(text, &kernel) == XOVER_OK) {
        char *json = catalog_to_json(kernel);
        require(catalog_from_json(json, &copy) == XOVER_OK);
        require(revision_of(copy) == revision_of(kernel));
        catalog_free(copy);
        catalog_free(kernel);
        free(json);
    }
    free(text);
    return 0;
}
