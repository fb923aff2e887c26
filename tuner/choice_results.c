/* Turns a choice's learned times into a publication. */
#include "tuner/choice_results.h"

#include "db/store.h"
#include "src/core/status.h"
#include "src/dispatch/choices.h"
#include "src/learn/ranges.h"
#include "src/os/fork.h"
#include "src/os/os.h"
#include "tuner/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* A publication, and the memory behind it. */
struct draft {
    struct stand_in stand_in;
    struct learned *learned;
    struct store_publication publication;
    char *description;
    struct store_variant variants[MAX_ALTERNATIVES];
    struct snapshot_contender contenders[MAX_ALTERNATIVES];
    /* These have room for each of the learned times. */
    struct store_timing *timings;
    char (*shape_texts)[SHAPE_TEXT_BYTES];
    uint64_t *shapes;
    struct snapshot_point *points;
    struct store_choice *choices;
    double min_size, max_size;
};

/* The new times, and the earlier ones where there are no new. NULL if memory ran out. */
static struct learned *combine(const struct stand_in *stand_in,
                               const struct choice_results *results,
                               const struct snapshot *snapshot)
{
    const struct definition *definition = results->definition;
    struct learner *learner =
        learner_create(&(struct learner_options){.alternative_count = definition->alternative_count,
                                                 .number_count = definition->dimension_count});
    if (!learner)
        return NULL;
    for (size_t i = 0; i < results->learned->count; i++)
        learner_seed(learner, ANY_RULE, &results->learned->times[i]);
    const struct snapshot_kernel *earlier = stored_results(stand_in, snapshot);
    if (earlier && !results->is_afresh && snapshot->match == MATCH_EXACT && !earlier->is_stale &&
        strcmp(earlier->profile, results->profile) == 0)
        seed_from_results(learner, stand_in, earlier, NULL);
    for (unsigned i = 0; i < definition->alternative_count; i++)
        if (results->learned->start_up_ns[i] > 0)
            learner_seed_start_up(learner, i, results->learned->start_up_ns[i]);
    struct learned *combined = learner_export(learner);
    learner_destroy(learner);
    return combined;
}

static void add_time(struct draft *draft, struct snapshot_contender *contender,
                     const struct learned_time *time)
{
    const struct description *description = draft->stand_in.description;
    size_t width = description->dimension_count, place = draft->publication.timing_count;
    uint64_t *shape = &draft->shapes[place * width];
    struct extents extents;
    for (size_t i = 0; i < width; i++)
        shape[i] = (uint64_t)llround(time->numbers[i]);
    for (size_t i = 0; i < contender->point_count; i++)
        if (memcmp(&contender->shapes[i * width], shape, width * sizeof *shape) == 0)
            return;
    if (shape_extents(description, shape, &extents) != XOVER_OK)
        return;
    double noise = time->noise / sqrt(time->samples);
    shape_format(description, shape, draft->shape_texts[place]);
    draft->timings[place] = (struct store_timing){.variant = time->alternative,
                                                  .schedule = contender->schedule,
                                                  .shape = draft->shape_texts[place],
                                                  .size = extents.size,
                                                  .time = {.ns = time->ns,
                                                           .spread_pct = 100 * time->noise,
                                                           .noise = noise,
                                                           .samples = (int)time->samples}};
    draft->points[place] =
        (struct snapshot_point){.run_ns = (float)time->ns, .noise = (float)noise};
    draft->min_size = fmin(draft->min_size, extents.size);
    draft->max_size = fmax(draft->max_size, extents.size);
    draft->publication.timing_count++;
    contender->point_count++;
}

static void add_alternative(struct draft *draft, size_t index)
{
    const struct description *description = draft->stand_in.description;
    const struct variant *variant = &description->variants[index];
    size_t first = draft->publication.timing_count;
    draft->variants[index] =
        (struct store_variant){"cpu", variant->given->name, variant->key, NULL};
    struct snapshot_contender contender = {.schedule = variant->given->name,
                                           .variant_key = variant->key,
                                           .startup_ns = draft->learned->start_up_ns[index],
                                           .shapes =
                                               &draft->shapes[first * description->dimension_count],
                                           .points = &draft->points[first]};
    for (size_t i = 0; i < draft->learned->count; i++)
        if (draft->learned->times[i].alternative == index)
            add_time(draft, &contender, &draft->learned->times[i]);
    if (contender.point_count)
        draft->contenders[draft->publication.contender_count++] = contender;
}

/* Crossovers are sought only among the sizes that the program has used. */
static xover_status add_choices(struct draft *draft, const struct snapshot_device *cpu)
{
    struct store_publication *publication = &draft->publication;
    struct snapshot_kernel kernel = {.dimension_count = publication->dimension_count,
                                     .contenders = draft->contenders,
                                     .contender_count = publication->contender_count};
    struct stand_in used;
    struct computed_choice *computed = NULL;
    double most = (double)STAND_IN_MAX_SIZE;
    xover_status status =
        stand_in_make(&draft->stand_in.definition, (uint64_t)fmin(draft->min_size, most),
                      (uint64_t)fmin(draft->max_size, most), &used);
    if (!status)
        status = choices_compute(used.description, cpu, 1, &kernel, &computed,
                                 &publication->choice_count);
    publication->choices = draft->choices =
        calloc(publication->choice_count + 1, sizeof *draft->choices);
    for (size_t i = 0; computed && draft->choices && i < publication->choice_count; i++)
        draft->choices[i] =
            (struct store_choice){computed[i].choice, computed[i].low_size, computed[i].high_size};
    free(computed);
    stand_in_release(&used);
    return status || draft->choices ? status : fail_memory();
}

