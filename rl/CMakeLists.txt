acerlab_layer(acerlab_rl LIBRARIES acerlab_engine Eigen3::Eigen)

# Each is written as if there were no other.
file(GLOB rivals rivals/*.cpp)
set_source_files_properties(${rivals} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
