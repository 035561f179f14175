acerlab_layer(acerlab_assistant EXACT LIBRARIES acerlab_sim ZLIB::ZLIB csv)
