/* Rebuilds a kernel's cost model from the database, and asks it for prices. */
#include "tools/command/report/study.h"

#include "src/dispatch/rule.h"
#include "tuner/catalog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A stop that was not measured is left out this near to another, as a ratio of sizes. */
static const double LEAST_GAP = 1.4;
static const double LARGEST_SIZE = 0x1p61; /* twice this still fits a formula's integers */

bool study_stop(const struct study *study, size_t series, double size, struct stop *out)
{
    struct extents extents;
    *out = (struct stop){0};
    if (size > 2 * LARGEST_SIZE ||
        !series_shape(study->description, series, (uint64_t)size, out->shape) ||
        shape_extents(study->description, out->shape, &extents))
        return false;
    out->size = extents.size;
    return true;
}

/* A series rounds its dimensions, so the size that gave a shape may be above the shape's own. */
bool study_is_on_series(const struct study *study, size_t series, const struct stop *stop)
{
    size_t bytes = study->description->dimension_count * sizeof *stop->shape;
    if (!(stop->size >= 1 && stop->size <= LARGEST_SIZE))
        return false;
    uint64_t low = 0, high = 4 * (uint64_t)stop->size;
    for (uint64_t asked = (uint64_t)stop->size; asked > low; asked = low + (high - low) / 2) {
        struct stop there;
        bool is_valid = study_stop(study, series, (double)asked, &there);
        if (is_valid && memcmp(there.shape, stop->shape, bytes) == 0)
            return true;
        *(is_valid && there.size > stop->size ? &high : &low) = asked;
    }
    return false;
}

static void add_stop(struct sweep *sweep, const struct stop *stop, double least_gap)
{
    size_t place = 0;
    for (size_t i = 0; i < sweep->count; i++) {
        double size = sweep->stops[i].size;
        if (fmax(size, stop->size) <= least_gap * fmin(size, stop->size))
            return;
        place += size < stop->size;
    }
    if (sweep->count == MAX_STOPS || stop->size < 1)
        return;
    memmove(&sweep->stops[place + 1], &sweep->stops[place],
            (sweep->count++ - place) * sizeof *stop);
    sweep->stops[place] = *stop;
}

static void find_sweep(const struct study *study, size_t series, struct sweep *sweep)
{
    const struct description *description = study->description;
    const struct snapshot_kernel *stored = study->model->stored;
    struct stop stop;
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < stored->contender_count; i++) {
        const struct snapshot_contender *contender = &stored->contenders[i];
        for (size_t j = 0; j < contender->point_count; j++) {
            struct extents extents;
            stop = (struct stop){.is_measured = true};
            memcpy(stop.shape, contender->shapes + j * description->dimension_count,
                   description->dimension_count * sizeof *stop.shape);
            if (shape_extents(description, stop.shape, &extents))
                continue;
            stop.size = extents.size;
            least = fmin(least, stop.size);
            most = fmax(most, stop.size);
            if (study_is_on_series(study, series, &stop))
                add_stop(sweep, &stop, 1);
        }
    }
    const xover_series *given = description->series[series].given;
    double sizes[] = {(double)given->min_size, (double)given->max_size};
    if (description->is_choice && most > 0) { /* it spans the sizes that its program used */
        sizes[0] = least;
        sizes[1] = most;
    }
    if (sweep->count)
        sizes[1] = fmax(sizes[1], sweep->stops[sweep->count - 1].size);
    for (size_t i = 0; i < XOVER_COUNT(sizes); i++)
        if (study_stop(study, series, sizes[i], &stop))
            add_stop(sweep, &stop, 1);
    for (int power = 0; ldexp(1, power) < sizes[1]; power++)
        if (ldexp(1, power) > sizes[0] && study_stop(study, series, ldexp(1, power), &stop))
            add_stop(sweep, &stop, LEAST_GAP);
}

/* The newest under its name, which is the one that the views show. */
static const struct snapshot_kernel *find_stored(const struct study *study, const char *profile)
{
    for (size_t i = 0; i < study->snapshot->kernel_count; i++) {
        const struct snapshot_kernel *kernel = &study->snapshot->kernels[i];
        if (kernel->revision == study->description->revision &&
            kernel->dimension_count == study->description->dimension_count &&
            strcmp(kernel->name, study->name) == 0 && strcmp(kernel->profile, profile) == 0)
            return kernel;
    }
    return NULL;
}

bool study_open(struct study *study, const struct known_kernel *known, const char *profile,
                const struct results *results, const struct snapshot *snapshot)
{
    const struct store_table *descriptions = results->views[VIEW_DESCRIPTIONS];
    *study = (struct study){.name = known->kernel->name, .results = results, .snapshot = snapshot};
    for (size_t i = 0; i < snapshot->override_count; i++)
        study->override_count += override_is_for(&snapshot->overrides[i], known->description);
    size_t row = 0;
    while (row < descriptions->row_count && !cell_is(descriptions, row, "kernel", study->name))
        row++;
    if (catalog_from_json(store_cell(descriptions, row, "description")->text, &study->kernel) ||
        description_create(study->kernel, &study->description))
        return true;
    const struct snapshot_kernel *stored = find_stored(study, profile);
    if (!stored)
        return true;
    study->is_from_other_build =
        known->origin != ORIGIN_DATABASE && stored->revision != known->description->revision;
    study->model = model_create(study->description, snapshot->devices, stored);
    study->sweeps = calloc(study->description->series_count, sizeof *study->sweeps);
    if (!study->model || !study->sweeps)
        return false;
    for (size_t i = 0; i < study->description->series_count; i++)
        find_sweep(study, i, &study->sweeps[i]);
    return true;
}

