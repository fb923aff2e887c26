/* histogram_u8 on the CPU, for one vector unit. */
#include "kernels/histogram_u8/histogram.h"
#include "kernels/vector.h"

#if XOVER_VECTOR_BYTES == 64
#include "kernels/histogram_u8/bit_planes.h"
#endif

enum {
    TABLES = 8,              /* so that an increment seldom waits for the last one of its bin */
    TABLE_PITCH = BINS + 16, /* keeps one bin's copies from being 4 KiB apart, which stalls loads */
    CHUNK_WORDS = 4,
    CHUNK_BYTES = CHUNK_WORDS * 8,
    FEW_BYTES = 256,     /* fewer are counted sooner than tables are cleared and added up */
    PART_BYTES = 1 << 30 /* cannot overflow a count of 32 bits */
};

static inline bool is_one_value(const uint64_t words[CHUNK_WORDS])
{
    const uint64_t repeated = (words[0] & 0xff) * 0x0101010101010101;
    return words[0] == repeated && words[1] == repeated && words[2] == repeated &&
           words[3] == repeated;
}

static void count_in_tables(uint32_t counts[BINS], const uint8_t *in, size_t count)
{
    _Alignas(LINE_BYTES) uint32_t tables[TABLES][TABLE_PITCH] = {{0}};
    size_t at = 0;
    for (; at + CHUNK_BYTES <= count; at += CHUNK_BYTES) {
        uint64_t words[CHUNK_WORDS];
        for (size_t i = 0; i < CHUNK_WORDS; i++)
            memcpy(&words[i], in + at + 8 * i, 8);
        if (is_one_value(words)) {
            tables[at / CHUNK_BYTES % TABLES][in[at]] += CHUNK_BYTES;
            continue;
        }
        for (size_t i = 0; i < CHUNK_WORDS; i++)
            for (size_t byte = 0; byte < 8; byte++)
                tables[byte][words[i] >> 8 * byte & 0xff]++;
    }
    for (; at < count; at++)
        tables[at % TABLES][in[at]]++;
    for (size_t bin = 0; bin < BINS; bin++)
        for (size_t table = 0; table < TABLES; table++)
            counts[bin] += tables[table][bin];
}

static void count_part(uint32_t counts[BINS], const uint8_t *in, size_t count)
{
    if (count < FEW_BYTES) {
        for (size_t i = 0; i < count; i++)
            counts[in[i]]++;
        return;
    }
#if XOVER_VECTOR_BYTES == 64
    if (has_bit_planes()) {
        for (size_t at = 0; at < count; at += BATCH_BYTES)
            count_batch(counts, in + at, min_size(BATCH_BYTES, count - at));
        return;
    }
#endif
    count_in_tables(counts, in, count);
}

void XOVER_UNIT(histogram)(const xover_work *work, size_t begin, size_t end)
{
    const uint8_t *in = work->arguments[IN].const_data;
    uint64_t *totals = work->partial;
    memset(totals, 0, BINS * sizeof *totals);
    for (; begin < end; begin += PART_BYTES) {
        _Alignas(LINE_BYTES) uint32_t counts[BINS] = {0};
        count_part(counts, in + begin, min_size(PART_BYTES, end - begin));
        for (size_t bin = 0; bin < BINS; bin++)
            totals[bin] += counts[bin];
    }
}
