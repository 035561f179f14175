add_compile_options(${ACERLAB_LIGHT_OPTIMISATION})
acerlab_layer(acerlab_lab LIBRARIES acerlab_sim tomlplusplus::tomlplusplus)

if(ACERLAB_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND)
  # Only a program that sweeps refers to it.
  target_link_libraries(acerlab_lab PRIVATE ${MPI_CXX_LIBRARIES})
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
  set_source_files_properties(studies/ranks.cpp PROPERTIES
    COMPILE_DEFINITIONS "ACERLAB_MPI;${MPI_CXX_COMPILE_DEFINITIONS}" COMPILE_OPTIONS "${mpi_includes}")
endif()