void study_close(struct study *study)
{
    free(study->sweeps);
    model_destroy(study->model);
    description_destroy(study->description);
    catalog_free(study->kernel);
}

size_t study_device_count(const struct study *study)
{
    return study->snapshot->device_count < MAX_DEVICES ? study->snapshot->device_count
                                                       : MAX_DEVICES;
}

size_t ladder_residency(const struct study *study, const struct ladder *ladder)
{
    return ladder->residency ? (size_t)(ladder->residency - study->snapshot->devices) : CPU_ID;
}

const struct ladder *study_ladder(const struct study *study, size_t series, size_t residency)
{
    for (size_t i = 0; study->model && i < study->model->ladder_count; i++) {
        const struct ladder *ladder = &study->model->ladders[i];
        if (ladder->series == series && ladder_residency(study, ladder) == residency)
            return study->sweeps[series].count ? ladder : NULL;
    }
    return NULL;
}

const struct snapshot_contender *study_chosen(const struct study *study,
                                              const struct snapshot_choice *choice)
{
    return &study->model->stored->contenders[choice->contender];
}

const struct snapshot_choice *ladder_choice(const struct ladder *ladder, double size)
{
    const struct snapshot_choice *choice = ladder->choices;
    while (choice + 1 < ladder->choices + ladder->count && choice[1].min_size <= size)
        choice++;
    return choice;
}

static void list_offers(const struct study *study, const struct ladder *ladder,
                        const struct stop *stop, size_t device, struct offers *out)
{
    const struct cost_table *table = model_cost_table(study->model, stop->shape);
    struct device_facts devices[MAX_DEVICES];
    struct array_location data[XOVER_MAX_ARGUMENTS];
    struct extents extents;
    out->count = 0;
    if (!table || device >= MAX_DEVICES || shape_extents(study->description, stop->shape, &extents))
        return;
    for (size_t i = 0; i < study_device_count(study); i++) {
        const struct snapshot_device *results = &study->snapshot->devices[i];
        devices[i] = (struct device_facts){.backend = stored_backend(results), .results = results};
    }
    data_resident(study->description, ladder_residency(study, ladder), data);
    struct demand demand = {study->description, stop->shape, &extents, data, 1};
    offers_list(table, devices, device_bit(device), &demand, out);
}

static struct price offer_price(const struct offers *offers, size_t index)
{
    if (index >= offers->count || !isfinite(offers->costs[index].ns) ||
        offers->costs[index].ns <= 0)
        return (struct price){0};
    const struct offer *offer = &offers->of[index];
    double plain_ns = INFINITY, ns = offers->costs[index].ns;
    for (size_t i = 0; i < offers->count; i++)
        if (route_is_plain(&offers->of[i].contender->schedule.route))
            plain_ns = fmin(plain_ns, offers->costs[i].ns);
    return (struct price){.contender = offer->contender,
                          .ns = ns,
                          .noise_ns = offers->costs[index].noise_ns,
                          .upload_ns = offer->movement.upload_ns,
                          .run_ns = offer->run_ns,
                          .download_ns = offer->movement.download_ns,
                          .saved_ns = isfinite(plain_ns) ? fmax(plain_ns - ns, 0) : 0};
}

static size_t find_offer(const struct study *study, const struct offers *offers, size_t contender)
{
    size_t index = 0;
    while (index < offers->count &&
           offers->of[index].contender != &study->model->contenders[contender])
        index++;
    return index;
}

struct price contender_price(const struct study *study, const struct ladder *ladder,
                             const struct stop *stop, size_t contender)
{
    struct offers offers;
    list_offers(study, ladder, stop, study->model->stored->contenders[contender].device, &offers);
    return offer_price(&offers, find_offer(study, &offers, contender));
}

struct price device_price(const struct study *study, const struct ladder *ladder,
                          const struct stop *stop, size_t device)
{
    struct offers offers;
    list_offers(study, ladder, stop, device, &offers);
    size_t chosen = ladder_choice(ladder, stop->size)->contender;
    struct price price = offer_price(&offers, find_offer(study, &offers, chosen));
    if (price.contender || !offers.count)
        return price;
    return offer_price(&offers, surface_choose(offers.costs, offers.count));
}

double measured_ns(const struct study *study, const struct ladder *ladder, const struct stop *stop,
                   const struct contender *contender)
{
    const struct snapshot_contender *stored = contender->stored;
    size_t width = study->description->dimension_count, residency = ladder_residency(study, ladder);
    for (size_t i = 0; i < stored->point_count; i++) {
        if (memcmp(stored->shapes + i * width, stop->shape, width * sizeof *stop->shape) != 0)
            continue;
        if (residency == stored->device)
            return stored->points[i].run_ns;
        return residency == CPU_ID ? stored->points[i].host_ns : 0;
    }
    return 0;
}
