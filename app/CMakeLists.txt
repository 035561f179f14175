add_compile_options(${ACERLAB_LIGHT_OPTIMISATION})
# The commands are a library, since Python has some of them too.
acerlab_layer(acerlab_app EXCLUDE "/main\\.cpp$" LIBRARIES acerlab_lab acerlab_bench CLI11::CLI11)
acerlab_program(acerlab main.cpp LIBRARIES acerlab_app)
if(BUILD_TESTING AND NOT ACERLAB_SANITIZE)
  acerlab_checked_program(acerlab)
endif()
