#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace braid::test {

/// A path inside the checkout, or inside the build folder.
std::string source_path(std::string_view relative);
std::string binary_path(std::string_view relative);

std::string read_file(const std::string& path);
/// The files below `folder` whose names end in `suffix`, sorted.
std::vector<std::string> files_below(const std::string& folder, std::string_view suffix);

std::vector<std::string> lines_of(std::string_view text);
std::vector<std::string> sorted_lines(std::string_view text);

/// An empty folder that is removed with everything in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  std::string path(std::string_view name) const { return path_ + "/" + std::string(name); }
  void write(std::string_view name, std::string_view content) const;
  std::string read(std::string_view name) const { return read_file(path(name)); }
  /// Copies in the files of another folder.
  void copy_from(const std::string& folder) const;

 private:
  std::string path_;
};

}  // namespace braid::test
