acerlab_layer(acerlab_app EXCLUDE "/main\\.cpp$" LIBRARIES acerlab_bench CLI11::CLI11 tomlplusplus::tomlplusplus)

acerlab_program(acerlab main.cpp LIBRARIES acerlab_app)
