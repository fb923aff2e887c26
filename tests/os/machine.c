/* What goes into a machine's fingerprint, and what stays out. */
#include "tests/os/fake_root.h"

#include <sys/stat.h>

static struct machine read_machine(void)
{
    struct machine machine;
    os_machine_in(root, &machine);
    return machine;
}

static bool is_same_machine(const struct machine *earlier)
{
    struct machine now = read_machine();
    return strcmp(now.fingerprint, earlier->fingerprint) == 0;
}

static void put_device(const char *driver, const char *address, const char *vendor,
                       const char *product)
{
    char path[OS_PATH_BYTES];
    os_format_path(path, "/sys/bus/pci/drivers/%s/%s", driver, address);
    put(path, "");
    os_format_path(path, "/sys/bus/pci/devices/%s/vendor", address);
    put(path, vendor);
    os_format_path(path, "/sys/bus/pci/devices/%s/device", address);
    put(path, product);
}

static void gpus_count_by_model_wherever_they_are_plugged_in(void **state)
{
    (void)state;
    put_device("nvidia", "0000:3b:00.0", "0x10de\n", "0x2330\n");
    put_device("nvidia", "0000:5e:00.0", "0x10de\n", "0x20b0\n");
    put_device("amdgpu", "0000:01:00.0", "0x1002\n", "0x740f\n");
    put_device("nvme", "0000:02:00.0", "0x144d\n", "0xa808\n");
    put("/sys/bus/pci/drivers/nvidia/bind", "");
    struct machine machine = read_machine();
    assert_string_equal(machine.gpus, "1002:740f 10de:20b0 10de:2330");

    put_device("nvidia", "0000:3b:00.0", "0x10de\n", "0x20b0\n");
    assert_false(is_same_machine(&machine));
    put_device("nvidia", "0000:5e:00.0", "0x10de\n", "0x2330\n");
    assert_true(is_same_machine(&machine));

    char id[10];
    os_pci_id_in(root, "0000:5e:00.0", id);
    assert_string_equal(id, "10de:2330");
    os_pci_id_in(root, "0000:ff:00.0", id);
    assert_string_equal(id, "");
}

static void a_driver_update_changes_the_machine_but_not_its_hardware(void **state)
{
    (void)state;
    put_device("nvidia", "0000:3b:00.0", "0x10de\n", "0x2330\n");
    put("/sys/module/nvidia/version", "580.65.06\n");
    struct machine before = read_machine();
    assert_string_equal(before.drivers, "nvidia:580.65.06");
    put("/sys/module/nvidia/version", "590.1\n");
    struct machine after = read_machine();
    assert_string_not_equal(before.fingerprint, after.fingerprint);
    assert_string_equal(before.cpu, after.cpu);
    assert_string_equal(before.gpus, after.gpus);
}

static void a_sandbox_without_sys_still_shows_the_nvidia_driver(void **state)
{
    (void)state;
    put("/proc/driver/nvidia/version",
        "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build\n"
        "GCC version:  gcc version 12.2.0\n");
    struct machine machine = read_machine();
    assert_string_equal(machine.drivers, "nvidia:580.65.06");
}

static void the_core_count_is_part_of_the_cpu(void **state)
{
    (void)state;
    put("/sys/devices/system/cpu/online", "0-11\n");
    struct machine machine = read_machine();
    assert_int_equal(machine.cores, 12);
    assert_non_null(strstr(machine.cpu, "12 cores"));
    put("/sys/devices/system/cpu/online", "0-5\n");
    assert_false(is_same_machine(&machine));
}

static void an_icd_is_its_library_not_its_folder(void **state)
{
    (void)state;
    put("/usr/lib64/libone.so", "12345");
    put("/etc/OpenCL/vendors/b.icd", "libone.so\n");
    put("/etc/OpenCL/vendors/a.icd", "/nowhere/libtwo.so");
    put("/etc/OpenCL/vendors/notes.txt", "libthree.so");
    struct machine machine = read_machine();
    assert_string_equal(machine.drivers, "libone.so:5 libtwo.so");

    put("/opt/libone.so", "54321");
    put("/copy/one.icd", in_root("/opt/libone.so"));
    put("/copy/two.icd", "libtwo.so");
    setenv("OCL_ICD_VENDORS", in_root("/copy"), 1);
    assert_true(is_same_machine(&machine));
    put("/opt/libone.so", "a newer release");
    assert_false(is_same_machine(&machine));
}

