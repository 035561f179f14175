acerlab_layer(acerlab_rl LIBRARIES acerlab_engine Eigen3::Eigen)
target_sources(acerlab_rl PRIVATE ../compat/setting_names.cpp)

# Each is written as if there were no other.
file(GLOB rivals CONFIGURE_DEPENDS rivals/*.cpp)
set_source_files_properties(${rivals} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A static library drops a file that nothing refers to, so a learner cannot register itself. The build lists them.
set(learners ${CMAKE_CURRENT_SOURCE_DIR}/acer.cpp ${CMAKE_CURRENT_SOURCE_DIR}/acer_composed.cpp ${rivals})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${learners})
foreach(file ${learners})
  file(STRINGS ${file} lines REGEX "^Algorithm [a-z0-9_]+\\(\\) {")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^Algorithm ([a-z0-9_]+).*" " EACH(\\1)" entry "${line}")
    string(APPEND entries ${entry})
  endforeach()
endforeach()
file(CONFIGURE OUTPUT algorithm_list.h CONTENT "#define ACERLAB_ALGORITHMS(EACH)${entries}\n")
target_include_directories(acerlab_rl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
