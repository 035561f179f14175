# Host code is compiled once. CUDA code is compiled by nvcc and twice for the emulator, and each program links the
# objects that its ACERLAB_RUNTIME property names: `native`, `emulated`, or `checked`, which looks for races and fuses
# multiply-adds.

# Most of a file's compile time, and of clang-tidy's, goes on other projects' headers. So the presets compile a
# folder's files in batches. Lint takes them all in one, so names in the folder's anonymous namespaces must differ.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "Files compiled as one, with CMAKE_UNITY_BUILD; 0 for all")

# For the layers that only arrange work, and spend their time in those below. It halves their compile time.
set(ACERLAB_LIGHT_OPTIMISATION $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${ACERLAB_SANITIZE}>>>:-O1>)

# Hands the objects of a library to the programs that link `target` and run on `runtime`.
function(acerlab_runtime_objects target runtime objects)
  set(chosen "$<STREQUAL:$<TARGET_PROPERTY:ACERLAB_RUNTIME>,${runtime}>")
  target_link_libraries(${target} INTERFACE "$<BUILD_INTERFACE:$<${chosen}:$<TARGET_OBJECTS:${objects}>>>")
endfunction()

# The same for the native runtime, which is the one that is installed.
function(acerlab_native_objects target objects)
  set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  acerlab_runtime_objects(${target} native ${objects})
  string(REPLACE acerlab_ acerlab:: installed ${objects})
  target_link_libraries(${target} INTERFACE "$<INSTALL_INTERFACE:$<TARGET_OBJECTS:${installed}>>")
endfunction()

# acerlab_cuda_sources(target [EXACT] files...)
# EXACT forbids fused multiply-adds, so that both devices round alike.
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
# A library of every .cpp and .cu file in and below the current folder.
function(acerlab_layer target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXACT" "EXCLUDE" "LIBRARIES")
  file(GLOB_RECURSE host_files CONFIGURE_DEPENDS *.cpp)
  file(GLOB_RECURSE cuda_files CONFIGURE_DEPENDS *.cu)
  if(arg_EXCLUDE)
    list(FILTER host_files EXCLUDE REGEX ${arg_EXCLUDE})
  endif()
  if(host_files)
    add_library(${target} STATIC ${host_files})
    target_link_libraries(${target} PUBLIC ${arg_LIBRARIES})
    # The same objects go into the programs and the Python module, and inline as a program's would.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
    if(arg_EXACT)
      target_compile_options(${target} PRIVATE -ffp-contract=off)
    endif()
  else()
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${arg_LIBRARIES})
  endif()
  if(arg_EXACT)
    list(PREPEND cuda_files EXACT)
  endif()
  acerlab_cuda_sources(${target} ${cuda_files})
endfunction()

# Makes `name-checked` from the library `name_objects`.
function(acerlab_checked_program name)
  add_executable(${name}-checked)
  set_target_properties(${name}-checked PROPERTIES ACERLAB_RUNTIME checked)
  target_link_libraries(${name}-checked PRIVATE ${name}_objects acerlab_emulator_hooks)
endfunction()

# acerlab_program(name sources... LIBRARIES libraries...)
# Makes `name`, and `name-emulated`, whose GPU is the emulator. They share the library `name_objects`.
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
