#include "runtime/report_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "core/diagnostic.hpp"

namespace braid {

ReportFile::ReportFile(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "we"), &std::fclose) {
  if (!file_) fail();
}

ReportFile::ReportFile(std::string path, const std::function<bool(int)>& place)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "ae"), &std::fclose) {
  if (!file_ || !place(::fileno(file_.get()))) fail();
}

void ReportFile::write(std::string_view text) {
  if (error_ != 0 || std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) fail();
}

void ReportFile::flush() {
  if (error_ != 0 || std::fflush(file_.get()) != 0) fail();
}

void ReportFile::fail() {
  if (error_ == 0) error_ = errno;
  throw RunError(fmt::format(
      "{}: error: cannot write: {}\n  hint: choose a path in a folder that exists and has room",
      path_, std::strerror(error_)));
}

}  // namespace braid
