/* Child processes that serve their parent and never outlive it. */
#ifndef XOVER_TUNER_OS_PROCESS_H
#define XOVER_TUNER_OS_PROCESS_H

#include <xover/xover.h>

enum {
    CHILD_PAGE_BYTES = 4096
};

/* ---- In the parent ---- */

struct child;

/* Runs `executable` (NULL: this program) with a connection and a zeroed shared page, out of reach
 * of the terminal's signals. `settings` is a NULL-terminated list that changes its environment:
 * "NAME=value" sets, and "NAME=" removes. */
xover_status child_start(const char *executable, const char *const *settings, struct child **out);

void *child_page(const struct child *child);

bool child_send(struct child *child, const void *data, size_t bytes);

/* Adds what arrives within the wait to *received, up to `bytes`. False once the child is gone. */
bool child_receive(struct child *child, void *data, size_t bytes, size_t *received, int wait_ms);

struct child_end {
    bool was_killed;  /* from outside, as when memory runs out */
    char how[96];     /* "crashed (Segmentation fault)" */
    char output[512]; /* the last that it printed */
};

/* Kills the child and whatever it started, and frees it. `end` may be NULL. */
void child_stop(struct child *child, struct child_end *end);

/* ---- In the child ---- */

/* Whether this process was started by child_start, or by such a process. */
bool process_is_descendant(void);

/* The shared page; NULL unless this very process was started by child_start. */
void *parent_attach(void);

bool parent_send(const void *data, size_t bytes);
bool parent_receive(void *data, size_t bytes);

#endif
