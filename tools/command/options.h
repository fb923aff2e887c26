/* The command line: its options, read and explained from one table. */
#ifndef XOVER_TOOLS_COMMAND_OPTIONS_H
#define XOVER_TOOLS_COMMAND_OPTIONS_H

#include "tools/command/command.h"

/* Reads the words after the command's name, and returns an exit status, having complained unless
 * it is EXIT_DONE. Call options_free either way. */
int options_read(const char *command, int count, char **words, struct options *out);
void options_free(struct options *options);

void options_print_help(const char *command);

#endif
