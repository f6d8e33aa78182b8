// Marks what the shared library exports.
#pragma once

#define SOFTSPAN_API __attribute__((visibility("default")))
