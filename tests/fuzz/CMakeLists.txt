add_executable(fuzzer fuzzer.cpp ../assistant/parsers.cpp)
set_target_properties(fuzzer PROPERTIES ACERLAB_RUNTIME native)
target_link_libraries(fuzzer PRIVATE acerlab_assistant)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
