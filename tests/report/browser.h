/* Driving one page of headless Chromium, through the DevTools protocol over a pair of pipes. */
#ifndef XOVER_TESTS_REPORT_BROWSER_H
#define XOVER_TESTS_REPORT_BROWSER_H

#include "tests/command/run.h"

/* The program's name; NULL if none is installed. */
const char *browser_find(void);

/* A group's set-up and tear-down. The browser can resolve no host name. */
int browser_start(void **state);
int browser_stop(void **state);

/* Sends a command, whose parameters are given as to json_pack. The result lasts until the next. */
json_t *browser_send(const char *method, const char *format, ...);

/* Loads a file of the current folder, on a wide, light screen. */
void browser_load(const char *name);

void browser_set_width(int width_px);
void browser_set_media(const char *media, const char *color_scheme); /* "screen", "dark" */

/* The value of JavaScript that may use inspect.js, as text that lasts until the next command. */
const char *browser_ask(const char *expression);

/* Since the file was loaded: other files or addresses asked for, exceptions, dialogs, and whatever
 * the browser complained of. */
const char *browser_incidents(void);

#endif
