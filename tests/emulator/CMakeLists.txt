add_library(acerlab_emulator STATIC block.cpp fiber.cpp memory.cpp runtime.cpp)
# Its headers take the names of CUDA's own.
target_include_directories(acerlab_emulator PUBLIC include)
target_link_libraries(acerlab_emulator PUBLIC acerlab_headers PRIVATE Boost::context)
target_link_options(acerlab_emulator INTERFACE -fsanitize=alignment)
