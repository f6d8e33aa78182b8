# The core's objects, which both the C++ library and the Python extension link.

find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/compiler.cmake)

set(softspan_public ${PROJECT_SOURCE_DIR}/cpp/include ${PROJECT_SOURCE_DIR}/cpp/src/platform/public)

# Everything that sees the private headers is compiled alike.
add_library(softspan_internal INTERFACE)
target_include_directories(softspan_internal INTERFACE
  ${softspan_public} ${PROJECT_SOURCE_DIR}/cpp/src)
target_compile_definitions(softspan_internal INTERFACE EIGEN_DONT_PARALLELIZE SOFTSPAN_BUILDING)
target_link_libraries(softspan_internal INTERFACE softspan_language softspan_arithmetic Threads::Threads)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cpp/src/*.cpp)
list(FILTER sources EXCLUDE REGEX "(simd/kernels|simd/integers|linalg/system_lapack)\\.cpp$")
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "/platform/posix/[^/]+$")
  target_link_libraries(softspan_internal INTERFACE advapi32)
else()
  list(FILTER sources EXCLUDE REGEX "/platform/windows/[^/]+$")
endif()
add_library(softspan_core OBJECT ${sources})
target_link_libraries(softspan_core PRIVATE softspan_internal)
if(NOT DEFINED CMAKE_UNITY_BUILD)
  # Most of the compile time goes on Eigen's and JSON's templates, which a folder's files share.
  set_target_properties(softspan_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(folder ${folder} NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endif()
set(softspan_objects $<TARGET_OBJECTS:softspan_core>)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # A parent project with no build type would otherwise get an unoptimised library.
  target_compile_options(softspan_internal INTERFACE ${softspan_optimise})
endif()

# softspan_add_simd(SOURCE NAME [flags]): that file of platform/simd, for one instruction set.
macro(softspan_add_simd source name)
  set(unit softspan_${name}_${source})
  add_library(${unit} OBJECT ${PROJECT_SOURCE_DIR}/cpp/src/platform/simd/${source}.cpp)
  target_link_libraries(${unit} PRIVATE softspan_internal)
  target_compile_definitions(${unit} PRIVATE SOFTSPAN_ISA=${name} SOFTSPAN_ISA_NAME="${name}"
    SOFTSPAN_INTEGERS=${name}_integers $<$<NOT:$<STREQUAL:${name},portable>>:SOFTSPAN_NATIVE_LANES>)
  target_compile_options(${unit} PRIVATE ${ARGN})
  list(APPEND softspan_objects $<TARGET_OBJECTS:${unit}>)
endmacro()

softspan_add_simd(kernels portable)
softspan_add_simd(integers portable)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" SOFTSPAN_X86_64)
check_cxx_symbol_exists(__aarch64__ "" SOFTSPAN_ARM_64)
if(SOFTSPAN_X86_64 AND NOT MSVC)
  set(avx512 -mfma -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)
  set(vnni ${avx512} -mavx512vnni)
  if(DEFINED SOFTSPAN_AVX512_FLAGS)  # .ci/avx512 imitates both
    separate_arguments(avx512 UNIX_COMMAND "${SOFTSPAN_AVX512_FLAGS}")
    set(vnni ${avx512})
  endif()
  target_compile_definitions(softspan_core PRIVATE SOFTSPAN_X86_KERNELS)
  softspan_add_simd(kernels avx2 -mavx2 -mfma)
  softspan_add_simd(integers avx2 -mavx2 -mfma -mno-avx512f)
  softspan_add_simd(kernels avx512 ${avx512})
  softspan_add_simd(integers vnni ${vnni})
elseif(SOFTSPAN_ARM_64 AND NOT MSVC)
  target_compile_definitions(softspan_core PRIVATE SOFTSPAN_ARM_KERNELS)
  # GCC's early scheduling hoists a tile's loads until its sums no longer fit the registers.
  set(neon $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  softspan_add_simd(kernels neon ${neon})
  softspan_add_simd(integers neon ${neon})
  softspan_add_simd(integers dotprod ${neon} -march=armv8.2-a+dotprod)
endif()
