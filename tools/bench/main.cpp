/* The benchmark's command line. tools/benchmark builds it and explains it. */
#include "tools/bench/bench.h"

#include <algorithm>
#include <cstdio>
#include <fstream>

namespace
{

struct Section {
    const char *name;
    void (*run)(const Settings &);
    const char *missing; /* the package without which it was left out */
};

void bench_blas(const Settings &settings, const char *section)
{
    adopt_output(output_of({BLAS_BENCH, settings.database, section}));
}

/* StarPU comes late, because it binds threads to cores, and so do the drivers, which stay. */
const Section SECTIONS[] = {
    {"calibrate", bench_calibrate, nullptr},
    {"open", bench_open, nullptr},
    {"dispatch", bench_dispatch, nullptr},
    {"choices", bench_choices, nullptr},
    {"adapting", bench_adapting, nullptr},
    {"kernels", bench_kernels, nullptr},
    {"gemm", [](const Settings &settings) { bench_blas(settings, "gemm"); }, nullptr},
    {"preload", [](const Settings &settings) { bench_blas(settings, "preload"); }, nullptr},
    {"shapes", [](const Settings &settings) { bench_blas(settings, "shapes"); }, nullptr},
#ifdef HAVE_ONE_FILE
    {"one_file", bench_one_file, nullptr},
#else
    {"one_file", nullptr, "libclang-19-dev"},
#endif
#ifdef HAVE_OPENCL
    {"opencl", bench_opencl, nullptr},
#else
    {"opencl", nullptr, "ocl-icd-opencl-dev"},
#endif
#ifdef HAVE_CUDA
    {"cuda", bench_cuda, nullptr},
    {"driver", bench_driver, nullptr},
    {"routes", bench_routes, nullptr},
    {"placement", bench_placement, nullptr},
#else
    {"cuda", nullptr, "the CUDA Toolkit"},
    {"driver", nullptr, "the CUDA Toolkit"},
    {"routes", nullptr, "the CUDA Toolkit"},
    {"placement", nullptr, "the CUDA Toolkit"},
#endif
#ifdef HAVE_STARPU
    {"starpu", bench_starpu, nullptr},
#else
    {"starpu", nullptr, "libstarpu-dev"},
#endif
};

void print_machine()
{
    std::ifstream table("/proc/cpuinfo");
    std::string line, model = "an unknown processor";
    while (std::getline(table, line)) {
        if (line.rfind("model name", 0) == 0)
            model = line.substr(line.find(':') + 2);
    }
    printf("xover %s on %zu cores of %s, compiler %s.\n", xover_version(), core_count(),
           model.c_str(), __VERSION__);
    fflush(stdout);
}

bool is_section(const std::string &word)
{
    return std::any_of(std::begin(SECTIONS), std::end(SECTIONS),
                       [&](const Section &section) { return word == section.name; });
}

int usage(const std::string &word)
{
    fprintf(stderr, "benchmark: \"%s\" is not understood; the sections are", word.c_str());
    for (const Section &section : SECTIONS)
        fprintf(stderr, " %s", section.name);
    fputs(", and the options --db FILE, --kernel NAME and --rehearse\n", stderr);
    return 2;
}

bool are_raced(const std::vector<std::string> &kernels)
{
    std::vector<std::string> known = raced_kernels();
#ifdef HAVE_ONE_FILE
    for (const std::string &name : one_file_names())
        known.push_back(name);
#endif
    for (const std::string &kernel : kernels) {
        if (std::count(known.begin(), known.end(), kernel))
            continue;
        fprintf(stderr, "benchmark: --kernel is \"%s\", but must be one of", kernel.c_str());
        for (const std::string &name : known)
            fprintf(stderr, " %s", name.c_str());
        fputc('\n', stderr);
        return false;
    }
    return true;
}

void run_sections(Settings settings, const std::vector<std::string> &chosen)
{
    /* Calibrating starts from nothing, so it is never done to a database that the user named. */
    const bool is_users = !settings.database.empty();
    if (!is_users)
        settings.database = OWN_DATABASE;
    for (const Section &section : SECTIONS) {
        bool is_named = std::count(chosen.begin(), chosen.end(), section.name) > 0;
        bool is_wanted = is_named || chosen.empty();
        if (section.run == bench_calibrate) {
            require(!is_users || !is_named, "the section calibrate takes no --db");
            const bool needs_results =
                chosen.size() != 1 || (chosen[0] != "choices" && chosen[0] != "one_file");
            is_wanted =
                !is_users && (is_wanted || (needs_results && !std::ifstream(settings.database)));
        }
        if (is_wanted && section.run)
            section.run(settings);
        else if (is_wanted)
            record_remark(section.name, format("not measured: install %s", section.missing));
    }
}

} // namespace

int main(int argc, char **argv)
{
    Settings settings;
    std::vector<std::string> chosen;
    for (int i = 1; i < argc; i++) {
        const std::string word = argv[i];
        if (word == "--db" && i + 1 < argc)
            settings.database = argv[++i];
        else if (word == "--kernel" && i + 1 < argc)
            settings.only_kernels.push_back(argv[++i]);
        else if (word == "--rehearse")
            settings.rehearse = true;
        else if (is_section(word))
            chosen.push_back(word);
        else
            return usage(word);
    }
    if (!are_raced(settings.only_kernels))
        return 2;
    try {
        print_machine();
        run_sections(settings, chosen);
        print_records();
    } catch (const std::exception &error) {
        fprintf(stderr, "benchmark: %s\n", error.what());
        return 1;
    }
    return 0;
}
