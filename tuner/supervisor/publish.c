/* Turns what is known of a kernel into one publication. */
#include "tuner/supervisor/tuning.h"

#include "src/dispatch/choices.h"
#include "src/dispatch/verdicts.h"
#include "tuner/catalog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Stands in until a contender's start-up is measured: about what a small compilation takes. */
static const double UNMEASURED_STARTUP_NS = 100e6;

/* A publication, and the memory behind it. */
struct draft {
    struct tuning *tuning;
    struct store_publication publication;
    char *description;
    struct store_timing *timings;
    char (*shape_texts)[SHAPE_TEXT_BYTES];
    struct store_verdict *verdicts;
    struct snapshot_contender *contenders;
    struct store_choice *choices;
    struct store_image *images;
};

static bool draft_timings(struct draft *draft)
{
    const struct tuning *tuning = draft->tuning;
    draft->timings = calloc(tuning->timing_count + 1, sizeof *draft->timings);
    draft->shape_texts = malloc((tuning->timing_count + 1) * sizeof *draft->shape_texts);
    if (!draft->timings || !draft->shape_texts)
        return false;
    for (size_t i = 0; i < tuning->timing_count; i++) {
        const struct timing *timing = &tuning->timings[i];
        if (timing->is_skipped || timing->candidate->rejection)
            continue;
        shape_format(tuning->description, timing->shape, draft->shape_texts[i]);
        draft->timings[draft->publication.timing_count++] =
            (struct store_timing){.device = timing->candidate->device,
                                  .variant = timing->candidate->schedule.variant,
                                  .schedule = timing->candidate->text,
                                  .shape = draft->shape_texts[i],
                                  .size = timing->size,
                                  .resident = timing->resident,
                                  .time = timing->time};
    }
    draft->publication.timings = draft->timings;
    return true;
}

static bool draft_verdicts(struct draft *draft)
{
    draft->verdicts = calloc(tuning_candidate_count(draft->tuning) + 1, sizeof *draft->verdicts);
    if (!draft->verdicts)
        return false;
    for (const struct candidate *each = draft->tuning->candidates; each; each = each->next)
        if (each->has_passed || each->rejection)
            draft->verdicts[draft->publication.verdict_count++] =
                (struct store_verdict){each->device,    each->schedule.variant, each->text,
                                       each->rejection, each->startup_ns,       each->criteria};
    draft->publication.verdicts = draft->verdicts;
    return true;
}

static bool is_point_of(const struct timing *timing, const struct candidate *contender)
{
    return timing->candidate == contender && !timing->is_skipped &&
           timing->resident ==
               (contender->device != 0 && route_is_plain(&contender->schedule.route)) &&
           (contender->contends_in >> timing->modes & 1);
}

/* A route is timed only from the host. What it spends running is the device's time without it. */
static struct snapshot_point point_of(const struct tuning *tuning, const struct timing *timing)
{
    const struct candidate *candidate = timing->candidate;
    struct snapshot_point point = {(float)timing->time.ns, 0, (float)timing->time.noise};
    if (timing->resident) {
        const struct timing *host = tuning_timing(tuning, candidate, timing->shape, false);
        point.host_ns = host ? (float)host->time.ns : 0;
    } else if (candidate->device != 0) {
        const struct timing *run = tuning_best_run(tuning, candidate->device, timing->shape);
        point.host_ns = point.run_ns;
        point.run_ns = run ? fminf(point.run_ns, (float)run->time.ns) : point.run_ns;
    }
    return point;
}

static bool draft_contender(struct draft *draft, size_t device, const struct candidate *candidate)
{
    const struct tuning *tuning = draft->tuning;
    size_t width = tuning->description->dimension_count;
    size_t count = 0;
    for (size_t i = 0; i < tuning->timing_count; i++)
        count += is_point_of(&tuning->timings[i], candidate);
    if (count == 0)
        return true;
    bool needs_startup =
        candidate->startup_ns == 0 && !candidate_variant(tuning, candidate)->function;
    struct snapshot_contender *contender = &draft->contenders[draft->publication.contender_count++];
    *contender = (struct snapshot_contender){
        .device = device,
        .schedule = candidate->text,
        .variant_key = tuning->description->variants[candidate->schedule.variant].key,
        .startup_ns = needs_startup ? UNMEASURED_STARTUP_NS : candidate->startup_ns,
        .shapes = calloc(count * width + 1, sizeof *contender->shapes),
        .points = calloc(count, sizeof *contender->points)};
    if (!contender->shapes || !contender->points)
        return false;
    for (size_t i = 0; i < tuning->timing_count; i++) {
        const struct timing *run = &tuning->timings[i];
        if (!is_point_of(run, candidate))
            continue;
        memcpy(&contender->shapes[contender->point_count * width], run->shape,
               width * sizeof *run->shape);
        contender->points[contender->point_count++] = point_of(tuning, run);
    }
    return true;
}

static int simplest_first(const void *one, const void *other)
{
    const struct candidate *a = *(const struct candidate *const *)one;
    const struct candidate *b = *(const struct candidate *const *)other;
    int by_route = route_compare(&a->schedule.route, &b->schedule.route);
    if (by_route)
        return by_route;
    if (a->schedule.variant != b->schedule.variant)
        return a->schedule.variant < b->schedule.variant ? -1 : 1;
    return (a->configuration > b->configuration) - (a->configuration < b->configuration);
}

