#include "cli/shell/text.hpp"

#include <algorithm>
#include <cctype>
#include <cwchar>

namespace braid::cli {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::size_t kGap = 2;

struct Glyph {
  std::string_view text;
  std::size_t width = 1;
};

Glyph take_glyph(std::string_view& text) {
  const std::string_view bytes(text.begin(),
                               std::find_if(text.begin() + 1, text.end(), starts_character));
  text.remove_prefix(bytes.size());
  std::mbstate_t state{};
  wchar_t code = 0;
  const bool is_valid = std::mbrtowc(&code, bytes.data(), bytes.size(), &state) == bytes.size();
  const int width = is_valid ? ::wcwidth(code) : -1;
  return width < 0 ? Glyph{"?"} : Glyph{bytes, static_cast<std::size_t>(width)};
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_glyph(text).width;
  return width;
}

}  // namespace

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

bool starts_like(std::string_view text, std::string_view start) {
  return in_lower_case(text.substr(0, start.size())) == in_lower_case(start);
}

bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::count(words_of(in_lower_case(words)), in_lower_case(word)) > 0;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  while (!(text = without_blanks(text)).empty()) {
    words.emplace_back(text.substr(0, text.find_first_of(kBlanks)));
    text.remove_prefix(words.back().size());
  }
  return words;
}

std::string_view without_blanks(std::string_view text) {
  text.remove_suffix(text.size() - (text.find_last_not_of(kBlanks) + 1));
  return text.empty() ? text : text.substr(text.find_first_not_of(kBlanks));
}

bool is_name_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || (byte & 0x80) != 0;
}

bool starts_character(char byte) {
  return (byte & 0xC0) != 0x80;
}

std::string fitted(std::string_view text, std::size_t width) {
  const bool is_cut = width > 0 && width_of(text) > width;
  std::string shown;
  for (std::size_t used = 0; !text.empty();) {
    const Glyph glyph = take_glyph(text);
    used += glyph.width;
    if (is_cut && used >= width) return shown + "…";
    shown += glyph.text;
  }
  return shown;
}

std::string wrapped(std::string_view text, std::size_t width) {
  std::string lines;
  while (!text.empty()) {
    std::string line(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::size_t indent = std::min(line.find_first_not_of(' '), line.size()) + kGap;
    while (width > 0 && line.size() > width) {
      const std::size_t blank = line.rfind(' ', width);
      if (blank == std::string::npos || blank <= indent) break;
      lines.append(line, 0, blank).append("\n");
      line.replace(0, blank + 1, indent, ' ');
    }
    lines.append(line).append("\n");
  }
  return lines;
}

std::string aligned(const std::vector<std::vector<std::string>>& rows, std::size_t width) {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], width_of(row[c]));
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      line.append(row[c]).append(widths[c] - width_of(row[c]) + kGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += fitted(line, width) + "\n";
  }
  return text;
}

std::string in_columns(std::span<const std::string> names, std::size_t width) {
  std::size_t widest = 0;
  for (const std::string& name : names) widest = std::max(widest, width_of(name));
  const std::size_t columns = std::max<std::size_t>(width / (widest + kGap), 1);
  std::vector<std::vector<std::string>> rows((names.size() + columns - 1) / columns);
  for (std::size_t i = 0; i < names.size(); ++i) rows[i % rows.size()].push_back(names[i]);
  return aligned(rows, width);
}

}  // namespace braid::cli
