acerlab_layer(acerlab_engine LIBRARIES acerlab_kernels nlohmann_json::nlohmann_json ZLIB::ZLIB)
