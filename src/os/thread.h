/* What threads that spin and sleep need from the system and the processor. */
#ifndef XOVER_OS_THREAD_H
#define XOVER_OS_THREAD_H

#include <fenv.h>
#include <stdatomic.h>
#include <stdint.h>

/* Sleeps if the word still holds `value`. May return for no reason. */
void os_sleep_on(_Atomic uint32_t *word, uint32_t value);
void os_wake(_Atomic uint32_t *word);

void os_yield(void);

/* The core that this thread is on, which takes no system call; negative if unknown. */
int os_current_core(void);

/* One turn of a spin loop. */
static inline void os_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* This thread's rounding, flushing and trapping, without the flags that record exceptions. */
static inline uint32_t os_float_mode(void)
{
#if defined(__x86_64__)
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    return (sse & 0xffc0U) | (uint32_t)x87 << 16;
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return (uint32_t)control;
#else
    return (uint32_t)fegetround();
#endif
}

static inline void os_set_float_mode(uint32_t mode)
{
#if defined(__x86_64__)
    uint32_t sse = mode & 0xffffU;
    uint16_t x87 = (uint16_t)(mode >> 16);
    __asm__ volatile("ldmxcsr %0\n\tfnclex\n\tfldcw %1" : : "m"(sse), "m"(x87) : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
#else
    fesetround((int)mode);
#endif
}

#endif
