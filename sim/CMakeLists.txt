acerlab_layer(acerlab_sim EXACT LIBRARIES acerlab_rl nlohmann_json::nlohmann_json SQLite::SQLite3 csv utf8proc)
