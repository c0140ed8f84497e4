#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "operators/io/descriptor.hpp"

struct inotify_event;

namespace braid {

/// Wakes its reader when a file changes or another takes its name, and keeps track of files that
/// have the name only briefly. Without inotify it does nothing.
class FileWatch {
 public:
  explicit FileWatch(const std::string& path);

  /// Readable until take_missed() is called.
  int descriptor() const { return events_.get(); }

  /// Watches the file that has the name now, and the one before it.
  void renew();
  /// The reader has the file that has the name now, so that one cannot be missed.
  void note_opened() { arrivals_.clear(); }

  /// Where the files are now that took the name and lost it again before they were opened, the
  /// oldest first. The path is empty for one that has left the folder.
  std::vector<std::string> take_missed();

 private:
  struct Arrival {
    std::string name;
    std::uint32_t move = 0;  ///< The cookie of a rename that it is in the middle of.
  };

  void apply(const inotify_event& event);

  std::string name_;
  std::string folder_;  ///< Empty, or with its last slash.
  Descriptor events_;
  int file_watches_[2] = {-1, -1};  ///< The newer first.
  std::vector<Arrival> arrivals_;
};

}  // namespace braid
