/* Markdown tables, and the closing one that sets each figure beside its target. */
#include "tools/bench/bench.h"

#include <cstdarg>
#include <cstdio>
#include <stdexcept>

static const std::string CLOSING_HEAD =
    "\n### Targets\n\n| what | measured | target | met |\n| --- | --- | --- | --- |\n";
static std::string records;

std::string format(const char *text, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, text);
    vsnprintf(line, sizeof line, text, arguments);
    va_end(arguments);
    return line;
}

std::string format_time(double ns)
{
    if (ns == 0)
        return "-";
    const char *units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < XOVER_COUNT(units); unit++)
        ns /= 1000;
    return format("%.3g %s", ns, units[unit]);
}

std::string format_count(size_t count)
{
    if (count % (1 << 20) == 0)
        return format("%zuM", count >> 20);
    return count % (1 << 10) == 0 ? format("%zuK", count >> 10) : format("%zu", count);
}

void print_row(const std::vector<std::string> &cells)
{
    for (const std::string &cell : cells)
        printf("| %s ", cell.c_str());
    puts("|");
    fflush(stdout);
}

void print_table(const std::string &title, const std::vector<std::string> &columns)
{
    printf("\n### %s\n\n", title.c_str());
    print_row(columns);
    print_row(std::vector<std::string>(columns.size(), "---"));
}

void record(const std::string &what, const std::string &measured, const std::string &target,
            bool met)
{
    records +=
        "| " + what + " | " + measured + " | " + target + (met ? " | yes |\n" : " | **no** |\n");
}

void record_remark(const std::string &what, const std::string &remark)
{
    records += "| " + what + " | " + remark + " | - | - |\n";
}

void print_records()
{
    fputs((CLOSING_HEAD + records).c_str(), stdout);
}

void adopt_output(const std::string &text)
{
    const size_t head = text.rfind(CLOSING_HEAD);
    fputs(text.substr(0, head).c_str(), stdout);
    records += text.substr(head + CLOSING_HEAD.size());
}

void require(bool condition, const std::string &message)
{
    if (!condition)
        throw std::runtime_error(message);
}

void throw_last_error()
{
    throw std::runtime_error(xover_last_error());
}

Context::Context(const Settings &settings, xover_learning learning)
{
    xover_options options = {};
    options.struct_size = sizeof options;
    options.learning = learning;
    options.database = settings.database.c_str();
    check(xover_open(&options, &ctx));
}

Context::~Context()
{
    xover_close(ctx);
}
