acerlab_layer(acerlab_worlds EXCLUDE "/plugin\\.cpp$" LIBRARIES acerlab_rl)

# The library carries the sources that a world is compiled with, so that it needs no installed headers.
file(GLOB_RECURSE carried CONFIGURE_DEPENDS *.h *.cuh ../kernels/*.h ../kernels/*.cuh)
add_custom_command(OUTPUT carried_sources.h
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLIBRARIES=${ACERLAB_librandom123-dev_DIR}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/carry.cmake
  DEPENDS carry.cmake plugin.cpp ../kernels/cuda/launch.cu ${carried})
target_sources(acerlab_worlds PRIVATE carried_sources.h)
target_include_directories(acerlab_worlds SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(acerlab_carried_sources DEPENDS carried_sources.h)

if(BUILD_TESTING)
  foreach(runtime emulated checked)
    target_compile_definitions(acerlab_worlds_${runtime} PRIVATE
      ACERLAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ACERLAB_CXX="${CMAKE_CXX_COMPILER}")
  endforeach()
endif()
