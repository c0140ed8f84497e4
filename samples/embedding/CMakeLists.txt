# cmake -S . -B out -DCMAKE_PREFIX_PATH=PREFIX && cmake --build out && out/embedding
cmake_minimum_required(VERSION 3.20)
project(embedding LANGUAGES CXX)

find_package(braid REQUIRED)

add_executable(embedding main.cpp)
target_compile_features(embedding PRIVATE cxx_std_20)
target_link_libraries(embedding PRIVATE braid::braid)
