#include "operators/io/output/terminal_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <iterator>

namespace braid {
namespace {

/// Makes this thread's C library read UTF-8 for a while, whatever the program's locale is.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(::uselocale(utf8())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { ::uselocale(previous_); }

 private:
  static locale_t utf8() {
    static const locale_t locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t previous_;
};

std::size_t append_escape(char byte, std::string& out) {
  const std::size_t before = out.size();
  const std::size_t named = std::string_view("\n\r\t").find(byte);
  if (named != std::string_view::npos) {
    out += {'\\', "nrt"[named]};
  } else {
    out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
  return out.size() - before;
}

}  // namespace

std::size_t append_printable(std::string_view text, std::string& out) {
  if (std::all_of(text.begin(), text.end(), [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    out += text;
    return text.size();
  }
  const Utf8Locale locale;
  std::size_t width = 0;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t character = 0;
    std::size_t bytes = std::mbrtowc(&character, text.data(), text.size(), &state);
    const int columns = bytes >= 1 && bytes <= text.size() ? ::wcwidth(character) : -1;
    if (columns >= 0) {
      out += text.substr(0, bytes);
      width += columns;
    } else {
      width += append_escape(text.front(), out);
      bytes = 1;
    }
    text.remove_prefix(bytes);
  }
  return width;
}

}  // namespace braid
