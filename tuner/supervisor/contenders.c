/* Elects a kernel's contenders, and has the worker supply their images and start-up times. */
#include "tuner/supervisor/tuning.h"

#include <stdlib.h>
#include <string.h>

static bool is_first_at_its_shape(const struct tuning *tuning, size_t index)
{
    const struct timing *timing = &tuning->timings[index];
    for (const struct timing *other = timing; other-- > tuning->timings;)
        if (other->size == timing->size &&
            memcmp(other->shape, timing->shape, sizeof other->shape) == 0)
            return false;
    return true;
}

/* Left blank, such a shape would be predicted from those where the threads do help. */
static bool mark_idle_threads(struct tuning *tuning)
{
    for (size_t i = 0, count = tuning->timing_count; i < count; i++) {
        if (!is_first_at_its_shape(tuning, i))
            continue;
        struct timing mark = tuning->timings[i];
        mark.resident = mark.is_skipped = false;
        mark.outcome = PLAN_CANNOT_RUN;
        mark.time = (struct measurement){.effort = EFFORT_GLANCE};
        for (struct candidate *each = tuning->candidates; each; each = each->next) {
            mark.candidate = each;
            if ((each->contends_in >> mark.modes & 1) &&
                schedule_has_idle_threads(tuning, &each->schedule, mark.shape) &&
                !tuning_timing(tuning, each, mark.shape, false) && !tuning_record(tuning, &mark))
                return false;
        }
    }
    return true;
}

bool tuning_elect(struct tuning *tuning)
{
    struct planning *planning = planning_create(tuning, SCOPE_ALL);
    if (!planning)
        return false;
    for (struct candidate *each = tuning->candidates; each; each = each->next)
        each->contends_in = 0;
    for (size_t modes = 0; modes < tuning->mode_count; modes++) {
        struct plan_candidate elected[PLAN_MAX_CONTENDERS];
        size_t count = plan_contenders(planning_plan(planning), modes, elected);
        for (size_t i = 0; i < count; i++) {
            struct candidate *candidate = planning_candidate(planning, elected[i]);
            if (candidate)
                candidate->contends_in |= UINT64_C(1) << modes;
        }
    }
    planning_destroy(planning);
    tuning_elect_routes(tuning);
    return mark_idle_threads(tuning);
}

const xover_variant *candidate_variant(const struct tuning *tuning,
                                       const struct candidate *candidate)
{
    return tuning->description->variants[candidate->schedule.variant].given;
}

/* About the contender, at the smallest shape where it was timed. */
static struct request *request_about(struct tuning *tuning, enum request_kind kind,
                                     const struct candidate *contender)
{
    struct request *request = session_request(tuning->session, kind, tuning->description);
    const struct timing *smallest = NULL;
    for (size_t i = 0; i < tuning->timing_count; i++) {
        const struct timing *timing = &tuning->timings[i];
        if (timing->candidate == contender && timing_is_usable(timing) &&
            (!smallest || timing->size < smallest->size))
            smallest = timing;
    }
    if (smallest)
        memcpy(request->shape, smallest->shape, sizeof request->shape);
    request->entries[request->entry_count++] = tuning_request_entry(tuning, contender);
    return request;
}

/* Schedules may share a program, whose latest image has been through the most launches. */
static bool keep_image(struct tuning *tuning, struct candidate *contender)
{
    struct session *session = tuning->session;
    size_t place = 0;
    while (place < tuning->image_count && tuning->images[place].key != session->reply.image.key)
        place++;
    if (place == tuning->image_count) {
        struct store_image *grown = realloc(tuning->images, (place + 1) * sizeof *grown);
        if (!grown) {
            session_fail(session, fail_memory());
            return false;
        }
        tuning->images = grown;
        tuning->images[tuning->image_count++].data = NULL;
    }
    free((void *)tuning->images[place].data);
    tuning->images[place] =
        (struct store_image){session->reply.image.key, session->image, session->reply.image.bytes};
    session->image = NULL;
    contender->has_image = true;
    contender->image_key = session->reply.image.key;
    tuning->has_news = true;
    return true;
}

static bool is_reachable_contender(const struct tuning *tuning, const struct candidate *candidate)
{
    return candidate->contends_in && tuning->session->devices[candidate->device].is_measured;
}

/* A contender without an image is still good: applications compile it. */
bool tuning_collect_images(struct tuning *tuning)
{
    struct session *session = tuning->session;
    session_activity(session, "%s: storing compiled images", tuning->description->kernel->name);
    if (!tuning_elect(tuning))
        return false;
    for (struct candidate *each = tuning->candidates; each; each = each->next) {
        if (!is_reachable_contender(tuning, each) || each->has_image ||
            !candidate_variant(tuning, each)->source)
            continue;
        request_about(tuning, REQUEST_IMAGE, each);
        enum outcome outcome = session_ask(session);
        if (outcome == OUTCOME_STOPPED)
            return false;
        if (outcome == OUTCOME_ANSWERED && session->reply.status == XOVER_OK &&
            !keep_image(tuning, each))
            return false;
    }
    return true;
}

bool tuning_measure_startups(struct tuning *tuning)
{
    struct session *session = tuning->session;
    session_activity(session, "%s: measuring start-up", tuning->description->kernel->name);
    for (struct candidate *each = tuning->candidates; each; each = each->next) {
        if (!is_reachable_contender(tuning, each) || each->startup_ns > 0 ||
            candidate_variant(tuning, each)->function)
            continue;
        /* A context that follows the database knows the device by the label stored there. */
        struct request_entry *entry = request_about(tuning, REQUEST_STARTUP, each)->entries;
        *entry->device = '\0';
        text_append(entry->device, LABEL_BYTES, "%s",
                    store_devices(session->store)[each->device].label);
        enum outcome outcome = session_ask(session);
        if (outcome == OUTCOME_STOPPED)
            return false;
        if (outcome == OUTCOME_ANSWERED && session->reply.status == XOVER_OK) {
            each->startup_ns = session->reply.startup_ns;
            tuning->has_news = tuning->has_measured = true;
        }
    }
    return true;
}
