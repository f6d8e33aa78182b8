# An outside project: it finds the installed package, or adds the source tree if given one.
cmake_minimum_required(VERSION 3.19)
project(consumer LANGUAGES CXX)

if(SOFTSPAN_SOURCE)
  add_subdirectory(${SOFTSPAN_SOURCE} softspan)
else()
  find_package(softspan 0.1 REQUIRED)
endif()
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE softspan::softspan)
