add_subdirectory(emulator)
add_subdirectory(traffic)

find_package(GTest REQUIRED)
include(GoogleTest)
# Tests spend their time in the libraries, and compile faster unoptimised.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)
set_source_files_properties(engine/reference.cpp engine/random_graph.cpp kernels/problems.cpp kernels/reference.cpp
  kernels/turn_reference.cpp PROPERTIES COMPILE_OPTIONS -O2)
# The sanitizers would spend most of their time on these two, which are not what is tested.
set_property(SOURCE kernels/reference.cpp kernels/turn_reference.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
set_source_files_properties(kernels/cpu_test.cpp kernels/pick.cpp engine/random_graph.cpp engine/softplus/softplus.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_subdirectory(support)
add_library(acerlab_test_main STATIC main.cpp)
target_compile_definitions(acerlab_test_main PRIVATE ACERLAB_ROOT="${PROJECT_SOURCE_DIR}")
target_link_libraries(acerlab_test_main PUBLIC acerlab_test_support)
add_custom_target(test_programs)

# Makes FOLDER_tests and FOLDER_tests-emulated from the sources of tests/FOLDER.
function(acerlab_test_folder folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
  set(tests ${files})
  list(FILTER tests INCLUDE REGEX "_test\\.(cpp|cu)$")
  list(FILTER tests INCLUDE REGEX "${ACERLAB_TESTS}")
  if(NOT tests)
    return()
  endif()
  list(FILTER files EXCLUDE REGEX "_test\\.(cpp|cu)$")
  list(APPEND files ${tests})
  set(cuda_files ${files})
  list(FILTER files INCLUDE REGEX "\\.cpp$")
  list(FILTER cuda_files INCLUDE REGEX "\\.cu$")
  acerlab_program(${folder}_tests ${files} LIBRARIES acerlab_test_main ${ARGN})
  acerlab_cuda_sources(${folder}_tests_objects ${cuda_files})
  # Tests of the suite Program run the programs themselves, so once is enough.
  set(filter "*")
  set(filter-emulated "-Program.*")
  foreach(suffix "" "-emulated")
    add_dependencies(test_programs ${folder}_tests${suffix})
    gtest_discover_tests(${folder}_tests${suffix} TEST_PREFIX ${folder}${suffix}. TEST_FILTER ${filter${suffix}}
      DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  endforeach()
endfunction()

acerlab_test_folder(kernels acerlab_engine)
acerlab_test_folder(engine acerlab_engine)
acerlab_test_folder(rl acerlab_rl)
# The simulator's tests write acts as text, and read the example tables.
acerlab_test_folder(sim acerlab_assistant)
acerlab_test_folder(assistant acerlab_assistant)
if(TARGET assistant_tests)
  target_sources(assistant_tests_objects PRIVATE sim/support.cpp)
endif()
acerlab_test_folder(bench acerlab_bench)
acerlab_test_folder(lab acerlab_lab)
acerlab_test_folder(app acerlab_lab acerlab_bench)
if(TARGET app_tests)
  # The programs lie beside the tests that run them.
  add_dependencies(app_tests acerlab acerlab-emulated)
  add_dependencies(app_tests-emulated acerlab acerlab-emulated)
endif()

# Planted faults, which only the emulator can be trusted to survive.
if(tests/emulator/faults_test.cu MATCHES "${ACERLAB_TESTS}")
  set_source_files_properties(emulator/faults_test.cu PROPERTIES LANGUAGE CXX)
  add_executable(emulator_tests emulator/faults_test.cu)
  set_target_properties(emulator_tests PROPERTIES ACERLAB_RUNTIME emulated)
  target_compile_options(emulator_tests PRIVATE ${ACERLAB_EMULATED_OPTIONS})
  target_link_libraries(emulator_tests PRIVATE acerlab_test_main acerlab_emulator)
  add_dependencies(test_programs emulator_tests)
  gtest_discover_tests(emulator_tests TEST_PREFIX emulator. DISCOVERY_MODE PRE_TEST)
endif()

# The update's tests and the start-up check run once more in the `checked` programs, which the sanitizers cannot share.
function(acerlab_checked_tests folder filter)
  if(TARGET ${folder}_tests AND NOT ACERLAB_SANITIZE)
    acerlab_checked_program(${folder}_tests)
    add_dependencies(test_programs ${folder}_tests-checked)
    gtest_discover_tests(${folder}_tests-checked TEST_PREFIX ${folder}-checked. TEST_FILTER ${filter}
      DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  endif()
endfunction()
acerlab_checked_tests(kernels "*/emulated_random:-Intrinsics*")
acerlab_checked_tests(engine "SharedOps.*/emulated_random:Graphs.*/emulated_random")
acerlab_checked_tests(sim "PersistentKernel.Trains*/emulated_random:OnSimulator.*/emulated_random")
acerlab_checked_tests(bench "*Workload*/emulated_random")
acerlab_checked_tests(lab "SelfCheck.*/emulated_random")
if(TARGET app_tests AND TARGET acerlab-checked)
  add_dependencies(app_tests acerlab-checked)
endif()

if(tests/emulator/races_test.cu MATCHES "${ACERLAB_TESTS}" AND NOT ACERLAB_SANITIZE)
  set_source_files_properties(emulator/races_test.cu PROPERTIES LANGUAGE CXX)
  add_library(race_tests_objects OBJECT emulator/races_test.cu)
  target_compile_options(race_tests_objects PRIVATE ${ACERLAB_EMULATED_OPTIONS} ${ACERLAB_CHECKED_OPTIONS}
    ${ACERLAB_FUSING_OPTIONS})
  target_link_libraries(race_tests_objects PUBLIC acerlab_test_main acerlab_emulator)
  acerlab_checked_program(race_tests)
  add_dependencies(test_programs race_tests-checked)
  gtest_discover_tests(race_tests-checked TEST_PREFIX emulator. DISCOVERY_MODE PRE_TEST)
endif()

if(tests/installed.cmake MATCHES "${ACERLAB_TESTS}")
  add_test(NAME installed.the_examples_build_and_learn
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
      -DGENERATOR=${CMAKE_GENERATOR} -DCUDA=${CUDAToolkit_BIN_DIR}/.. -P ${CMAKE_CURRENT_SOURCE_DIR}/installed.cmake)
  set_tests_properties(installed.the_examples_build_and_learn PROPERTIES COST 1)  # it is long, so start it first
  add_test(NAME installed.a_missing_library_is_named_by_its_package
    COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B lacking -G ${CMAKE_GENERATOR} -DACERLAB_CUDA=OFF
      -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON)
  set_tests_properties(installed.a_missing_library_is_named_by_its_package PROPERTIES
    PASS_REGULAR_EXPRESSION "apt-get install libfmt-dev libhwy-dev\n")
endif()
