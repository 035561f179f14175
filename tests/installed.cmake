# Installs the build, moves the result, and builds and runs examples/ against that.
set(folder ${BUILD}/installed)
file(REMOVE_RECURSE ${folder})

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${folder} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(COPY ${SOURCE}/examples DESTINATION ${folder})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${folder}/first)
file(RENAME ${folder}/first ${folder}/prefix)
run(${CMAKE_COMMAND} -S examples -B build -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${folder}/prefix -DCUDAToolkit_ROOT=${CUDA})
run(${CMAKE_COMMAND} --build build --parallel 1)
run(${folder}/build/fit_curve)
run(${folder}/build/catch_ball)
run(${folder}/build/train_resume_evaluate)
run(${folder}/prefix/bin/acerlab eval handcrafted --dialogues 10)
