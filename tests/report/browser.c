/* Starts Chromium, and exchanges NUL-terminated JSON messages with it. */
#include "tests/report/browser.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern const char inspect_js[];

enum {
    COMMAND_DESCRIPTOR = 3, /* where --remote-debugging-pipe reads */
    REPLY_DESCRIPTOR = 4,
    WIDE_PX = 1200,
    HEIGHT_PX = 900
};

static struct {
    pid_t process;
    int commands, last_id;
    FILE *replies;
    json_t *session, *message;
    bool is_loaded;
    char address[4200], incidents[4096];
} browser;

const char *browser_find(void)
{
    static const char *const NAMES[] = {"chromium", "chromium-browser", "google-chrome"};
    for (size_t i = 0; i < COUNT(NAMES); i++) {
        char line[64];
        snprintf(line, sizeof line, "command -v %s >/dev/null", NAMES[i]);
        if (system(line) == 0)
            return NAMES[i];
    }
    return NULL;
}

/* Its own sandbox needs privileges that containers lack; it sees only the tests' pages. */
static void become_browser(const char *program, const char *folder, int commands, int replies)
{
    commands = fcntl(commands, F_DUPFD_CLOEXEC, REPLY_DESCRIPTOR + 1);
    replies = fcntl(replies, F_DUPFD_CLOEXEC, REPLY_DESCRIPTOR + 1);
    dup2(open("browser.log", O_WRONLY | O_CREAT | O_CLOEXEC, 0644), STDERR_FILENO);
    dup2(commands, COMMAND_DESCRIPTOR);
    dup2(replies, REPLY_DESCRIPTOR);
    setenv("HOME", folder, 1);
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("LD_LIBRARY_PATH");
    execlp(program, program, "--headless", "--no-sandbox", "--disable-gpu",
           "--disable-dev-shm-usage", "--remote-debugging-pipe", "--user-data-dir=profile",
           "--no-first-run", "--disable-background-networking", "--disable-component-update",
           "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "about:blank",
           (char *)NULL);
    _exit(127);
}

static void post(const char *method, json_t *parameters)
{
    json_t *command = json_pack("{si ss so sO*}", "id", ++browser.last_id, "method", method,
                                "params", parameters, "sessionId", browser.session);
    assert_int_equal(json_dumpfd(command, browser.commands, JSON_COMPACT), 0);
    assert_int_equal(write(browser.commands, "", 1), 1);
    json_decref(command);
}

static void note_event(const char *method, json_t *parameters)
{
    const char *address = "";
    json_unpack(parameters, "{s{ss}}", "request", "url", &address);
    browser.is_loaded |= strcmp(method, "Page.loadEventFired") == 0;
    if ((address[0] && strcmp(address, browser.address) != 0) ||
        strcmp(method, "Runtime.exceptionThrown") == 0 || strcmp(method, "Log.entryAdded") == 0 ||
        strcmp(method, "Page.javascriptDialogOpening") == 0) {
        char *text = json_dumps(parameters, JSON_COMPACT);
        size_t used = strlen(browser.incidents);
        snprintf(browser.incidents + used, sizeof browser.incidents - used, "%s %s\n", method,
                 text);
        free(text);
    }
    if (strcmp(method, "Page.javascriptDialogOpening") == 0)
        fail_msg("%s", browser.incidents); /* the page would answer nothing more */
}

static void receive(void)
{
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', browser.replies) <= 0)
        fail_msg("the browser has gone");
    json_decref(browser.message);
    browser.message = json_loads(text, JSON_ALLOW_NUL, NULL);
    free(text);
    const char *method = json_string_value(json_object_get(browser.message, "method"));
    if (method)
        note_event(method, json_object_get(browser.message, "params"));
}

json_t *browser_send(const char *method, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    post(method, json_vpack_ex(NULL, 0, format, arguments));
    va_end(arguments);
    do
        receive();
    while (json_integer_value(json_object_get(browser.message, "id")) != browser.last_id);
    json_t *result = json_object_get(browser.message, "result");
    if (!result || json_object_get(result, "exceptionDetails"))
        fail_msg("%s gave %s", method, json_dumps(browser.message, 0));
    return result;
}

int browser_start(void **state)
{
    const char *program = browser_find();
    int commands[2], replies[2];
    if (enter_scratch_folder(state) || pipe2(commands, O_CLOEXEC) || pipe2(replies, O_CLOEXEC))
        return -1;
    browser.process = fork();
    if (browser.process == 0)
        become_browser(program, *state, commands[0], replies[1]);
    signal(SIGPIPE, SIG_IGN);
    close(commands[0]);
    close(replies[1]);
    browser.commands = commands[1];
    browser.replies = fdopen(replies[0], "r");
    json_t *target = browser_send("Target.createTarget", "{ss}", "url", "about:blank");
    json_t *attached = browser_send("Target.attachToTarget", "{sO sb}", "targetId",
                                    json_object_get(target, "targetId"), "flatten", true);
    browser.session = json_incref(json_object_get(attached, "sessionId"));
    static const char *const DOMAINS[] = {"Page.enable", "Runtime.enable", "Network.enable",
                                          "Log.enable"};
    for (size_t i = 0; i < COUNT(DOMAINS); i++)
        browser_send(DOMAINS[i], "{}");
    browser_send("Emulation.setFocusEmulationEnabled", "{sb}", "enabled", true);
    return 0;
}

int browser_stop(void **state)
{
    json_decref(browser.session);
    json_decref(browser.message);
    browser.session = browser.message = NULL;
    post("Browser.close", json_object());
    while (fgetc(browser.replies) != EOF)
        continue;
    fclose(browser.replies);
    close(browser.commands);
    waitpid(browser.process, NULL, 0);
    leave_scratch_folder(state); /* the browser's helpers may still be writing there */
    return 0;
}

void browser_set_width(int width_px)
{
    browser_send("Emulation.setDeviceMetricsOverride", "{si si si sb}", "width", width_px, "height",
                 HEIGHT_PX, "deviceScaleFactor", 1, "mobile", false);
}

void browser_set_media(const char *media, const char *color_scheme)
{
    browser_send("Emulation.setEmulatedMedia", "{ss s[{ss ss}]}", "media", media, "features",
                 "name", "prefers-color-scheme", "value", color_scheme);
}

void browser_load(const char *name)
{
    char folder[4096];
    assert_non_null(getcwd(folder, sizeof folder));
    snprintf(browser.address, sizeof browser.address, "file://%s/%s", folder, name);
    browser_set_width(WIDE_PX);
    browser_set_media("", "light");
    browser.incidents[0] = '\0';
    browser.is_loaded = false;
    browser_send("Page.navigate", "{ss}", "url", browser.address);
    while (!browser.is_loaded)
        receive();
    browser_ask(inspect_js);
}

const char *browser_ask(const char *expression)
{
    json_t *reply = browser_send("Runtime.evaluate", "{ss sb}", "expression", expression,
                                 "returnByValue", true);
    json_t *value = json_object_get(json_object_get(reply, "result"), "value");
    if (!json_is_string(value)) {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        value = json_string(text ? text : "undefined");
        json_object_set_new(reply, "text", value);
        free(text);
    }
    return json_string_value(value);
}

const char *browser_incidents(void)
{
    browser_ask("0"); /* events come in order, so any earlier ones have arrived */
    return browser.incidents;
}
