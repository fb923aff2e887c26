# What is installed, and the packages made of it. Nothing names the prefix, so the tree can move.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/xover)

install(TARGETS xover xover_static xover_tuner xover_tuner_static xover_command xover_generate
  xover_blas EXPORT xover)
install(TARGETS xover_blas_dispatcher LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/include/xover TYPE INCLUDE)

set_target_properties(xover_tuner PROPERTIES INSTALL_RPATH $ORIGIN)
if(NOT CMAKE_INSTALL_PREFIX STREQUAL /usr)
  # Through this a module finds libxover. Only the older kind of run path serves other libraries.
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(xover_command PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
  target_link_options(xover_command PRIVATE LINKER:--disable-new-dtags)
endif()

# find_package(xover)
install(EXPORT xover NAMESPACE xover:: FILE xoverTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(xoverConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES xoverConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/xoverConfigVersion.cmake
  ../cmake/XoverEmbed.cmake ../cmake/XoverKernels.cmake ../cmake/XoverVariants.cmake
  DESTINATION ${package_folder})

# pkg-config
foreach(folder PREFIX FULL_LIBDIR FULL_INCLUDEDIR FULL_BINDIR)
  file(RELATIVE_PATH path ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_${folder}})
  string(REGEX REPLACE "/$" "" relative_${folder} "\${pcfiledir}/${path}")
endforeach()
foreach(package xover xover-tuner)
  configure_file(${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# The man page is made from --help, so the command must be able to run here.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT xover.1
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/man-page xover.1
            ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:xover_command>
    DEPENDS xover_command man-page xover.1.in COMMENT "Writing the man page" VERBATIM)
  add_custom_target(xover_man_page ALL DEPENDS xover.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/xover.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES completion.bash RENAME xover
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)

if(is_top_level)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_FILE_NAME xover-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The xover authors" CACHE STRING "The packages' maintainer")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Measures kernels on this machine's CPU and GPUs, so that each call runs where it\n\
finishes first. This package has the command, the libraries and their headers.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  if(LIBCLANG_LIBRARY MATCHES "/llvm-([0-9]+)/") # xover-generate opens it at run time
    set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "libclang1-${CMAKE_MATCH_1}, libclang-common-${CMAKE_MATCH_1}-dev, libc6-dev")
  endif()
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ocl-icd-libopencl1)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd, sqlite3, libsqlite3-dev, libjansson-dev")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "/build[^/]*/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
