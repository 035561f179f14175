acerlab_layer(acerlab_test_support EXCLUDE "_backends\\.cpp$" LIBRARIES acerlab_engine GTest::gtest)
target_compile_definitions(acerlab_test_support PUBLIC ACERLAB_SHARED_DIR="${ACERLAB_SHARED_DIR}")

foreach(runtime native emulated)
  add_library(acerlab_${runtime}_backends OBJECT ${runtime}_backends.cpp)
  target_link_libraries(acerlab_${runtime}_backends PRIVATE acerlab_engine GTest::gtest)
  acerlab_runtime_objects(acerlab_test_support ${runtime} acerlab_${runtime}_backends)
endforeach()
acerlab_runtime_objects(acerlab_test_support checked acerlab_emulated_backends)
