# The extension module. Its headers come from the build requirements, and its LAPACK from SciPy.

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

function(softspan_use_headers distribution folder)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
      "import importlib.metadata as m; print(m.distribution('${distribution}').locate_file('${folder}'))"
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  target_include_directories(softspan_internal SYSTEM INTERFACE "${path}")
endfunction()
softspan_use_headers(cmeel-eigen cmeel.prefix/include/eigen3)
softspan_use_headers(nlohmann-json nlohmann_json/include)

file(GLOB bindings CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${bindings} ${softspan_objects})
target_link_libraries(_core PRIVATE softspan_internal)
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(_core PROPERTIES UNITY_BUILD ON)
endif()
install(TARGETS _core DESTINATION softspan)
