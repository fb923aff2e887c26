# xover_add_variants(TARGET NAME [CPU file.c...] [OPENCL file...] [CUDA file...]
#                    [HEADERS file...] [OPTIONS flag...])
#
# Compiles a kernel's hand-written variants into TARGET, and makes "NAME_variants.h" for it:
#
#   CPU     Each file is compiled once for each vector unit, optimised whatever the build type. In
#           it, XOVER_UNIT(f) is f_sse2, f_avx2 or f_avx512 on x86-64 and f_portable elsewhere, and
#           XOVER_VECTOR_BYTES is 16, 32 or 64. XOVER_FOR_EACH_UNIT(X) is X(unit, xover_vector_unit)
#           for each, narrowest first. NAME_version_<unit> is a hash of the CPU files, the HEADERS
#           that they include, the flags and the compiler. OPTIONS are further flags.
#   OPENCL  The files' text, joined, is NAME_opencl.
#   CUDA    The files' text, joined, is NAME_cuda. NAME_ptx is its PTX for the oldest GPU that the
#           CUDA Toolkit knows, or NULL without the Toolkit or with XOVER_CUDA off.
#
# Call it in the directory that made TARGET. This file is also the script that writes the versions.
if(CMAKE_SCRIPT_MODE_FILE)
  set(hashes "")
  foreach(file IN LISTS FILES)
    file(SHA256 "${file}" hash)
    string(APPEND hashes ${hash})
  endforeach()
  string(SHA256 hash "${hashes} ${RECIPE}")
  string(SUBSTRING ${hash} 0 16 hash)
  file(WRITE "${OUTPUT}" "extern const char ${SYMBOL}[];\nconst char ${SYMBOL}[] = \"${hash}\";\n")
  return()
endif()

include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/XoverEmbed.cmake")

# Sets `units`, and for each its enumerator, width and flags.
macro(_xover_vector_units)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    set(units sse2 avx2 avx512)
  else()
    set(units portable)
  endif()
  set(unit_portable XOVER_VECTOR_ANY 16)
  set(unit_sse2 XOVER_VECTOR_ANY 16)
  set(unit_avx2 XOVER_VECTOR_AVX2 32 -mavx2 -mfma -mbmi2)
  set(unit_avx512 XOVER_VECTOR_AVX512 64 -mavx2 -mfma -mbmi2
    -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)
endmacro()

function(_xover_add_version target symbol flags)
  # Flags that hold a path say where the build is, not what it makes.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  separate_arguments(recipe UNIX_COMMAND "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}}")
  list(APPEND recipe ${flags} ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION})
  list(FILTER recipe EXCLUDE REGEX "/")
  list(JOIN recipe " " recipe)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/variants/${target}/${symbol}.c")
  # Makefiles do not notice a changed command, but they do notice a changed file.
  file(CONFIGURE OUTPUT "${output}.recipe" CONTENT "@recipe@\n" @ONLY)
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${ARGN}" "-DRECIPE=${recipe}" "-DSYMBOL=${symbol}"
            "-DOUTPUT=${output}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${ARGN} "${output}.recipe" COMMENT "Hashing ${symbol}" VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

# Sets XOVER_PTX_ARCHITECTURE, to nothing unless nvcc is there and can compile.
function(_xover_find_nvcc folder)
  if(DEFINED XOVER_PTX_ARCHITECTURE)
    return()
  endif()
  find_program(XOVER_NVCC nvcc HINTS ${CUDAToolkit_BIN_DIR} ENV CUDA_PATH PATHS /usr/local/cuda
    PATH_SUFFIXES bin)
  if(NOT XOVER_NVCC)
    return()
  endif()
  execute_process(COMMAND "${XOVER_NVCC}" --list-gpu-arch OUTPUT_VARIABLE listed ERROR_QUIET)
  string(REGEX MATCHALL "compute_[0-9]+" architectures "${listed}")
  list(SORT architectures COMPARE NATURAL)
  list(POP_FRONT architectures oldest)
  file(WRITE "${folder}/probe.cu" "")
  execute_process(COMMAND "${XOVER_NVCC}" -ptx -arch=${oldest} probe.cu
    WORKING_DIRECTORY "${folder}" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE reason)
  if(failed)
    message(STATUS "CUDA variants will need NVRTC at run time, since nvcc failed: ${reason}")
    set(oldest "")
  endif()
  set(XOVER_PTX_ARCHITECTURE "${oldest}" CACHE STRING "What embedded PTX is for; empty: no PTX")
endfunction()

