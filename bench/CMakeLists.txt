acerlab_layer(acerlab_bench EXCLUDE "_benchmark\\.cpp$" LIBRARIES acerlab_sim)
