#pragma once

#include <string>
#include <vector>

// Reads the cases in tests/queries. Their format is in tests/README.md.

namespace braid::test {

using Words = std::vector<std::string>;

struct Section {
  Words heading;
  std::string body{};

  bool is(const Words& words) const { return heading == words; }
  bool is_a(const std::string& word) const { return heading[0] == word; }
};

struct Case {
  std::string title;
  std::vector<Section> sections;
};

Words words_of(const std::string& line);
std::string unescaped(const std::string& text);
/// Each case starts with the sections that stand before the first one.
std::vector<Case> read_cases(const std::string& path);

}  // namespace braid::test
