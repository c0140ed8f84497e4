#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "operators/io/descriptor.hpp"

// Finds out what became of a followed file while no run was watching.

namespace braid {

/// Tells a followed file by what was read of it, whatever it is called now.
struct Bookmark {
  /// A few bytes of the file.
  struct Excerpt {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t hash = 0;
  };

  Excerpt head;  ///< It starts after the zeros that a truncation may leave.
  Excerpt tail;  ///< The last that was read.
  /// Only a hint, for files that start alike: a copy has another.
  std::uint64_t inode = 0;
  Time modified = 0;

  std::string as_bytes() const;
  static Bookmark from(std::string_view bytes);
};

struct Whereabouts {
  std::string path;  ///< Empty if the file is gone.
  bool is_compressed_since = false;
  /// The files that had the name after it and have lost it too, the oldest first.
  std::vector<std::string> successors;
};

/// When the newest of the files that once were at `path` was modified; kNever if there is none.
Time last_rotation(const std::string& path);
/// Those that were modified after `time`, the oldest first.
std::vector<std::string> rotated_after(const std::string& path, Time time);

/// Looks at `path`, and at the files beside it. `last_rotation` is from the bookmark's time.
Whereabouts find_followed_file(const std::string& path, const Bookmark& bookmark,
                               Time last_rotation);

}  // namespace braid
