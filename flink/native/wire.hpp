#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

// How values cross JNI: numbers in the machine's byte order, and text after its 32-bit length.
// Wire.java is the other end. None of this is ever stored.

namespace braid::flink {

class WireWriter {
 public:
  template <typename T>
  void put(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put_flag(bool flag) { put(static_cast<std::uint8_t>(flag)); }
  void put_count(std::size_t count) { put(static_cast<std::int32_t>(count)); }
  void put_text(std::string_view text) {
    put_count(text.size());
    bytes_.append(text);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  bool is_empty() const { return rest_.empty(); }

  template <typename T>
  T get() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  bool get_flag() { return get<std::uint8_t>() != 0; }
  std::string_view get_text() { return take(get<std::uint32_t>()); }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw std::length_error("what Java sent is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace braid::flink
