# Host code is compiled once, and CUDA code once per runtime. Each program links the objects that its ACERLAB_RUNTIME
# property names: `native` (nvcc), `emulated` (the CPU emulator in tests/emulator), or `checked` (the emulator with race
# detection and fused multiply-adds).

# Third-party headers dominate compile and clang-tidy times, so the presets use unity builds. Those that CI runs
# put all of a folder's files in one unit, so names in the folder's anonymous namespaces must be unique.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "Files compiled as one, with CMAKE_UNITY_BUILD; 0 for all")
if(CMAKE_UNITY_BUILD_BATCH_SIZE EQUAL 0)
  # On units this large, g++ otherwise spends a twentieth of its time collecting garbage. The size is in kilobytes.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=2097152>)
endif()

# -O1 halves the compile time of the high-level libraries, which spend their run time in the lower ones anyway.
set(ACERLAB_LIGHT_OPTIMISATION $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${ACERLAB_SANITIZED}>>>:-O1>)

# Adds an object library to every program that links `target` and whose ACERLAB_RUNTIME is `runtime`.
function(acerlab_runtime_objects target runtime objects)
  set(chosen "$<STREQUAL:$<TARGET_PROPERTY:ACERLAB_RUNTIME>,${runtime}>")
  target_link_libraries(${target} INTERFACE "$<BUILD_INTERFACE:$<${chosen}:$<TARGET_OBJECTS:${objects}>>>")
endfunction()

# Adds an object library for the native runtime, both in the build tree and in the installed package.
function(acerlab_native_objects target objects)
  set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  acerlab_runtime_objects(${target} native ${objects})
  string(REPLACE acerlab_ acerlab:: installed ${objects})
  target_link_libraries(${target} INTERFACE "$<INSTALL_INTERFACE:$<TARGET_OBJECTS:${installed}>>")
endfunction()

# acerlab_cuda_sources(target [EXACT] files...)
# Compiles .cu files for each runtime. EXACT forbids fused multiply-adds, so that the CPU and the GPU round alike.
function(acerlab_cuda_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXACT" "" "")
  set(files ${arg_UNPARSED_ARGUMENTS})
  if(NOT files)
    return()
  endif()
  if(ACERLAB_NVCC)
    add_library(${target}_cuda OBJECT ${files})
    set_target_properties(${target}_cuda PROPERTIES UNITY_BUILD OFF)
    target_link_libraries(${target}_cuda PRIVATE acerlab_headers)
    if(arg_EXACT)
      target_compile_options(${target}_cuda PRIVATE --fmad=false -Xcompiler=-ffp-contract=off)
    endif()
    acerlab_native_objects(${target} ${target}_cuda)
  endif()
  if(BUILD_TESTING)
    add_subdirectory(${PROJECT_SOURCE_DIR}/cmake/emulated ${target}_emulated)
    acerlab_runtime_objects(${target} emulated ${target}_emulated)
    acerlab_runtime_objects(${target} checked ${target}_checked)
  endif()
endfunction()

# acerlab_layer(target [EXACT] [EXCLUDE regex] LIBRARIES libraries...)
# Builds a library from every .cpp and .cu file in and below the current folder.
function(acerlab_layer target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXACT" "EXCLUDE" "LIBRARIES")
  file(GLOB_RECURSE host_files CONFIGURE_DEPENDS *.cpp)
  file(GLOB_RECURSE cuda_files CONFIGURE_DEPENDS *.cu)
  if(arg_EXCLUDE)
    list(FILTER host_files EXCLUDE REGEX ${arg_EXCLUDE})
  endif()
  add_library(${target} STATIC ${host_files})
  target_link_libraries(${target} PUBLIC ${arg_LIBRARIES})
  # The Python module needs PIC objects. The programs share them, so keep PIC from preventing inlining.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  if(arg_EXACT)
    target_compile_options(${target} PRIVATE -ffp-contract=off)
    list(PREPEND cuda_files EXACT)
  endif()
  acerlab_cuda_sources(${target} ${cuda_files})
endfunction()

# Builds the race-checking program `name-checked` from the library `name_objects`.
function(acerlab_checked_program name)
  add_executable(${name}-checked)
  set_target_properties(${name}-checked PROPERTIES ACERLAB_RUNTIME checked)
  target_link_libraries(${name}-checked PRIVATE ${name}_objects acerlab_emulator_hooks)
endfunction()

# acerlab_program(name sources... LIBRARIES libraries...)
# Builds `name`, and `name-emulated`, whose GPU is the emulator. They share the library `name_objects`.
function(acerlab_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES")
  add_library(${name}_objects OBJECT ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}_objects PUBLIC ${arg_LIBRARIES})

  add_executable(${name})
  set_target_properties(${name} PROPERTIES ACERLAB_RUNTIME native)
  target_link_libraries(${name} PRIVATE ${name}_objects $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)

  if(BUILD_TESTING)
    add_executable(${name}-emulated)
    set_target_properties(${name}-emulated PROPERTIES ACERLAB_RUNTIME emulated)
    target_link_libraries(${name}-emulated PRIVATE ${name}_objects acerlab_emulator)
  endif()
endfunction()
