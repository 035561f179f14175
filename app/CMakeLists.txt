acerlab_layer(acerlab_app EXCLUDE "/main\\.cpp$" LIBRARIES acerlab_bench CLI11::CLI11 tomlplusplus::tomlplusplus)

file(GLOB main CONFIGURE_DEPENDS main.cpp)
if(main)
  acerlab_program(acerlab ${main} LIBRARIES acerlab_app)
endif()
