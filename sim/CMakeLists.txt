acerlab_layer(acerlab_sim EXACT LIBRARIES acerlab_rl SQLite::SQLite3)
