#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace braid::fuzz {

/// Aborts, which is how a fuzzer learns of a finding.
inline void require(bool holds, const char* property, std::string_view evidence = {}) {
  if (holds) return;
  std::fprintf(stderr, "this does not hold: %s\n", property);
  if (!evidence.empty()) std::fwrite(evidence.data(), 1, evidence.size(), stderr);
  std::abort();
}

}  // namespace braid::fuzz
