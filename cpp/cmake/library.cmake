# The shared library and its CMake package. Its headers expose none of its dependencies.

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(LAPACK REQUIRED)
target_link_libraries(softspan_internal INTERFACE Eigen3::Eigen nlohmann_json::nlohmann_json)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

list(APPEND softspan_objects ${PROJECT_SOURCE_DIR}/cpp/src/linalg/system_lapack.cpp)
add_library(softspan SHARED ${softspan_objects})
add_library(softspan::softspan ALIAS softspan)
target_link_libraries(softspan PRIVATE $<BUILD_INTERFACE:softspan_internal> LAPACK::LAPACK)
target_compile_features(softspan PUBLIC cxx_std_17)
target_include_directories(softspan PUBLIC
  "$<BUILD_INTERFACE:${softspan_public}>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(softspan PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Otherwise the standard library's templates would be exported too, and a caller's copies, built
  # with other flags, could take their place.
  target_link_options(softspan PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cpp/src/platform/exports.map)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/softspan)
install(TARGETS softspan EXPORT softspan)
foreach(folder IN LISTS softspan_public)
  install(DIRECTORY ${folder}/softspan TYPE INCLUDE)
endforeach()
install(EXPORT softspan NAMESPACE softspan:: FILE softspanConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(softspanConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/softspanConfigVersion.cmake DESTINATION ${package_dir})