static xover_status fill(struct draft *draft, const struct choice_results *results,
                         const struct snapshot *snapshot, const struct snapshot_device *cpu)
{
    const struct description *description = draft->stand_in.description;
    draft->learned = combine(&draft->stand_in, results, snapshot);
    size_t room = draft->learned ? draft->learned->count + 1 : 1;
    draft->description = catalog_to_json(&draft->stand_in.kernel);
    draft->timings = calloc(room, sizeof *draft->timings);
    draft->shape_texts = calloc(room, sizeof *draft->shape_texts);
    draft->shapes = calloc(room * description->dimension_count, sizeof *draft->shapes);
    draft->points = calloc(room, sizeof *draft->points);
    if (!draft->learned || !draft->description || !draft->timings || !draft->shape_texts ||
        !draft->shapes || !draft->points)
        return fail_memory();
    draft->publication = (struct store_publication){
        .kernel = {results->definition->name, description->signature, description->revision,
                   draft->description, draft->variants, description->variant_count},
        .profile = {.name = results->profile},
        .is_settled = true,
        .replaces_all = true,
        .timings = draft->timings,
        .dimension_count = description->dimension_count,
        .contenders = draft->contenders};
    draft->min_size = INFINITY;
    for (size_t i = 0; i < description->variant_count; i++)
        add_alternative(draft, i);
    return draft->publication.contender_count ? add_choices(draft, cpu) : XOVER_OK;
}

static void discard(struct draft *draft)
{
    stand_in_release(&draft->stand_in);
    free(draft->learned);
    free(draft->description);
    free(draft->timings);
    free(draft->shape_texts);
    free(draft->shapes);
    free(draft->points);
    free(draft->choices);
}

/* No driver is asked. After a driver's update, the devices that calls have been using the results
 * of go with the new machine, or those results would be lost to them. */
static bool bind_devices(struct store *store, const struct machine *machine,
                         const struct snapshot *snapshot)
{
    struct store_device devices[SNAPSHOT_MAX_DEVICES] = {
        {.label = "cpu", .name = machine->cpu_model, .driver = "", .shares_host_memory = true}};
    size_t count = snapshot->match == MATCH_HARDWARE ? snapshot->device_count : 1;
    for (size_t i = 1; i < count; i++) {
        const struct snapshot_device *known = &snapshot->devices[i];
        devices[i] = (struct store_device){known->label,  known->name,   known->driver,
                                           known->pci_id, known->is_gpu, known->shares_host_memory};
    }
    return store_bind(store,
                      &(struct store_machine){machine->fingerprint, machine->cpu, machine->gpus,
                                              machine->drivers},
                      devices, count);
}

static xover_status publish(struct store *store, const char *database,
                            const struct choice_results *results)
{
    struct machine machine;
    os_machine(&machine);
    struct snapshot *snapshot = snapshot_load(&(struct snapshot_request){
        database, results->profile, machine.fingerprint, machine.cpu, machine.gpus});
    struct draft draft = {0};
    bool is_known;
    xover_status status = stand_in_make(results->definition, 1, STAND_IN_MAX_SIZE, &draft.stand_in);
    if (!status && !snapshot)
        status = fail_memory();
    if (!status && snapshot->is_unreadable)
        status = fail(XOVER_ERROR_DATABASE, "%s", snapshot->problem);
    if (!status && !bind_devices(store, &machine, snapshot))
        status = fail(XOVER_ERROR_DATABASE, "%s", store_error(store));
    if (!status)
        status = fill(&draft, results, snapshot, store_devices(store));
    if (!status && !(store_find_profile(store, &draft.publication.profile, &is_known) &&
                     store_publish(store, &draft.publication)))
        status = fail(XOVER_ERROR_DATABASE, "%s", store_error(store));
    discard(&draft);
    snapshot_free(snapshot);
    return status;
}

/* Reading and publishing are two transactions, between which another process must not publish.
 * The lock is on the folder, since closing the file itself would drop SQLite's locks on it. */
static int lock_folder(const char *database)
{
    char path[OS_PATH_BYTES] = "";
    text_append(path, sizeof path, "%s", database);
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (folder >= 0 && flock(folder, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return folder;
}

xover_status choice_results_store(const char *database, const struct choice_results *results)
{
    if (!results->learned->count)
        return XOVER_OK;
    char error[STORE_ERROR_BYTES];
    os_delay_forks();
    struct store *store = store_open(database, STORE_WRITE, error);
    int folder = store ? lock_folder(database) : -1;
    xover_status status = store ? publish(store, database, results)
                                : (xover_status)fail(XOVER_ERROR_DATABASE, "%s", error);
    store_close(store);
    if (folder >= 0)
        close(folder);
    os_allow_forks();
    return status;
}
