#pragma once

#include <memory>
#include <string>
#include <vector>

#include "operators/io/input/live/feed.hpp"
#include "operators/io/input/options.hpp"

namespace braid {

/// A live input from its opening on. It keeps what comes until a run takes it.
struct LiveInput {
  std::unique_ptr<Feed> feed;
  /// Those that have begun, and that no run has taken yet.
  std::vector<SegmentPtr> segments{};

  void poll(const Warn& warn);
};

/// Opens a source's pipe, followed file or socket, or throws RunError.
std::shared_ptr<LiveInput> open_live_input(const SourceOptions& options, const Warn& warn);

/// While it lives, the live inputs that this thread binds do not block one another.
///
/// Sources are bound one by one, and one without declared columns waits for its first records. A
/// program that writes to several pipes may meanwhile be stuck at another: at one that is not open
/// yet, or at one that is full. So a source that waits opens and empties the others.
class LiveInputGroup {
 public:
  LiveInputGroup();
  LiveInputGroup(const LiveInputGroup&) = delete;
  LiveInputGroup& operator=(const LiveInputGroup&) = delete;
  ~LiveInputGroup();

  /// A source is going to read this path. Unless that is a named pipe, this has no effect.
  void expect(std::string path) { expected_.push_back(std::move(path)); }

  /// Takes in what the inputs other than `waiting` have sent, and tells whether there was any.
  static bool relieve_writers(const LiveInput& waiting, const Warn& warn);

 private:
  friend std::shared_ptr<LiveInput> open_live_input(const SourceOptions& options, const Warn& warn);
  struct Member;

  Member* find_pipe(const std::string& path);
  void open_expected();

  LiveInputGroup* outer_;
  std::vector<std::string> expected_;
  std::vector<Member> members_;
};

}  // namespace braid
