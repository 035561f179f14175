cmake_minimum_required(VERSION 3.22)
project(acerlab VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

find_package(fmt REQUIRED)
find_package(hwy REQUIRED)

add_subdirectory(kernels)
add_subdirectory(engine)
