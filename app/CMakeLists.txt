acerlab_layer(acerlab_app EXCLUDE "/main\\.cpp$" LIBRARIES acerlab_bench CLI11::CLI11 tomlplusplus::tomlplusplus)

if(ACERLAB_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND)
  target_link_libraries(acerlab_app PRIVATE ${MPI_CXX_LIBRARIES})
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
  set_source_files_properties(ranks.cpp PROPERTIES
    COMPILE_DEFINITIONS "ACERLAB_MPI;${MPI_CXX_COMPILE_DEFINITIONS}" COMPILE_OPTIONS "${mpi_includes}")
endif()

acerlab_program(acerlab main.cpp LIBRARIES acerlab_app)
