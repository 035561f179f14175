add_compile_options(${ACERLAB_LIGHT_OPTIMISATION})
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
acerlab_program(acerlab ${sources} LIBRARIES acerlab_lab acerlab_bench CLI11::CLI11)
