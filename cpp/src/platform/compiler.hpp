// What the code outside this folder asks of the compiler beyond standard C++.
#pragma once

#define SOFTSPAN_RESTRICT __restrict

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "model files are little-endian");
