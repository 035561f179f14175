add_compile_options(${ACERLAB_LIGHT_OPTIMISATION})
acerlab_layer(acerlab_lab LIBRARIES acerlab_assistant acerlab_worlds tomlplusplus::tomlplusplus)

# Embeds the files of the built-in policy "general" as string literals.
function(embed constant file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  file(SIZE ${CMAKE_CURRENT_SOURCE_DIR}/${file} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  set(literals "${literals}constexpr std::string_view ${constant}(\"${bytes}\", ${size});\n" PARENT_SCOPE)
endfunction()
embed(kGeneralConfig general/config.toml)
embed(kGeneralWeights general/policy.safetensors)
file(CONFIGURE OUTPUT general_bytes.h CONTENT "#include <string_view>\n@literals@" @ONLY)
target_include_directories(acerlab_lab SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(ACERLAB_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND)
  # Only programs that call lab::sweep use MPI symbols.
  target_link_libraries(acerlab_lab PRIVATE ${MPI_CXX_LIBRARIES})
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
  set_source_files_properties(studies/ranks.cpp PROPERTIES
    COMPILE_DEFINITIONS "ACERLAB_MPI;${MPI_CXX_COMPILE_DEFINITIONS}" COMPILE_OPTIONS "${mpi_includes}")
endif()
