# Installs the build, moves the result, and builds and runs examples/ against that. Then it does the same
# with the examples of the latest release.
set(folder ${BUILD}/installed)
file(REMOVE_RECURSE ${folder})

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${folder} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(MAKE_DIRECTORY ${folder})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${folder}/first)
file(RENAME ${folder}/first ${folder}/prefix)
run(${folder}/prefix/bin/acerlab eval handcrafted --dialogues 10)
file(COPY ${SOURCE}/examples/worlds/catch.h DESTINATION ${folder})
run(${CMAKE_COMMAND} -E env XDG_CACHE_HOME=${folder}/cache prefix/bin/acerlab train --world catch.h --steps 1000)

foreach(examples examples tests/release/examples)
  set(build ${folder}/${examples}/build)
  file(COPY ${SOURCE}/${examples}/ DESTINATION ${folder}/${examples})
  run(${CMAKE_COMMAND} -S ${examples} -B ${build} -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${folder}/prefix
    -DCUDAToolkit_ROOT=${CUDA})
  run(${CMAKE_COMMAND} --build ${build} --parallel 1)
  file(GLOB sources ${SOURCE}/${examples}/*.cpp)
  foreach(source ${sources})
    cmake_path(GET source STEM program)
    run(${build}/${program})
  endforeach()
endforeach()
