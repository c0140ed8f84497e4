#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

#include "core/saved_state.hpp"
#include "operators/io/fingerprint.hpp"
#include "operators/io/input/live/feeds.hpp"
#include "operators/io/input/live/file_watch.hpp"
#include "operators/io/input/live/rotated_files.hpp"

namespace braid {
namespace {

/// inotify is silent on network file systems and about a folder that does not exist yet, so the
/// file is also looked at this often.
constexpr Time kPollInterval = 100 * kMillisecond;
/// How long a rotated file is watched for a writer that has not moved on.
constexpr Time kAfterlife = 10 * kSecond;

using SharedFile = std::shared_ptr<const Descriptor>;

std::uint64_t size_of(const Descriptor& file) {
  struct stat status {};
  return ::fstat(file.get(), &status) == 0 ? status.st_size : 0;
}

/// What one file holds until it is truncated, or another takes its name.
class FileSegment final : public Segment {
 public:
  FileSegment(const std::string& path, SharedFile file) : Segment(path), file_(std::move(file)) {}

  const SharedFile& file() const { return file_; }
  bool was_truncated() const { return was_truncated_; }
  bool has_grown() const { return size_of(*file_) > offset_; }
  /// The segment is over once all that the file holds has been read.
  void supersede() { is_superseded_ = true; }

  /// Before any byte is read: starts `skip` bytes after `begin`.
  void start_at(std::uint64_t begin, std::uint64_t skip) {
    const std::size_t size = std::min<std::uint64_t>(skip, kTailBytes);
    const auto bytes_at = [&](std::uint64_t offset) {
      // What a truncation has just taken stays zero, and so shows at the next read.
      std::string text(size, '\0');
      if (::pread(file_->get(), text.data(), size, static_cast<off_t>(offset)) < 0)
        throw input_error(name(), system_message());
      return text;
    };
    begin_ = begin;
    offset_ = begin + skip;
    head_ = bytes_at(begin_);
    tail_ = bytes_at(offset_ - size);
  }

  /// A segment that is over has all its bytes in memory, and its file may be gone.
  std::optional<std::string> bookmark() override {
    reach(kTailBytes);
    if (is_over()) return std::nullopt;
    struct stat status {};
    ::fstat(file_->get(), &status);
    return Bookmark{{begin_, head_.size(), lasting_hash(head_)},
                    {offset_ - tail_.size(), tail_.size(), lasting_hash(tail_)},
                    status.st_ino,
                    modification_time(*file_)}
        .as_bytes();
  }

  /// Writers of logs seldom sync. If this fails and the bytes are lost, the resumed run says so.
  Sync sync() const override {
    return [file = file_] { ::fdatasync(file->get()); };
  }

 private:
  /// The last bytes are read again with the new ones. That shows a truncation even if the file has
  /// since grown past its old size.
  Piece receive(std::span<char> into) override {
    if (tail_.empty()) skip_hole();
    char again[kTailBytes];
    const iovec parts[] = {{again, tail_.size()}, {into.data(), into.size()}};
    const ssize_t got = ::preadv(file_->get(), parts, 2, offset_ - tail_.size());
    if (got < 0) return {0, false, errno == EINTR ? "" : system_message()};
    if (got < std::ssize(tail_) || tail_ != std::string_view(again, tail_.size())) {
      was_truncated_ = true;
      return cut("the file was truncated");
    }
    const std::string_view fresh(into.data(), got - tail_.size());
    if (fresh.empty() && is_superseded_) return cut("the file was rotated");
    offset_ += fresh.size();
    head_ += fresh.substr(0, kTailBytes - head_.size());
    tail_ += fresh.substr(fresh.size() - std::min(fresh.size(), kTailBytes));
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailBytes));
    return {fresh.size()};
  }

  /// After a truncation, a writer that does not append goes on at its old place, behind zeros.
  void skip_hole() {
    // Wide encodings may start with fewer.
    constexpr std::size_t kFewestZeros = 4;
    offset_ = std::max<off_t>(::lseek(file_->get(), 0, SEEK_DATA), 0);
    char block[4096];
    for (std::size_t zeros = sizeof block; zeros == sizeof block; offset_ += zeros) {
      const ssize_t got = std::max<ssize_t>(::pread(file_->get(), block, sizeof block, offset_), 0);
      zeros = std::find_if(block, block + got, [](char c) { return c != 0; }) - block;
    }
    if (offset_ < kFewestZeros) offset_ = 0;
    begin_ = offset_;
  }

  static constexpr std::size_t kTailBytes = 1024;

  SharedFile file_;
  std::uint64_t begin_ = 0;  ///< After the zeros, if there are any.
  std::uint64_t offset_ = 0;
  std::string head_;  ///< The bytes from begin_ on.
  std::string tail_;  ///< The bytes just before offset_.
  bool is_superseded_ = false;
  bool was_truncated_ = false;
};

