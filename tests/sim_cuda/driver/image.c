/* Finds the PTX in a module's image, and decides whether this driver and GPU would accept it. */
#include "driver.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum {
    PTX_MAJOR_LAG = 4, /* CUDA 13 writes PTX 9, and CUDA 12 PTX 8 */
};

static Elf64_Shdr section_header(const char *image, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section; /* copied, since the image may have any alignment */
    memcpy(&section, image + header->e_shoff + index * sizeof section, sizeof section);
    return section;
}

/* With -lineinfo, the compiler keeps the PTX in a section, its lines separated by NUL. */
static CUresult copy_embedded_ptx(const char *image, char **text)
{
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    if (header.e_machine != EM_CUDA || header.e_ident[EI_CLASS] != ELFCLASS64)
        return FAIL(CUDA_ERROR_INVALID_IMAGE, "the ELF file is not a CUBIN");
    const char *names = image + section_header(image, &header, header.e_shstrndx).sh_offset;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = section_header(image, &header, i);
        if (strcmp(names + section.sh_name, ".nv_debug_ptx_txt") != 0)
            continue;
        *text = calloc(section.sh_size + 1, 1);
        for (size_t at = 0; *text && at < section.sh_size; at++) {
            char character = image[section.sh_offset + at];
            (*text)[at] = (char)(character ? character : '\n');
        }
        return CUDA_SUCCESS;
    }
    return FAIL(CUDA_ERROR_INVALID_IMAGE, "the simulator needs a CUBIN compiled with -lineinfo");
}

static CUresult check_compatibility(const char *text, bool is_cubin, int architecture)
{
    const char *version = strstr(text, ".version "), *target = strstr(text, ".target sm_");
    if (!version || !target)
        return FAIL(CUDA_ERROR_INVALID_IMAGE, "the image is neither a CUBIN nor PTX");
    char *end;
    long major = strtol(version + strlen(".version "), &end, 10) + PTX_MAJOR_LAG;
    long minor = *end == '.' ? strtol(end + 1, NULL, 10) : 0;
    long wanted = strtol(target + strlen(".target sm_"), NULL, 10);

    if (is_cubin && (wanted / 10 != architecture / 10 || wanted > architecture))
        return FAIL(CUDA_ERROR_NO_BINARY_FOR_GPU, "the CUBIN is for sm_%ld and the GPU is sm_%d",
                    wanted, architecture);
    if (is_cubin && major > driver_version() / 1000)
        return FAIL(CUDA_ERROR_INVALID_IMAGE, "the CUBIN needs a driver for CUDA %ld", major);
    if (!is_cubin && major * 1000 + minor * 10 > driver_version())
        return FAIL(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is newer than the driver");
    if (wanted > architecture)
        return FAIL(CUDA_ERROR_INVALID_PTX, "the PTX is for sm_%ld and the GPU is sm_%d", wanted,
                    architecture);
    return CUDA_SUCCESS;
}

CUresult extract_ptx(const void *image, int architecture, char **text)
{
    bool is_cubin = strncmp(image, ELFMAG, SELFMAG) == 0;
    if (is_cubin)
        TRY(copy_embedded_ptx(image, text));
    else
        *text = strdup(image);
    if (!*text)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    CUresult result = check_compatibility(*text, is_cubin, architecture);
    if (result != CUDA_SUCCESS) {
        free(*text);
        *text = NULL;
    }
    return result;
}