static void a_pipe_in_place_of_an_icd_file_does_not_hang(void **state)
{
    (void)state;
    put("/etc/OpenCL/vendors/readme", "");
    assert_int_equal(mkfifo(in_root("/etc/OpenCL/vendors/pipe.icd"), 0600), 0);
    struct machine machine = read_machine();
    assert_string_equal(machine.drivers, "pipe.icd");
}

static char icds[4][OS_PATH_BYTES];

static void icds_are_sorted_and_the_first_are_kept(void **state)
{
    (void)state;
    put("/etc/OpenCL/vendors/c.icd", "");
    put("/etc/OpenCL/vendors/a.icd", "");
    put("/etc/OpenCL/vendors/b.icd", "");
    assert_int_equal(os_opencl_icds_in(root, icds, 2), 2);
    assert_string_equal(icds[0], in_root("/etc/OpenCL/vendors/a.icd"));
    assert_string_equal(icds[1], in_root("/etc/OpenCL/vendors/b.icd"));
    assert_int_equal(os_opencl_icds_in(root, icds, 0), 0);
}

static void assert_only_icd(const char *expected)
{
    assert_int_equal(os_opencl_icds_in(root, icds, XOVER_COUNT(icds)), 1);
    assert_string_equal(icds[0], expected);
}

static void the_loaders_variables_choose_the_icds(void **state)
{
    (void)state;
    put("/etc/OpenCL/vendors/a.icd", "");
    put("/etc/OpenCL/vendors/b.icd", "");
    put("/other/c.icd", "");
    setenv("OCL_ICD_VENDORS", "b.icd", 1);
    assert_only_icd(in_root("/etc/OpenCL/vendors/b.icd"));
    setenv("OCL_ICD_VENDORS", in_root("/other/c.icd"), 1);
    assert_only_icd(in_root("/other/c.icd"));
    setenv("OCL_ICD_VENDORS", "libvendor.so.1", 1);
    assert_only_icd("libvendor.so.1");
    setenv("OCL_ICD_VENDORS", in_root("/absent"), 1);
    assert_int_equal(os_opencl_icds_in(root, icds, XOVER_COUNT(icds)), 0);

    setenv("OCL_ICD_VENDORS", "", 1);
    setenv("OPENCL_VENDOR_PATH", in_root("/other"), 1);
    assert_only_icd(in_root("/other/c.icd"));
    setenv("OCL_ICD_FILENAMES", "libx.so::liby.so", 1);
    assert_int_equal(os_opencl_icds_in(root, icds, XOVER_COUNT(icds)), 3);
    assert_string_equal(icds[2], "liby.so");
}

static void an_arm_processor_is_known_by_its_part(void **state)
{
    (void)state;
    put("/proc/cpuinfo", "processor\t: 0\nBogoMIPS\t: 50.00\nCPU implementer\t: 0x41\n"
                         "CPU architecture: 8\nCPU part\t: 0xd0c\n");
    struct processor processor;
    os_read_processor_in(root, &processor);
    assert_string_equal(processor.model, "Arm processor");
    assert_string_equal(processor.revision, "implementer 0x41 part 0xd0c");
}

static void the_vector_unit_agrees_with_the_compilers_own_check(void **state)
{
    (void)state;
    xover_vector_unit expected = XOVER_VECTOR_ANY;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        expected = XOVER_VECTOR_AVX2;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        expected = XOVER_VECTOR_AVX512;
#endif
    assert_int_equal(os_vector_unit(), expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOT_TEST(gpus_count_by_model_wherever_they_are_plugged_in),
        ROOT_TEST(a_driver_update_changes_the_machine_but_not_its_hardware),
        ROOT_TEST(a_sandbox_without_sys_still_shows_the_nvidia_driver),
        ROOT_TEST(the_core_count_is_part_of_the_cpu),
        ROOT_TEST(an_icd_is_its_library_not_its_folder),
        ROOT_TEST(a_pipe_in_place_of_an_icd_file_does_not_hang),
        ROOT_TEST(icds_are_sorted_and_the_first_are_kept),
        ROOT_TEST(the_loaders_variables_choose_the_icds),
        ROOT_TEST(an_arm_processor_is_known_by_its_part),
        ROOT_TEST(the_vector_unit_agrees_with_the_compilers_own_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
