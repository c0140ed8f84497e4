#include "tests/support/query_files.hpp"

#include <sstream>

#include "tests/support/files.hpp"

namespace braid::test {

Words words_of(const std::string& line) {
  std::istringstream stream(line);
  Words words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

std::string unescaped(const std::string& text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = text[at] == '\\' ? text[at + 1] : '\0';
    if (next == 'x') {
      bytes += static_cast<char>(std::stoi(text.substr(at + 2, 2), nullptr, 16));
      at += 3;
    } else if (const std::size_t which = std::string_view("rt\\\n").find(next);
               which != std::string::npos) {
      bytes += Words{"\r", "\t", "\\", ""}[which];
      ++at;
    } else {
      bytes += text[at];
    }
  }
  return bytes;
}

std::vector<Case> read_cases(const std::string& path) {
  std::vector<Case> cases(1);
  for (const std::string& line : lines_of(read_file(path))) {
    if (line.starts_with("=== ")) {
      cases.push_back({line.substr(4), cases.front().sections});
      cases.back().sections.push_back({{"comment"}});
    } else if (line.starts_with("--- ")) {
      cases.back().sections.push_back({words_of(line.substr(4))});
    } else if (!cases.back().sections.empty()) {
      cases.back().sections.back().body += line + "\n";
    }
  }
  cases.erase(cases.begin());
  for (Case& one : cases) {
    for (Section& section : one.sections) {
      while (section.body == "\n" || section.body.ends_with("\n\n")) section.body.pop_back();
    }
  }
  return cases;
}

}  // namespace braid::test
