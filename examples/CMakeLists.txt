# Programs that use an installed acerlab:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.22)
project(acerlab_examples LANGUAGES CXX)

find_package(acerlab 0.1 REQUIRED)

add_executable(fit_curve fit_curve.cpp)
target_link_libraries(fit_curve PRIVATE acerlab::engine)

add_executable(catch_ball catch_ball.cpp)
target_link_libraries(catch_ball PRIVATE acerlab::rl)

add_executable(train_resume_evaluate train_resume_evaluate.cpp)
target_link_libraries(train_resume_evaluate PRIVATE acerlab::lab)

add_executable(train_world train_world.cpp)
target_link_libraries(train_world PRIVATE acerlab::lab)
