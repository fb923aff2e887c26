/* Reads and writes the public structs that can grow, whichever release their owner was built for.
 */
#ifndef XOVER_CORE_STRUCTS_H
#define XOVER_CORE_STRUCTS_H

#include <string.h>
#include <xover/choice.h>
#include <xover/describe.h>

/* What sizeof gave while `member` was the last. */
#define SIZE_UP_TO(type, member)                                                   \
    ((offsetof(type, member) + sizeof(((type *)0)->member) + _Alignof(type) - 1) / \
     _Alignof(type) * _Alignof(type))

/* The sizes in release 1.0, which are the least that a caller can have. */
enum {
    FIRST_SIZE_xover_options = SIZE_UP_TO(xover_options, max_device_bytes),
    FIRST_SIZE_xover_call_options = SIZE_UP_TO(xover_call_options, pipeline),
    FIRST_SIZE_xover_decision = SIZE_UP_TO(xover_decision, startup_ns),
    FIRST_SIZE_xover_choice_options = SIZE_UP_TO(xover_choice_options, longest_experiment_s),
    FIRST_SIZE_xover_kernel = SIZE_UP_TO(xover_kernel, variant_count),
    FIRST_SIZE_xover_variant = SIZE_UP_TO(xover_variant, library_version)
};

/* Copies a caller's struct to `out`, with zeros for the fields that it lacks; NULL lacks them all.
 * Refuses one that is smaller than 1.0's, or that uses fields of a later release. */
#define STRUCT_READ(type, given, out)                  \
    ((given) && (given)->struct_size == sizeof(type)   \
         ? (*(out) = *(given), (xover_status)XOVER_OK) \
         : struct_read(#type, FIRST_SIZE_##type, sizeof(type), given, out))

/* Refuses a caller's struct that is too small for STRUCT_WRITE. */
#define STRUCT_CHECK_ROOM(type, out) struct_check_room(#type, FIRST_SIZE_##type, (out)->struct_size)

/* Copies to a caller's struct the fields that it has room for. Its struct_size stays. */
#define STRUCT_WRITE(type, whole, out) \
    struct_write(#type, FIRST_SIZE_##type, sizeof(type), whole, out)

xover_status struct_read(const char *type, size_t first_size, size_t our_size, const void *given,
                         void *out);
xover_status struct_check_room(const char *type, size_t first_size, size_t size);
xover_status struct_write(const char *type, size_t first_size, size_t our_size, const void *whole,
                          void *out);

/* Copies a kernel likewise, and its variants to *variants, which the copy points to and the caller
 * frees. Unless it has from 1 to `max_variants` variants, the copy's `variants` is NULL. */
xover_status kernel_read(const xover_kernel *given, size_t max_variants, xover_kernel *out,
                         xover_variant **variants);

#define PIN(size, bytes, rule) _Static_assert(sizeof(void *) != 8 || (size) == (bytes), rule)
#define PIN_FIXED(type, bytes) PIN(sizeof(type), bytes, #type " lies in arrays, so it cannot grow")
#define PIN_FIRST(type, bytes) PIN(FIRST_SIZE_##type, bytes, #type " can grow only at its end")

#endif
