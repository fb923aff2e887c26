/* BLAS's names, as libxover_blas.so exports them. Each passes a small call straight on, and shows
 * the others to the dispatcher. The program's own BLAS always gets the arguments just as they came.
 */
#include "tools/blas/own_blas.h"

#include <string.h>

/* CBLAS's integers are taken as whole registers and stack slots, which is how they are passed
 * whatever their width. */
typedef intptr_t word;

static inline int64_t integer(const struct caller *caller, word value)
{
    return caller->has_wide_integers ? value : (int32_t)value;
}

static inline int64_t integer_at(const struct caller *caller, const void *address)
{
    return caller->has_wide_integers ? *(const int64_t *)address : *(const int32_t *)address;
}

/* CBLAS's value for one of Fortran's letters, in either case; 0 if it is none of them. */
static inline int option(const char *letter, const char *letters, int first_value)
{
    for (int i = 0; letters[i]; i++)
        if ((*letter & ~('a' - 'A')) == letters[i])
            return first_value + i;
    return 0;
}

static inline union blas_scalar scalar_at(const void *address, size_t bytes)
{
    union blas_scalar scalar = {.f64 = {0, 0}};
    memcpy(&scalar, address, bytes);
    return scalar;
}

#define TRANSPOSE(letter) option(letter, "NTC", XOVER_NO_TRANSPOSE)
#define TRIANGLE(letter) option(letter, "UL", BLAS_UPPER)
#define SIDE(letter) option(letter, "LR", BLAS_LEFT)
#define AT(address) integer_at(caller, address)
#define OF(value) integer(caller, value)
#define LIST(...) __VA_ARGS__

