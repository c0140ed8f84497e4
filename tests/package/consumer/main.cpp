#include <braid/engine.hpp>
#include <cstdio>

// Fails unless the library finds the geo plugin by itself.
int main() {
  try {
    const braid::Engine engine;
    std::puts(engine.describe_operators("NEAREST", braid::Notation::Text).c_str());
  } catch (const braid::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
