/* Plays journals back into a learner for each choice. */
#include "tuner/journals.h"

#include "src/core/status.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_terminated(const char *text, size_t size)
{
    return text[size - 1] == '\0';
}

static bool is_ours(const struct journal_header *header, const char *machine)
{
    const struct definition *definition = &header->definition;
    bool is_whole = memcmp(header->format, JOURNAL_FORMAT, sizeof JOURNAL_FORMAT) == 0 &&
                    strncmp(header->machine, machine, sizeof header->machine) == 0 &&
                    is_terminated(header->profile, sizeof header->profile) &&
                    is_terminated(header->database, sizeof header->database) &&
                    is_terminated(definition->name, sizeof definition->name) &&
                    definition->alternative_count - 1 < MAX_ALTERNATIVES &&
                    definition->dimension_count - 1 < MAX_NUMBERS;
    for (size_t i = 0; i < MAX_ALTERNATIVES; i++)
        is_whole = is_whole && is_terminated(definition->alternatives[i], MAX_NAME_LENGTH + 1) &&
                   is_terminated(definition->dimensions[i % MAX_NUMBERS], MAX_NAME_LENGTH + 1);
    return is_whole;
}

static struct learner *learner_for(struct gathering *gathering, const struct journal_header *header)
{
    for (size_t i = 0; i < gathering->count; i++) {
        const struct gathered_choice *each = &gathering->choices[i];
        if (definition_equal(&each->header.definition, &header->definition) &&
            strcmp(each->header.profile, header->profile) == 0)
            return each->learner;
    }
    struct gathered_choice *choices =
        realloc(gathering->choices, (gathering->count + 1) * sizeof *choices);
    if (!choices)
        return NULL;
    gathering->choices = choices;
    struct learner *learner = learner_create(
        &(struct learner_options){.alternative_count = header->definition.alternative_count,
                                  .number_count = header->definition.dimension_count,
                                  .mode = LEARN_FREELY});
    if (learner)
        choices[gathering->count++] = (struct gathered_choice){*header, learner};
    return learner;
}

/* What a killed process left half written is shorter than a header or an entry, and is not read. */
static xover_status read_journal(FILE *file, const char *machine, struct gathering *gathering)
{
    const double longest_ns = 1e15;
    struct journal_header header;
    struct journal_entry entry;
    if (fread(&header, sizeof header, 1, file) != 1)
        return XOVER_OK;
    if (!is_ours(&header, machine)) {
        gathering->foreign_count++;
        return XOVER_OK;
    }
    struct learner *learner = learner_for(gathering, &header);
    while (learner && fread(&entry, sizeof entry, 1, file) == 1) {
        struct sampled_call sample = {.key = (entry.key & KEY_NUMBERS) | ANY_RULE,
                                      .alternative = entry.alternative,
                                      .kind =
                                          entry.is_first_call ? SAMPLE_START_UP : SAMPLE_ORDINARY};
        if (entry.alternative < header.definition.alternative_count && entry.ns >= 0 &&
            entry.ns < longest_ns)
            learner_record(learner, sample, 0, (uint64_t)entry.ns);
    }
    return learner ? XOVER_OK : fail_memory();
}

xover_status journals_gather(const char *folder, const char *machine, struct gathering *out)
{
    *out = (struct gathering){0};
    DIR *listing = opendir(folder);
    if (!listing)
        return fail(XOVER_ERROR_UNAVAILABLE, "%s: %s", folder, strerror(errno));
    xover_status status = XOVER_OK;
    for (const struct dirent *item; (item = readdir(listing));) {
        char path[OS_PATH_BYTES] = "";
        if (item->d_name[0] == '.')
            continue;
        text_append(path, sizeof path, "%s/%s", folder, item->d_name);
        FILE *file = status ? NULL : fopen(path, "rbe");
        if (file) {
            status = read_journal(file, machine, out);
            fclose(file);
        } else if (!status) {
            status = fail(XOVER_ERROR_UNAVAILABLE, "%s: %s", path, strerror(errno));
        }
        unlink(path);
    }
    closedir(listing);
    rmdir(folder);
    return status;
}

void gathering_release(struct gathering *gathering)
{
    for (size_t i = 0; i < gathering->count; i++)
        learner_destroy(gathering->choices[i].learner);
    free(gathering->choices);
}
