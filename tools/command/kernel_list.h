/* Finding the kernels that a command is about: built in, in modules, or in the database. */
#ifndef XOVER_TOOLS_COMMAND_KERNEL_LIST_H
#define XOVER_TOOLS_COMMAND_KERNEL_LIST_H

#include "tools/command/command.h"

/* Fills the invocation's kernels, and returns an exit status, having complained unless it is
 * EXIT_DONE. Call kernel_list_free either way. */
int kernel_list_fill(struct invocation *invocation, bool runs_kernels);
void kernel_list_free(struct invocation *invocation);

#endif