static bool draft_contenders(struct draft *draft)
{
    const struct session *session = draft->tuning->session;
    const struct candidate **elected =
        calloc(tuning_candidate_count(draft->tuning) + 1, sizeof *elected);
    if (!elected)
        return false;
    size_t count = 0;
    for (const struct candidate *each = draft->tuning->candidates; each; each = each->next)
        if (each->contends_in)
            elected[count++] = each;
    qsort(elected, count, sizeof *elected, simplest_first);
    draft->contenders = calloc(count * session->device_count + 1, sizeof *draft->contenders);
    bool has_memory = draft->contenders != NULL;
    for (size_t device = 0; device < session->device_count; device++)
        for (size_t i = 0; has_memory && i < count; i++)
            if (elected[i]->device == session->devices[device].first_twin)
                has_memory = draft_contender(draft, device, elected[i]);
    draft->publication.contenders = draft->contenders;
    free(elected);
    return has_memory;
}

static void list_image(struct draft *draft, struct store_image image)
{
    for (size_t i = 0; i < draft->publication.image_count; i++)
        if (draft->images[i].key == image.key)
            return;
    draft->images[draft->publication.image_count++] = image;
}

/* Until every contender's image has been taken, the earlier ones may still be of use. */
static bool draft_images(struct draft *draft)
{
    const struct tuning *tuning = draft->tuning;
    const struct store_results *earlier = tuning->earlier;
    draft->images = calloc(tuning->image_count + earlier->image_count + 1, sizeof *draft->images);
    if (!draft->images)
        return false;
    bool lacks_some = false;
    for (const struct candidate *each = tuning->candidates; each; each = each->next) {
        if (!each->contends_in || !candidate_variant(tuning, each)->source)
            continue;
        lacks_some = lacks_some || !each->has_image;
        for (size_t i = 0; each->has_image && i < tuning->image_count; i++)
            if (tuning->images[i].key == each->image_key)
                list_image(draft, tuning->images[i]);
    }
    for (size_t i = 0; lacks_some && i < earlier->image_count; i++)
        list_image(draft, (struct store_image){.key = earlier->images[i]});
    draft->publication.images = draft->images;
    return true;
}

static xover_status draft_choices(struct draft *draft)
{
    const struct session *session = draft->tuning->session;
    struct store_publication *publication = &draft->publication;
    if (publication->contender_count == 0)
        return XOVER_OK;
    struct snapshot_kernel kernel = {.name = publication->kernel.name,
                                     .profile = publication->profile.name,
                                     .signature = publication->kernel.signature,
                                     .revision = publication->kernel.revision,
                                     .dimension_count = publication->dimension_count,
                                     .contenders = draft->contenders,
                                     .contender_count = publication->contender_count};
    struct computed_choice *computed = NULL;
    size_t count = 0;
    xover_status status = choices_compute(draft->tuning->description, store_devices(session->store),
                                          session->device_count, &kernel, &computed, &count);
    if (status != XOVER_OK)
        return status;
    draft->choices = calloc(count + 1, sizeof *draft->choices);
    for (size_t i = 0; draft->choices && i < count; i++)
        draft->choices[i] =
            (struct store_choice){computed[i].choice, computed[i].low_size, computed[i].high_size};
    free(computed);
    publication->choices = draft->choices;
    publication->choice_count = count;
    return draft->choices ? XOVER_OK : fail_memory();
}

static void discard(struct draft *draft)
{
    for (size_t i = 0; i < draft->publication.contender_count; i++) {
        free(draft->contenders[i].shapes);
        free(draft->contenders[i].points);
    }
    free(draft->description);
    free(draft->timings);
    free(draft->shape_texts);
    free(draft->verdicts);
    free(draft->contenders);
    free(draft->choices);
    free(draft->images);
}

/* While any verdict is stale, applications must go on hearing so from xover_check. */
static uint64_t verified_tolerances(const struct tuning *tuning)
{
    for (const struct candidate *each = tuning->candidates; each; each = each->next)
        if (verdict_age(tuning, each) == VERDICT_STALE)
            return tuning->earlier->tolerances;
    return tolerances_hash(tuning->description);
}

bool tuning_publish(struct tuning *tuning, bool is_settled)
{
    struct session *session = tuning->session;
    const xover_calibrate_options *options = &session->options;
    if (!tuning_elect(tuning))
        return false;
    struct draft draft = {
        .tuning = tuning,
        .publication = {.kernel = tuning_store_kernel(tuning),
                        .profile = {options->profile, options->cold, options->interval_s * 1e9},
                        .is_settled = is_settled,
                        .is_busy = tuning_was_busy(tuning),
                        .tolerances = verified_tolerances(tuning),
                        .replaces_all = tuning->replaces_all,
                        .dimension_count = tuning->description->dimension_count},
        .description = catalog_to_json(tuning->description->kernel)};
    draft.publication.kernel.description = draft.description;
    bool has_memory = draft.description && draft_timings(&draft) && draft_verdicts(&draft) &&
                      draft_contenders(&draft) && draft_images(&draft);
    xover_status status = has_memory ? draft_choices(&draft) : fail_memory();
    os_delay_forks();
    if (status == XOVER_OK && !store_publish(session->store, &draft.publication))
        status = fail(XOVER_ERROR_DATABASE, "%s", store_error(session->store));
    os_allow_forks();
    discard(&draft);
    if (status != XOVER_OK) {
        session_fail(session, status);
        return false;
    }
    tuning->has_news = tuning->replaces_all = false;
    return true;
}
