#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace braid {

/// The bytes of a file that nobody changes. It may be larger than memory.
class MappedFile {
 public:
  /// On failure it returns false, with `errno` set.
  bool open(const std::string& path);
  std::string_view bytes() const { return {start_.get(), size_}; }

 private:
  std::shared_ptr<char> start_;
  std::size_t size_ = 0;
};

}  // namespace braid
