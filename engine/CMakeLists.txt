add_library(acerlab_engine STATIC
  check.cpp
  device.cpp
  memory.cpp
  recording.cpp
  shape.cpp
  tensor.cpp
)
target_link_libraries(acerlab_engine PUBLIC acerlab_kernels)
