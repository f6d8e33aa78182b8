# An outside project: it finds the installed package, or adds the source tree if given one.
cmake_minimum_required(VERSION 3.19)
project(consumer LANGUAGES CXX)

if(SOFTSPAN_SOURCE)
  set(SOFTSPAN_ONNX ON CACHE BOOL "")
  add_subdirectory(${SOFTSPAN_SOURCE} softspan)
else()
  find_package(softspan 0.1 REQUIRED COMPONENTS onnx)
endif()
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE softspan::softspan)
add_executable(network_consumer network_consumer.cpp)
target_link_libraries(network_consumer PRIVATE softspan::onnx)