function(_xover_add_ptx target symbol folder)
  set(files ${ARGN})
  list(POP_BACK files last)
  list(TRANSFORM files PREPEND --pre-include=)
  add_custom_command(OUTPUT "${folder}/${symbol}.ptx"
    COMMAND "${XOVER_NVCC}" -ptx --fmad=false -arch=${XOVER_PTX_ARCHITECTURE}
            -Wno-deprecated-gpu-targets ${files} -x cu "${last}" -o "${folder}/${symbol}.ptx"
    DEPENDS ${ARGN} COMMENT "Compiling ${symbol}" VERBATIM)
  xover_embed(${target} ${symbol} "${folder}/${symbol}.ptx")
endfunction()

function(xover_add_variants target name)
  cmake_parse_arguments(PARSE_ARGV 2 GIVEN "" "" "CPU;OPENCL;CUDA;HEADERS;OPTIONS")
  if(GIVEN_UNPARSED_ARGUMENTS OR NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "xover_add_variants(${target} ${name} ${GIVEN_UNPARSED_ARGUMENTS}): "
      "expected a C identifier, then CPU, OPENCL, CUDA, HEADERS or OPTIONS")
  endif()
  foreach(kind CPU CUDA HEADERS)
    list(TRANSFORM GIVEN_${kind} PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]")
  endforeach()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/variants/${target}")
  set(declarations "")
  set(each_unit "")

  _xover_vector_units()
  foreach(unit IN LISTS units)
    set(flags ${unit_${unit}})
    list(POP_FRONT flags enumerator bytes)
    string(APPEND each_unit " X(${unit}, ${enumerator})")
    if(NOT GIVEN_CPU)
      continue()
    endif()
    # The same bytes on every unit, and loops with comparisons vectorised.
    list(APPEND flags -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math ${GIVEN_OPTIONS})
    foreach(source IN LISTS GIVEN_CPU)
      # A file has one set of flags, so the wider units each get a file that includes it.
      if(NOT enumerator STREQUAL XOVER_VECTOR_ANY)
        get_filename_component(stem "${source}" NAME_WLE)
        set(wrapper "${folder}/${name}_${stem}_${unit}.c")
        file(CONFIGURE OUTPUT "${wrapper}" CONTENT "#include \"@source@\" /* NOLINT */\n" @ONLY)
        set(source "${wrapper}")
      endif()
      set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS "${flags}"
        COMPILE_DEFINITIONS "XOVER_UNIT_NAME=${unit};XOVER_VECTOR_BYTES=${bytes}")
      target_sources(${target} PRIVATE "${source}")
    endforeach()
    _xover_add_version(${target} ${name}_version_${unit} "${flags}" ${GIVEN_CPU} ${GIVEN_HEADERS})
    string(APPEND declarations "extern const char ${name}_version_${unit}[];\n")
  endforeach()

  if(GIVEN_OPENCL)
    xover_embed(${target} ${name}_opencl ${GIVEN_OPENCL})
    string(APPEND declarations "extern const char ${name}_opencl[];\n")
  endif()
  if(GIVEN_CUDA)
    xover_embed(${target} ${name}_cuda ${GIVEN_CUDA})
    string(APPEND declarations "extern const char ${name}_cuda[];\n")
    if(XOVER_CUDA OR NOT DEFINED XOVER_CUDA)
      _xover_find_nvcc("${folder}")
    else()
      set(XOVER_PTX_ARCHITECTURE "")
    endif()
    if(XOVER_PTX_ARCHITECTURE)
      _xover_add_ptx(${target} ${name}_ptx "${folder}" ${GIVEN_CUDA})
      string(APPEND declarations "extern const char ${name}_ptx[];\n")
    else()
      string(APPEND declarations "#define ${name}_ptx NULL\n")
    endif()
  endif()

  file(CONFIGURE OUTPUT "${folder}/${name}_variants.h" @ONLY CONTENT
[[/* Made by xover_add_variants. */
#ifndef XOVER_VARIANTS_OF_@name@
#define XOVER_VARIANTS_OF_@name@

#include <xover/describe.h>

#ifndef XOVER_FOR_EACH_UNIT
#define XOVER_FOR_EACH_UNIT(X)@each_unit@
#define XOVER_UNIT(name) XOVER_UNIT_EXPAND_(name, XOVER_UNIT_NAME)
#define XOVER_UNIT_EXPAND_(name, unit) XOVER_UNIT_JOIN_(name, unit)
#define XOVER_UNIT_JOIN_(name, unit) name##_##unit
#endif

@declarations@
#endif
]])
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
