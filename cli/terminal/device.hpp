#pragma once

#include <cstddef>
#include <string_view>

// What the terminal behind a descriptor is like.

namespace braid::cli {

bool is_terminal(int descriptor);
/// It is a terminal that understands escape sequences.
bool is_screen(int descriptor);
/// In columns; 0 if it is no terminal, or does not say.
std::size_t screen_width(int descriptor);
/// Whether another job has the terminal.
bool is_in_background(int descriptor);
/// Whether a later command of this pipeline writes to the terminal, as `less` or `head` would.
bool shares_terminal_with_pipeline(int descriptor);

/// False if it could not write everything.
bool write_all(int descriptor, std::string_view text);

}  // namespace braid::cli
