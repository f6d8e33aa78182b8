// Recognition of objects, faces and speakers from sets of frames. See docs/cpp.md.
#pragma once

#include "softspan/geometry.hpp"
#include "softspan/model.hpp"