class FollowedFile final : public Feed {
 public:
  explicit FollowedFile(const std::string& path) : path_(path), watch_(path) {
    // Whatever is wrong with it, other than that it is not there yet, is an error now.
    if (::access(path.c_str(), F_OK) != 0 && errno == ENOENT) return;
    begin(open_for_reading(path));
  }

  std::vector<SegmentPtr> poll(const Warn& warn) override {
    watch_rotated(warn);
    for (const std::string& successor : std::exchange(successors_, {})) turn_to(successor, warn);
    for (const std::string& missed : watch_.take_missed()) {
      if (missed.empty()) {
        warn(fmt::format("a new {} was gone again before braid could read it", path_));
      } else {
        turn_to(missed, warn);
      }
    }
    if (turn_to(path_, warn)) watch_.note_opened();
    if (current_ && current_->was_truncated()) {
      warn(path_ + " was truncated, and is read again from its start");
      begin_segment(current_->file());
    }
    return std::exchange(begun_, {});
  }

  bool has_ended() const override { return false; }
  Wait wait() const override { return {watch_.descriptor(), kPollInterval}; }

  std::string bookmark() const override {
    StateWriter out;
    out(last_rotation(path_));
    return out.bytes();
  }

  bool rewind(const std::string& bookmark) override {
    last_rotation_ = StateReader(bookmark).take<Time>();
    successors_ = rotated_after(path_, last_rotation_);
    begun_.clear();
    current_ = rotated_ = nullptr;
    return true;
  }

  Found find_again(const std::string& bookmark, std::uint64_t skip) override {
    const Bookmark mark = Bookmark::from(bookmark);
    Whereabouts now = find_followed_file(path_, mark, last_rotation_);
    successors_ = std::move(now.successors);
    if (now.path.empty()) return {};
    begin(open_for_reading(now.path));
    begun_.clear();
    if (!now.is_compressed_since) current_->start_at(mark.head.offset, skip);
    return {current_, now.is_compressed_since};
  }

 private:
  /// Makes the file at `path` the current one, and tells whether it is. An empty one does not count
  /// yet, as the writer may still be at the old one.
  bool turn_to(const std::string& path, const Warn& warn) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) {
      if (!current_) complain(fmt::format("{} does not exist yet; waiting for it", path), warn);
      return false;
    }
    if (is_current(status)) return true;
    if (current_ && status.st_size == 0) return false;
    Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!file.is_open() || ::fstat(file.get(), &status) != 0) {
      complain(fmt::format("cannot read {}: {}", path, system_message()), warn);
      return false;
    }
    if (!is_current(status)) begin(std::move(file));
    return true;
  }

  void begin(Descriptor file) {
    struct stat status {};
    ::fstat(file.get(), &status);
    identity_ = {status.st_dev, status.st_ino};
    if (current_) current_->supersede();
    rotated_ = current_;
    rotated_at_ = monotonic_time();
    complaint_.clear();
    watch_.renew();
    begin_segment(std::make_shared<Descriptor>(std::move(file)));
  }

  void begin_segment(SharedFile file) {
    current_ = std::make_shared<FileSegment>(path_, std::move(file));
    begun_.push_back(current_);
  }

  bool is_current(const struct stat& status) const {
    return current_ && identity_ == std::pair(status.st_dev, status.st_ino);
  }

  void complain(const std::string& message, const Warn& warn) {
    if (std::exchange(complaint_, message) != message) warn(message);
  }

  void watch_rotated(const Warn& warn) {
    if (!rotated_ || !rotated_->is_over()) return;
    const bool has_grown = !rotated_->was_truncated() && rotated_->has_grown();
    if (has_grown) {
      warn(
          fmt::format("the file that was {} is still written to after its rotation, and those "
                      "lines are not read",
                      path_));
    }
    if (has_grown || monotonic_time() - rotated_at_ > kAfterlife) rotated_.reset();
  }

  std::string path_;
  FileWatch watch_;
  std::vector<SegmentPtr> begun_;  ///< Since the last poll.
  /// The files that had the name while no run was watching, and that are yet to be read.
  std::vector<std::string> successors_;
  Time last_rotation_ = kNever;  ///< As of the checkpoint that the run goes on from.
  std::shared_ptr<FileSegment> current_;
  std::pair<dev_t, ino_t> identity_{};
  std::shared_ptr<FileSegment> rotated_;
  Time rotated_at_ = 0;
  std::string complaint_;
};

}  // namespace

std::unique_ptr<Feed> followed_file(const std::string& path) {
  return std::make_unique<FollowedFile>(path == "-" ? "/dev/stdin" : path);
}

}  // namespace braid
