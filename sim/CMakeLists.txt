acerlab_layer(acerlab_sim EXACT LIBRARIES acerlab_rl nlohmann_json::nlohmann_json SQLite::SQLite3 utf8proc)

# ptxas optimises the rules anew for each kernel that calls them, which is the longest step of a build.
if(ACERLAB_NVCC AND ACERLAB_SIM_AS_PTX)
  set_target_properties(acerlab_sim_cuda PROPERTIES CUDA_ARCHITECTURES 90-virtual)
endif()
