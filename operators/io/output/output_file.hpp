#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "operators/io/output/compression.hpp"

namespace braid {

struct Console;

/// Where a sink's bytes go.
struct OutputTarget {
  std::string path;  ///< Empty for standard output.
  OutputCodec codec = OutputCodec::None;
  bool append = false;
  bool create_folder = false;
};

/// An open file, written without a buffer. A failure is a RunError that names the file, except
/// that a reader who has gone away, as `head` does, only makes later writes vanish.
class OutputFile {
 public:
  explicit OutputFile(const OutputTarget& target);
  /// A temporary file that has no name, and so disappears however the run ends.
  static std::unique_ptr<OutputFile> spool(OutputCodec codec);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  OutputCodec codec() const { return codec_; }
  /// Whether the file holds nothing, from this run or an earlier one.
  bool is_empty() const { return is_empty_; }
  /// Null unless this is standard output.
  Console* console() const { return console_; }
  bool reader_left() const { return reader_left_; }

  void write_text(std::string_view text);
  /// Writes bytes that are already encoded with codec().
  void write_encoded(std::string_view bytes);
  void copy_from(const OutputFile& spool);
  /// Reports the errors that some file systems keep for the end.
  void close();

 private:
  OutputFile(int descriptor, std::string name, OutputCodec codec);

  void continue_last_run();
  [[noreturn]] void fail(std::string_view action) const;

  int descriptor_ = -1;
  Console* console_ = nullptr;
  std::string name_;
  OutputCodec codec_;
  bool owns_descriptor_ = true;
  bool is_empty_ = true;
  bool reader_left_ = false;
};

}  // namespace braid
