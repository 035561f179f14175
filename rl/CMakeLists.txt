acerlab_layer(acerlab_rl LIBRARIES acerlab_engine Eigen3::Eigen)
