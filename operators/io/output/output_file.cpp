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

#include "core/console.hpp"
#include "core/diagnostic.hpp"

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

/// Whether an open() has just failed only because the path is a named pipe that nobody reads.
bool lacks_reader(const std::string& path) {
  struct stat status {};
  return errno == ENXIO && ::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
}

}  // namespace

OutputFile::OutputFile(int descriptor, std::string name, OutputCodec codec)
    : descriptor_(descriptor), name_(std::move(name)), codec_(codec) {}

OutputFile::OutputFile(const OutputTarget& target, Context& context)
    : OutputFile(-1, target.path.empty() ? "standard output" : target.path, target.codec) {
  context_ = &context;
  wait_.emplace(context);
  if (target.tcp) {
    outlet_ = tcp_outlet(*target.tcp, *wait_,
                         [&context](const std::string& message) { context.warn(message); });
    return;
  }
  if (target.path.empty()) {
    descriptor_ = STDOUT_FILENO;
    owns_descriptor_ = false;
    console_ = context.console();
  } else {
    open_path(target);
  }
  outlet_ = pipe_outlet(descriptor_, name_, *wait_);
}

void OutputFile::open_path(const OutputTarget& target) {
  if (target.create_folder) {
    std::error_code reported_by_open;
    std::filesystem::create_directories(std::filesystem::path(target.path).parent_path(),
                                        reported_by_open);
  }
  const int flags =
      O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (target.append ? O_APPEND : O_TRUNC);
  Time warn_at = monotonic_time() + 3 * kSecond;
  while ((descriptor_ = ::open(target.path.c_str(), flags, 0666)) < 0) {
    if (!lacks_reader(target.path)) fail("write");
    context_->heed_stop();
    if (monotonic_time() > warn_at) {
      context_->warn(fmt::format("waiting for a program to read the pipe {}", name_));
      warn_at = kForever;
    }
    await_events(-1, 0, 5 * kMillisecond);
  }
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

template <typename Call>
void OutputFile::use_outlet(Call call) {
  if (!outlet_ || reader_left_) return;
  try {
    reader_left_ = !call(*outlet_);
  } catch (...) {
    // The run will flush once more, and must not wait or fail again.
    reader_left_ = true;
    if (wait_->has_given_up()) {
      context_->warn(
          fmt::format("the run was stopped while it waited for the reader of {}, so its "
                      "last rows are missing",
                      name_));
    }
    throw;
  }
}

void OutputFile::write_header(std::string_view text) {
  if (is_empty_ && !(outlet_ && outlet_->greet_with(text))) write_text(text);
}

void OutputFile::write_text(std::string_view text) {
  if (text.empty()) return;
  TextBuffer scratch;
  write_encoded(encoded(codec_, text, scratch));
}

void OutputFile::write_encoded(std::string_view bytes) {
  if (bytes.empty()) return;
  is_empty_ = false;
  if (console_ != nullptr && console_->print) return console_->print(bytes);
  if (outlet_) return use_outlet([&](Outlet& outlet) { return outlet.write(bytes); });
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EAGAIN && errno != EINTR) fail("write");
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
    if (!bytes.empty() && wait_) wait_->await(descriptor_, POLLOUT);
  }
}

void OutputFile::tend() {
  use_outlet([](Outlet& outlet) { return outlet.tend(); });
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
  use_outlet([](Outlet& outlet) {
    outlet.close();
    return true;
  });
  outlet_.reset();
  if (owns_descriptor_ && descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0)
    fail("write");
}

void OutputFile::fail(std::string_view action) const {
  const int error = errno;
  throw RunError(
      render_diagnostic("error", {},
                        fmt::format("cannot {} {}: {}{}", action, name_,
                                    std::generic_category().message(error), remedy_for(error))));
}

}  // namespace braid
