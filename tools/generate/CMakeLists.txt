# xover-generate. It links nothing of xover, since xover's own kernels are built with it.
add_executable(xover_generate
  check.c emit.c facts.c kernel.c main.c maths.c ptx.c rewrite.c signature.c source.c spaces.c
  template.c text.c token.c)
add_executable(xover::generate ALIAS xover_generate)
target_link_libraries(xover_generate PRIVATE xover_warnings ${CMAKE_DL_LIBS})
set_target_properties(xover_generate PROPERTIES OUTPUT_NAME xover-generate EXPORT_NAME generate
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(template cpu declarations description device device_prelude file header module)
  xover_embed(xover_generate template_${template} templates/${template}.in)
endforeach()
