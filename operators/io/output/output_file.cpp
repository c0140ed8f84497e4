#include "operators/io/output/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/diagnostic.hpp"
#include "operators/io/output/console.hpp"

namespace braid {
namespace {

std::string_view remedy_for(int error) {
  switch (error) {
    case ENOENT:
      return "; create its folder first";
    case EISDIR:
      return "; name a file inside it";
    case ENOSPC:
    case EDQUOT:
      return "; free some space, or write to another disk";
    case EACCES:
    case EROFS:
      return "; choose a place that you may write to";
    default:
      return "";
  }
}

}  // namespace

OutputFile::OutputFile(int descriptor, std::string name, OutputCodec codec)
    : descriptor_(descriptor), name_(std::move(name)), codec_(codec) {}

OutputFile::OutputFile(const OutputTarget& target)
    : OutputFile(-1, target.path.empty() ? "standard output" : target.path, target.codec) {
  if (target.path.empty()) {
    descriptor_ = STDOUT_FILENO;
    owns_descriptor_ = false;
    console_ = Console::current();
    return;
  }
  if (target.create_folder) {
    std::error_code reported_by_open;
    std::filesystem::create_directories(std::filesystem::path(target.path).parent_path(),
                                        reported_by_open);
  }
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (target.append ? O_APPEND : O_TRUNC);
  descriptor_ = ::open(target.path.c_str(), flags, 0666);
  if (descriptor_ < 0) fail("write");
  if (target.append) continue_last_run();
}

std::unique_ptr<OutputFile> OutputFile::spool(OutputCodec codec) {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = folder + "/braid-XXXXXX";
  std::unique_ptr<OutputFile> file(
      new OutputFile(-1, fmt::format("a temporary file in {} (see TMPDIR)", folder), codec));
  file->descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  if (file->descriptor_ < 0) file->fail("write");
  ::unlink(path.c_str());
  return file;
}

OutputFile::~OutputFile() {
  if (owns_descriptor_ && descriptor_ >= 0) ::close(descriptor_);
}

/// Ends an unfinished last line, which the first new row would otherwise run into.
void OutputFile::continue_last_run() {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("append to");
  is_empty_ = !S_ISREG(status.st_mode) || status.st_size == 0;
  if (is_empty_ || codec_ != OutputCodec::None) return;
  const OutputFile reader(::open(name_.c_str(), O_RDONLY | O_CLOEXEC), name_, codec_);
  char last = '\n';
  if (::pread(reader.descriptor_, &last, 1, status.st_size - 1) == 1 && last != '\n') {
    write_encoded("\n");
  }
}

void OutputFile::write_text(std::string_view text) {
  if (text.empty()) return;
  TextBuffer scratch;
  write_encoded(encoded(codec_, text, scratch));
}

void OutputFile::write_encoded(std::string_view bytes) {
  if (console_ != nullptr && console_->print && !bytes.empty()) {
    is_empty_ = false;
    return console_->print(bytes);
  }
  while (!bytes.empty() && !reader_left_) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
      is_empty_ = false;
    } else if (errno == EPIPE) {
      reader_left_ = true;
    } else if (errno == EAGAIN) {
      pollfd writable{descriptor_, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      fail("write");
    }
  }
}

void OutputFile::copy_from(const OutputFile& spool) {
  constexpr std::size_t kBlockBytes = 1 << 18;
  TextBuffer buffer;
  char* block = buffer.room_for(kBlockBytes);
  for (off_t offset = 0; !reader_left_;) {
    const ssize_t count = ::pread(spool.descriptor_, block, kBlockBytes, offset);
    if (count == 0) return;
    if (count < 0) spool.fail("read");
    write_encoded({block, static_cast<std::size_t>(count)});
    offset += count;
  }
}

void OutputFile::close() {
  if (is_empty_) {
    // A compressed file of no bytes is not valid, though one of no text is.
    TextBuffer scratch;
    write_encoded(encoded(codec_, "", scratch));
  }
  if (owns_descriptor_ && ::close(std::exchange(descriptor_, -1)) != 0) fail("write");
}

void OutputFile::fail(std::string_view action) const {
  const int error = errno;
  throw RunError(fmt::format("cannot {} {}: {}{}", action, name_,
                             std::generic_category().message(error), remedy_for(error)));
}

}  // namespace braid
