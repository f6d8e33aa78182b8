add_executable(softspan_minimal minimal.cpp)
target_link_libraries(softspan_minimal PRIVATE softspan::softspan)

if(NOT SOFTSPAN_ONNX)
  message(STATUS "The video example is left out, since it needs SOFTSPAN_ONNX")
  return()
endif()

# By its parts, since Debian ships OpenCV's CMake package only with all of its modules.
find_path(OPENCV_HEADERS opencv2/videoio.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)
find_library(OPENCV_VIDEOIO opencv_videoio REQUIRED)
add_executable(softspan_video video.cpp)
target_include_directories(softspan_video SYSTEM PRIVATE ${OPENCV_HEADERS})
target_link_libraries(softspan_video PRIVATE
  softspan::onnx Threads::Threads ${OPENCV_CORE} ${OPENCV_IMGPROC} ${OPENCV_VIDEOIO})
