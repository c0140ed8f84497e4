#pragma once

// Highway compiles a file once for each instruction set, and picks one at run time. This leaves
// AVX2, SSE4, NEON and plain code. It must be included before Highway's headers.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
