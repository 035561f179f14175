# Installs the program, and the libraries for find_package(acerlab). Wheels use python/CMakeLists.txt instead.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(layers kernels engine rl worlds sim assistant lab)
set(headers_dir ${CMAKE_INSTALL_INCLUDEDIR}/acerlab)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/acerlab)

set(parts headers no_runtime ${layers})
foreach(layer ${layers})
  list(APPEND parts ${layer}_cuda)
endforeach()
foreach(part ${parts})
  if(TARGET acerlab_${part})
    set_target_properties(acerlab_${part} PROPERTIES EXPORT_NAME ${part})
    install(TARGETS acerlab_${part} EXPORT acerlab
      OBJECTS DESTINATION ${CMAKE_INSTALL_LIBDIR}/acerlab INCLUDES DESTINATION ${headers_dir})
  endif()
endforeach()

# This build sets the C++ standard and the CUDA runtime globally, so export them for downstream targets.
target_compile_features(acerlab_headers INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
if(ACERLAB_NVCC)
  target_link_libraries(acerlab_kernels INTERFACE $<INSTALL_INTERFACE:CUDA::cudart_static>)
else()
  target_compile_definitions(acerlab_headers INTERFACE $<INSTALL_INTERFACE:ACERLAB_NO_NVCC>)
endif()

install(TARGETS acerlab)
install(DIRECTORY ${layers} DESTINATION ${headers_dir} FILES_MATCHING PATTERN *.h PATTERN *.cuh)

install(EXPORT acerlab NAMESPACE acerlab:: FILE acerlab-targets.cmake DESTINATION ${package_dir})

configure_file(cmake/acerlab-config.cmake.in package/acerlab-config.cmake @ONLY)
write_basic_package_version_file(package/acerlab-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
