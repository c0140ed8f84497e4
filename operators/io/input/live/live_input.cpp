#include "operators/io/input/live/live_input.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <optional>

#include "operators/io/input/live/feeds.hpp"

namespace braid {
namespace {

/// What is kept of one input while another is waited for. Beyond it, its writer has to wait too.
constexpr std::uint64_t kMostBufferedBytes = std::uint64_t{256} << 20;

thread_local LiveInputGroup* current_group = nullptr;

using PipeIdentity = std::optional<std::pair<dev_t, ino_t>>;

PipeIdentity identify_pipe(const std::string& path) {
  struct stat status {};
  if (::stat(path == "-" ? "/dev/stdin" : path.c_str(), &status) != 0) return std::nullopt;
  return S_ISFIFO(status.st_mode) ? PipeIdentity({status.st_dev, status.st_ino}) : std::nullopt;
}

std::shared_ptr<LiveInput> input_from(std::unique_ptr<Feed> feed) {
  return std::make_shared<LiveInput>(LiveInput{std::move(feed)});
}

}  // namespace

struct LiveInputGroup::Member {
  std::shared_ptr<LiveInput> input;
  PipeIdentity pipe;
  bool is_bound = false;
  std::uint64_t buffered = 0;
};

void LiveInput::poll(const Warn& warn) {
  for (SegmentPtr& segment : feed->poll(warn)) segments.push_back(std::move(segment));
}

std::shared_ptr<LiveInput> open_live_input(const SourceOptions& options, const Warn& warn) {
  // No writer ever waits for the reader of a file.
  if (options.follows) return input_from(followed_file(options.path));
  LiveInputGroup* group = current_group;
  if (auto* early = group != nullptr ? group->find_pipe(options.path) : nullptr) {
    if (!std::exchange(early->is_bound, true)) return early->input;
  }
  auto input = input_from(options.tcp ? tcp_feed(*options.tcp, warn) : pipe_feed(options.path));
  if (group != nullptr) group->members_.push_back({input, identify_pipe(options.path), true});
  return input;
}

LiveInputGroup::LiveInputGroup() : outer_(std::exchange(current_group, this)) {}

LiveInputGroup::~LiveInputGroup() {
  current_group = outer_;
}

LiveInputGroup::Member* LiveInputGroup::find_pipe(const std::string& path) {
  const PipeIdentity pipe = identify_pipe(path);
  const auto found = std::ranges::find(members_, pipe, &Member::pipe);
  return pipe && found != members_.end() ? &*found : nullptr;
}

void LiveInputGroup::open_expected() {
  for (const std::string& path : std::exchange(expected_, {})) {
    const PipeIdentity pipe = identify_pipe(path);
    if (pipe && find_pipe(path) == nullptr) members_.push_back({input_from(pipe_feed(path)), pipe});
  }
}

bool LiveInputGroup::relieve_writers(const LiveInput& waiting, const Warn& warn) {
  if (current_group == nullptr) return false;
  current_group->open_expected();
  bool has_taken = false;
  for (Member& member : current_group->members_) {
    if (member.input.get() == &waiting || member.buffered >= kMostBufferedBytes) continue;
    member.input->poll(warn);
    std::uint64_t total = 0;
    for (const SegmentPtr& segment : member.input->segments) {
      total += segment->reach(kMostBufferedBytes - total);
    }
    has_taken |= std::exchange(member.buffered, total) < total;
  }
  return has_taken;
}

}  // namespace braid
