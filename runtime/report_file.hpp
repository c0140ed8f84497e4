#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace braid {

/// A file that a run writes beside its results. Every failure is a RunError that names it.
class ReportFile {
 public:
  explicit ReportFile(std::string path);
  /// Goes on with a file that exists, from where `place` leaves its descriptor. That returns false,
  /// with `errno` set, if it fails.
  ReportFile(std::string path, const std::function<bool(int)>& place);

  const std::string& path() const { return path_; }
  void write(std::string_view text);
  void flush();

 private:
  [[noreturn]] void fail();

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  int error_ = 0;  ///< Once bytes are lost, no later call succeeds.
};

}  // namespace braid
