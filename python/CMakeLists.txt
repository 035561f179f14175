# Builds the package `acerlab`. In a build folder, python/acerlab holds the extension module and links to the sources.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(acerlab_python NB_SUPPRESS_WARNINGS ${sources})
set(package ${CMAKE_CURRENT_BINARY_DIR}/acerlab)
set_target_properties(acerlab_python PROPERTIES
  ACERLAB_RUNTIME native OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(acerlab_python PRIVATE ACERLAB_VERSION="${PROJECT_VERSION}")
target_link_libraries(acerlab_python PRIVATE acerlab_bench $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
target_link_options(acerlab_python PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/acerlab acerlab/*.py* acerlab/py.typed)
file(MAKE_DIRECTORY ${package}/bin)
foreach(name ${files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/acerlab/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/acerlab ${package}/bin/acerlab SYMBOLIC)

if(SKBUILD)
  # A wheel bundles every shared library except the C and C++ runtimes, which come from the user's machine.
  set_property(TARGET acerlab_python PROPERTY INSTALL_RPATH $ORIGIN/lib ${CMAKE_INSTALL_RPATH})
  set_property(TARGET acerlab PROPERTY INSTALL_RPATH $ORIGIN/../lib ${CMAKE_INSTALL_RPATH})
  install(TARGETS acerlab acerlab_python RUNTIME_DEPENDENCY_SET carried
    RUNTIME DESTINATION acerlab/bin LIBRARY DESTINATION acerlab)
  install(RUNTIME_DEPENDENCY_SET carried DESTINATION acerlab/lib
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+)\\.so")
  find_program(PATCHELF patchelf REQUIRED)
  install(CODE "set(PATCHELF [[${PATCHELF}]])")
  install(SCRIPT private_libraries.cmake)
  include(licences.cmake)
endif()
