/* Loads a good database after the input has damaged it. Random bytes would end at the header, so
 * the input is a list of patches: two bytes that choose a place in use, and the byte to put there.
 */
#include "tests/db/fixture.h"
#include "tests/db/snapshot_rules.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <unistd.h>

static struct bytes original;
static size_t places[1 << 16], place_count;
static void *folder;

static void clean_up(void)
{
    leave_scratch_folder(&folder);
}

static void set_up(void)
{
    require(enter_scratch_folder(&folder) == 0);
    make_database("x.db");
    original = read_bytes("x.db");
    /* The schema's text is most of the file, and damage to it is all alike. */
    for (size_t i = 0, letters = 0; i < original.count && place_count < COUNT(places); i++) {
        unsigned char byte = original.data[i];
        letters = byte == '\n' || (byte >= ' ' && byte <= '~') ? letters + 1 : 0;
        bool is_used = byte || (i && original.data[i - 1]);
        if (is_used && (letters < 32 || letters % 64 == 0))
            places[place_count++] = i;
    }
    atexit(clean_up);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char home[4096];
    require(getcwd(home, sizeof home) != NULL); /* where libFuzzer keeps what it finds */
    if (!folder)
        set_up();
    require(chdir(home) == 0);
    char path[4096];
    snprintf(path, sizeof path, "%s/x.db", (char *)folder);

    unsigned char *file = malloc(original.count);
    require(file != NULL);
    memcpy(file, original.data, original.count);
    for (size_t i = 0; i + 3 <= size; i += 3)
        file[places[(size_t)(data[i] << 8 | data[i + 1]) % place_count]] = data[i + 2];
    write_bytes(path, file, original.count);
    free(file);

    struct store_machine machines[] = {
        DESK, {"d2", DESK.cpu, DESK.gpus, ""}, {"d3", DESK.cpu, "", ""}};
    struct snapshot *snapshot = load_machine(path, &machines[size % 3]);
    require(snapshot_is_sound(snapshot));
    snapshot_free(snapshot);
    size_t bytes;
    char *image = snapshot_load_image(path, SAMPLE_IMAGE, &bytes);
    require(!image || strcmp(image, "compiled") == 0);
    free(image);
    return 0;
}
