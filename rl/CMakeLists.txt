acerlab_layer(acerlab_rl LIBRARIES acerlab_engine Eigen3::Eigen)

# The algorithms' files reuse private names, so each is compiled by itself.
file(GLOB algorithms CONFIGURE_DEPENDS algorithms/*.cpp)
set_source_files_properties(${algorithms} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(ACERLAB_SANITIZE MATCHES undefined)
  # Eigen is too slow to test unoptimised, and it binds a reference to an empty matrix's null data without reading it.
  set_source_files_properties(algorithms/enac.cpp algorithms/gp.cpp algorithms/ktd.cpp
    PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=null")
endif()