/* `lengths` are those of the letters, which Fortran passes unseen and C's callers often omit. */
#define EXPORT(symbol, ROUTINE, is_wide, parameters, arguments, length_types, lengths, size, ...) \
    __attribute__((noinline)) static void show_##symbol(LIST parameters, struct caller *caller)   \
    {                                                                                             \
        const struct dispatcher *dispatcher = loaded_dispatcher;                                  \
        const struct blas_call call = {.routine = (ROUTINE), __VA_ARGS__};                        \
        struct ticket ticket;                                                                     \
        if (dispatcher->take(caller, &call, &ticket))                                             \
            return;                                                                               \
        ((void (*)(LIST parameters LIST length_types))caller->own)(LIST arguments LIST lengths);  \
        dispatcher->finish(&call, &ticket);                                                       \
    }                                                                                             \
    XOVER_API void symbol parameters;                                                             \
    void symbol parameters                                                                        \
    {                                                                                             \
        static struct export export = {NULL, #symbol, ROUTINE, is_wide};                          \
        struct caller *caller = find_caller(&export, (uintptr_t)__builtin_return_address(0));     \
        if ((size) < caller->least_size)                                                          \
            ((void (*)(LIST parameters LIST length_types))caller->own)(                           \
                LIST arguments LIST lengths);                                                     \
        else                                                                                      \
            show_##symbol(LIST arguments, caller);                                                \
    }

#define PRODUCT(m, n, k) ((double)(m) * (double)(n) * (double)(k))

#define FORTRAN_GEMM(symbol, ROUTINE, is_wide, bytes)                                              \
    EXPORT(symbol, ROUTINE, is_wide,                                                               \
           (const char *of_a, const char *of_b, const void *m, const void *n, const void *k,       \
            const void *alpha, const void *a, const void *lda, const void *b, const void *ldb,     \
            const void *beta, void *c, const void *ldc),                                           \
           (of_a, of_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), (, size_t, size_t),         \
           (, 1, 1), PRODUCT(AT(m), AT(n), AT(k)), .layout = XOVER_COLUMN_MAJOR,                   \
           .transpose_a = TRANSPOSE(of_a), .transpose_b = TRANSPOSE(of_b), .m = AT(m), .n = AT(n), \
           .k = AT(k), .alpha = scalar_at(alpha, bytes), .beta = scalar_at(beta, bytes), .a = a,   \
           .b = b, .c = c, .lda = AT(lda), .ldb = AT(ldb), .ldc = AT(ldc))

#define FORTRAN_SYRK(symbol, ROUTINE, is_wide, bytes)                                              \
    EXPORT(symbol, ROUTINE, is_wide,                                                               \
           (const char *uplo, const char *of_a, const void *n, const void *k, const void *alpha,   \
            const void *a, const void *lda, const void *beta, void *c, const void *ldc),           \
           (uplo, of_a, n, k, alpha, a, lda, beta, c, ldc), (, size_t, size_t), (, 1, 1),          \
           PRODUCT(AT(n), AT(n), AT(k)), .layout = XOVER_COLUMN_MAJOR, .triangle = TRIANGLE(uplo), \
           .transpose_a = TRANSPOSE(of_a), .n = AT(n), .k = AT(k),                                 \
           .alpha = scalar_at(alpha, bytes), .beta = scalar_at(beta, bytes), .a = a, .c = c,       \
           .lda = AT(lda), .ldc = AT(ldc))

#define FORTRAN_TRSM(symbol, ROUTINE, is_wide, bytes)                                         \
    EXPORT(symbol, ROUTINE, is_wide,                                                          \
           (const char *side, const char *uplo, const char *of_a, const char *diagonal,       \
            const void *m, const void *n, const void *alpha, const void *a, const void *lda,  \
            void *b, const void *ldb),                                                        \
           (side, uplo, of_a, diagonal, m, n, alpha, a, lda, b, ldb),                         \
           (, size_t, size_t, size_t, size_t), (, 1, 1, 1, 1),                                \
           PRODUCT(AT(m), AT(n), AT(SIDE(side) == BLAS_LEFT ? m : n)),                        \
           .layout = XOVER_COLUMN_MAJOR, .side = SIDE(side), .triangle = TRIANGLE(uplo),      \
           .transpose_a = TRANSPOSE(of_a), .diagonal = option(diagonal, "NU", BLAS_NON_UNIT), \
           .m = AT(m), .n = AT(n), .alpha = scalar_at(alpha, bytes), .a = a, .c = b,          \
           .lda = AT(lda), .ldc = AT(ldb))

#define CBLAS_GEMM(symbol, ROUTINE, is_wide, scalar, read)                                       \
    EXPORT(symbol, ROUTINE, is_wide,                                                             \
           (int layout, int of_a, int of_b, word m, word n, word k, scalar alpha, const void *a, \
            word lda, const void *b, word ldb, scalar beta, void *c, word ldc),                  \
           (layout, of_a, of_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), (), (),           \
           PRODUCT(OF(m), OF(n), OF(k)), .layout = layout, .transpose_a = of_a,                  \
           .transpose_b = of_b, .m = OF(m), .n = OF(n), .k = OF(k), .alpha = read(alpha),        \
           .beta = read(beta), .a = a, .b = b, .c = c, .lda = OF(lda), .ldb = OF(ldb),           \
           .ldc = OF(ldc))

#define CBLAS_SYRK(symbol, ROUTINE, is_wide, scalar, read)                                         \
    EXPORT(symbol, ROUTINE, is_wide,                                                               \
           (int layout, int uplo, int of_a, word n, word k, scalar alpha, const void *a, word lda, \
            scalar beta, void *c, word ldc),                                                       \
           (layout, uplo, of_a, n, k, alpha, a, lda, beta, c, ldc), (), (),                        \
           PRODUCT(OF(n), OF(n), OF(k)), .layout = layout, .triangle = uplo, .transpose_a = of_a,  \
           .n = OF(n), .k = OF(k), .alpha = read(alpha), .beta = read(beta), .a = a, .c = c,       \
           .lda = OF(lda), .ldc = OF(ldc))

#define CBLAS_TRSM(symbol, ROUTINE, is_wide, scalar, read)                                        \
    EXPORT(symbol, ROUTINE, is_wide,                                                              \
           (int layout, int side, int uplo, int of_a, int diagonal, word m, word n, scalar alpha, \
            const void *a, word lda, void *b, word ldb),                                          \
           (layout, side, uplo, of_a, diagonal, m, n, alpha, a, lda, b, ldb), (), (),             \
           PRODUCT(OF(m), OF(n), OF(side == BLAS_LEFT ? m : n)), .layout = layout, .side = side,  \
           .triangle = uplo, .transpose_a = of_a, .diagonal = diagonal, .m = OF(m), .n = OF(n),   \
           .alpha = read(alpha), .a = a, .c = b, .lda = OF(lda), .ldc = OF(ldb))

#define BY_VALUE(number) scalar_at(&(number), sizeof(number))
#define TWO_FLOATS(address) scalar_at(address, 2 * sizeof(float))
#define TWO_DOUBLES(address) scalar_at(address, 2 * sizeof(double))

/* The usual names; those of OpenBLAS and of the reference BLAS for 64-bit integers; and those in
 * the wheels of SciPy and NumPy. */
#define EXPORT_ROUTINE(name, NAME, OPERATION, bytes, scalar, read)                              \
    FORTRAN_##OPERATION(name##_, NAME, false, bytes) FORTRAN_##OPERATION(                       \
        name##_64_, NAME, true, bytes) FORTRAN_##OPERATION(scipy_##name##_, NAME, false, bytes) \
        FORTRAN_##OPERATION(scipy_##name##_64_, NAME, true, bytes)                              \
            CBLAS_##OPERATION(cblas_##name, NAME, false, scalar, read)                          \
                CBLAS_##OPERATION(cblas_##name##64_, NAME, true, scalar, read)                  \
                    CBLAS_##OPERATION(cblas_##name##_64, NAME, true, scalar, read)              \
                        CBLAS_##OPERATION(scipy_cblas_##name, NAME, false, scalar, read)        \
                            CBLAS_##OPERATION(scipy_cblas_##name##64_, NAME, true, scalar, read)

EXPORT_ROUTINE(sgemm, SGEMM, GEMM, 4, float, BY_VALUE)
EXPORT_ROUTINE(dgemm, DGEMM, GEMM, 8, double, BY_VALUE)
EXPORT_ROUTINE(cgemm, CGEMM, GEMM, 8, const void *, TWO_FLOATS)
EXPORT_ROUTINE(zgemm, ZGEMM, GEMM, 16, const void *, TWO_DOUBLES)
EXPORT_ROUTINE(ssyrk, SSYRK, SYRK, 4, float, BY_VALUE)
EXPORT_ROUTINE(dsyrk, DSYRK, SYRK, 8, double, BY_VALUE)
EXPORT_ROUTINE(strsm, STRSM, TRSM, 4, float, BY_VALUE)
EXPORT_ROUTINE(dtrsm, DTRSM, TRSM, 8, double, BY_VALUE)
