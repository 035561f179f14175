acerlab_layer(acerlab_rl LIBRARIES acerlab_engine Eigen3::Eigen)

# The algorithms' files reuse private names, so each is compiled by itself.
file(GLOB algorithms CONFIGURE_DEPENDS algorithms/*.cpp)
set_source_files_properties(${algorithms} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
