# Kernels whose results are compared with what the C compiler makes of the very same files.
# tests/generate/compared/many runs thousands of the random ones.
set(XOVER_RANDOM_KERNELS "1;4" CACHE STRING "The first random kernel to test, and how many")
set(XOVER_RANDOM_UNIT "" CACHE STRING "The one vector unit to compile them for, such as AVX2; it also joins their device code")
mark_as_advanced(XOVER_RANDOM_KERNELS XOVER_RANDOM_UNIT)
set(text ${PROJECT_SOURCE_DIR}/tools/generate/text.c)
add_executable(random_kernels random.c ${text})
target_link_libraries(random_kernels PRIVATE xover_warnings)
set(random ${CMAKE_CURRENT_BINARY_DIR}/drawn.c)
add_custom_command(OUTPUT ${random} COMMAND random_kernels ${XOVER_RANDOM_KERNELS} ${random}
  DEPENDS random_kernels)

function(add_comparison name source are_joined)
  add_library(${name}_plain OBJECT ${source})
  target_compile_definitions(${name}_plain PRIVATE PLAIN _GNU_SOURCE GIVEN_BY_THE_BUILD=7)
  target_compile_options(${name}_plain PRIVATE -w -O0 -ffp-contract=off)
  target_include_directories(${name}_plain PRIVATE . ${PROJECT_SOURCE_DIR}/src/include)

  if(are_joined)
    set(XOVER_CUDA OFF) # so that no PTX is made, which the joined program would not use
  endif()
  add_test_kernels(${name}_kernels MODULE ${name}_module SOURCES ${source})
  add_dependencies(${name}_kernels ${name}_plain) # or Makefiles write the source twice at once
  target_compile_definitions(${name}_kernels PRIVATE GIVEN_BY_THE_BUILD=7)
  target_include_directories(${name}_kernels PRIVATE .)
  set_target_properties(${name}_module PROPERTIES EXCLUDE_FROM_ALL ON)
  target_sources(${name}_kernels PRIVATE
    ${CMAKE_CURRENT_BINARY_DIR}/xover_kernels/${name}_kernels/${name}_module.module.c)

  xover_test(${name} SOURCES compare.c joined.c ${text} $<TARGET_OBJECTS:${name}_plain>
    LIBRARIES ${name}_kernels)
  target_compile_definitions(test_${name} PRIVATE ARE_JOINED=${are_joined})
  set_target_properties(test_${name} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

add_comparison(ordinary_c ordinary.c 0)
if(NOT XOVER_RANDOM_UNIT)
  add_comparison(random_c ${random} 0)
else()
  add_comparison(random_c ${random} 1)
  target_compile_definitions(random_c_kernels PRIVATE XOVER_EACH_UNIT=XOVER_ON_${XOVER_RANDOM_UNIT})
endif()
set_tests_properties(ordinary_c random_c PROPERTIES LABELS slow)
