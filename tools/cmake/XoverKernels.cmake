# xover_add_kernels(TARGET SOURCES file... [PACKAGE name] [MODULE name])
#
# Builds kernels that are written as scalar C into TARGET, and links it with xover. For blur.c,
# TARGET and what links it can include "blur.xover.h".
#
#   PACKAGE   The kernels are named PACKAGE.FUNCTION. The default is the project's name.
#   MODULE    Also builds libNAME.so, for `xover calibrate --module`.
#
# The sources see TARGET's include directories and definitions.
# Call it in the directory that made TARGET. PTX is embedded if XOVER_NVRTC is found and XOVER_CUDA
# is not off. XOVER_GENERATE names an xover-generate that runs on the host, for cross builds.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/XoverVariants.cmake")

# Sets `flags`: the same results on every vector unit, and loops with comparisons vectorised.
macro(_xover_kernel_flags)
  set(flags -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math -falign-loops=32)
  if(CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 13
     AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    find_library(XOVER_LIBMVEC mvec)
    mark_as_advanced(XOVER_LIBMVEC)
    if(XOVER_LIBMVEC)
      list(APPEND flags -fveclib=libmvec)
    endif()
  endif()
endmacro()

# Sets `options`, for xover-generate.
macro(_xover_generate_options)
  if(DEFINED GIVEN_PACKAGE)
    set(options --package "${GIVEN_PACKAGE}")
  else()
    string(MAKE_C_IDENTIFIER "${PROJECT_NAME}" package)
    set(options --package ${package})
  endif()

  if(NOT CMAKE_CROSSCOMPILING)
    find_library(XOVER_NVRTC nvrtc HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_ROOT}
      ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES lib64 lib)
  endif()
  if(XOVER_NVRTC AND (XOVER_CUDA OR NOT DEFINED XOVER_CUDA))
    list(APPEND options --nvrtc "${XOVER_NVRTC}")
  endif()

  # Flags that hold a path say where the build is, not what it makes.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  separate_arguments(salt UNIX_COMMAND "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}}")
  set(preprocessor ${salt})
  list(FILTER preprocessor INCLUDE REGEX "^-([DUI].|f(un)?signed-char$)")
  if(CMAKE_CROSSCOMPILING)
    include(CheckCSourceCompiles)
    check_c_source_compiles("int main(void) { return sizeof(char[(char)-1 < 0 ? 1 : -1]); }"
      XOVER_CHAR_IS_SIGNED)
    list(PREPEND preprocessor "-f$<$<NOT:$<BOOL:${XOVER_CHAR_IS_SIGNED}>>:un>signed-char")
  endif()
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  list(APPEND options ${preprocessor}
    "$<$<BOOL:${includes}>:-I$<JOIN:${includes},$<SEMICOLON>-I>>"
    "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>")

  list(APPEND salt ${flags})
  list(FILTER salt EXCLUDE REGEX "/")
  list(JOIN salt " " salt)
  list(APPEND options "--salt=${salt}")
endmacro()

function(xover_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 GIVEN "" "PACKAGE;MODULE" "SOURCES")
  if(NOT TARGET ${target} OR NOT GIVEN_SOURCES OR GIVEN_UNPARSED_ARGUMENTS
     OR GIVEN_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "expected xover_add_kernels(TARGET SOURCES file... [PACKAGE name] "
      "[MODULE name]), after TARGET was added")
  endif()
  get_target_property(home ${target} SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "call xover_add_kernels(${target}) in ${home}, which made that target")
  endif()
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "xover_add_kernels makes C code: add C to the project's LANGUAGES")
  endif()
  _xover_kernel_flags()
  _xover_generate_options()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/xover_kernels/${target}")
  list(TRANSFORM GIVEN_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]")
  set(code "")
  set(headers "")
  foreach(source IN LISTS GIVEN_SOURCES)
    get_filename_component(stem "${source}" NAME_WLE)
    list(APPEND code "${folder}/${stem}.xover.c")
    list(APPEND headers "${folder}/${stem}.xover.h")
  endforeach()
  set(module "")
  if(GIVEN_MODULE)
    set(module "${folder}/${GIVEN_MODULE}.module.c")
    list(APPEND options --module "${module}")
  endif()
  set(generate xover::generate)
  if(XOVER_GENERATE)
    set(generate "${XOVER_GENERATE}")
  endif()

  # Makefiles do not notice a changed command, but they do notice a changed file.
  set(recipe "${folder}/${stem}.recipe")
  if(CMAKE_GENERATOR MATCHES Makefiles)
    file(GENERATE OUTPUT "${recipe}" CONTENT "${options}\n" CONDITION $<COMPILE_LANGUAGE:C>)
  else()
    file(CONFIGURE OUTPUT "${recipe}" CONTENT "\n")
  endif()
  set(depfile "")
  if(POLICY CMP0116) # before CMake 3.20, a changed header does not have the kernels made again
    cmake_policy(SET CMP0116 NEW)
    set(depfile DEPFILE "${folder}/${stem}.d")
  endif()
  add_custom_command(OUTPUT ${code} ${headers} ${module}
    COMMAND ${generate} "${options}" --depfile "${folder}/${stem}.d" -o "${folder}" ${GIVEN_SOURCES}
    DEPENDS ${generate} ${GIVEN_SOURCES} "${recipe}" ${depfile}
    COMMENT "Generating the kernels of ${target}" COMMAND_EXPAND_LISTS VERBATIM)
  set_source_files_properties(${code} PROPERTIES COMPILE_OPTIONS "${flags}")
  target_sources(${target} PRIVATE ${code} ${headers})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # As properties, since target_link_libraries would bind the caller to one of its two forms.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES xover::xover m)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES xover::xover m)

  if(GIVEN_MODULE)
    add_library(${GIVEN_MODULE} MODULE ${code} ${module})
    target_link_libraries(${GIVEN_MODULE} PRIVATE xover::xover m)
    target_include_directories(${GIVEN_MODULE} PRIVATE "${includes}")
    target_compile_definitions(${GIVEN_MODULE} PRIVATE "${definitions}")
    add_dependencies(${GIVEN_MODULE} ${target}) # or Makefiles generate the code twice at once
  endif()
endfunction()
