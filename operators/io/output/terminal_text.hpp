#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace braid {

/// Appends `text` so that it cannot steer a terminal: control characters and bytes that are not
/// UTF-8 become escapes such as `\n` and `\x1b`. Returns the screen columns that it takes.
std::size_t append_printable(std::string_view text, std::string& out);

}  // namespace braid
