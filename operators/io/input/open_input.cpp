#include "operators/io/input/open_input.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/names.hpp"
#include "operators/io/input/bytes/decoders.hpp"
#include "operators/io/input/csv_detection.hpp"
#include "operators/io/input/records/json.hpp"

namespace braid {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kSampleBytes = std::size_t{64} << 10;
constexpr std::size_t kNowhere = std::string_view::npos;

/// Some bytes of an input, read without consuming them.
struct Peek {
  PaddedText text;
  Bytes::Piece piece;
  bool is_paused = false;  ///< A live input has no more for now.

  Peek(Bytes& bytes, std::uint64_t offset, std::size_t size = kSampleBytes)
      : text(size), piece(bytes.read(offset, {text.data(), size})) {
    text.narrow(0, piece.size);
    is_paused = piece.size < size && !piece.is_last && piece.failure.empty();
  }

  std::string_view view() const { return text.view(); }
};

/// Whole records from `offset` on: several, even if they are long.
Peek peek_records(Bytes& bytes, std::uint64_t offset, char terminator) {
  constexpr std::ptrdiff_t kEnoughRecords = 16;
  for (std::size_t size = kSampleBytes;; size = std::min(4 * size, kMaxRecordBytes + 1)) {
    Peek peek(bytes, offset, size);
    if (peek.piece.size == size && size <= kMaxRecordBytes &&
        std::ranges::count(peek.view(), terminator) < kEnoughRecords) {
      continue;
    }
    if (peek.piece.is_last) peek.text.terminate(terminator);
    peek.text.narrow(0, peek.view().rfind(terminator) + 1);
    return peek;
  }
}

void refuse_binary(std::string_view head, const std::string& name) {
  constexpr std::pair<std::string_view, std::string_view> kFormats[] = {
      {"PK\x03\x04", "a zip archive or an Excel workbook"},
      {"\xd0\xcf\x11\xe0", "an Excel workbook"},
      {"PAR1\x15", "Parquet"},
      {"ARROW1\0"sv, "Arrow"},
      {"Obj\x01", "Avro"},
      {"SQLite format 3\0"sv, "an SQLite database"},
      {"BZh91AY&SY", "compressed with bzip2"},
      {"\xfd\x37zXZ", "compressed with xz"}};
  for (const auto& [magic, what] : kFormats) {
    if (!head.starts_with(magic)) continue;
    throw input_error(
        name,
        fmt::format(
            "this is {}, which braid cannot read; give it CSV or JSON, plain or in gzip or zstd",
            what));
  }
}

/// The encoding that a byte order mark or the zeros around ASCII give away, if any.
std::string_view wide_encoding(std::string_view head) {
  if (head.starts_with("\xff\xfe\0\0"sv) || head.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) return "UTF-16";
  if (head.size() < 4) return {};
  if (head[0] != 0 && head[1] == 0 && head[3] == 0) return "UTF-16LE";
  return head[0] == 0 && head[2] == 0 && head[1] != 0 ? "UTF-16BE" : "";
}

bool is_ascii(std::string_view text) {
  return std::ranges::none_of(text, [](char c) { return (c & 0x80) != 0; });
}

/// Whether more lines are invalid as UTF-8 than use it: the rest is UTF-8 with some damage.
bool is_single_byte_text(std::string_view text) {
  std::ptrdiff_t balance = 0;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (!is_ascii(line)) balance += is_utf8(line) ? -1 : 1;
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return balance > 0;
}

std::optional<Format> format_by_extension(const std::string& path) {
  std::string name = lower_case(path);
  if (name.ends_with(".gz") || name.ends_with(".zst") || name.ends_with(".zstd")) {
    name.erase(name.rfind('.'));
  }
  if (name.ends_with(".csv") || name.ends_with(".tsv")) return Format::Csv;
  if (name.ends_with(".json") || name.ends_with(".jsonl") || name.ends_with(".ndjson")) {
    return Format::Json;
  }
  return std::nullopt;
}

bool looks_like_json(std::string_view text) {
  if (text.empty()) return false;
  const std::string_view rest = trimmed(text.substr(1));
  const std::string_view followers = text[0] == '{' ? "\"}" : "{]";
  return (text[0] == '{' || text[0] == '[') &&
         (rest.empty() || followers.find(rest[0]) != kNowhere);
}

/// Whether JSON is an array, or objects that run over several lines.
bool spans_lines(std::string_view text) {
  if (!text.starts_with('{')) return looks_like_json(text);
  const std::size_t end = std::min(text.find('\n'), text.size());
  const std::string_view line = trimmed(text.substr(0, end));
  return line == "{" || (!line.ends_with('}') && trimmed(text.substr(end)).starts_with('"'));
}

/// Peels an input layer by layer. Each step returns false if a live input has to send more first.
class Opener {
 public:
  Opener(const BytesPtr& raw, const std::string& path, const ReadOptions& options)
      : path_(path), options_(options), input_{path == "-" ? "stdin" : path, raw} {}

  std::optional<OpenInput> open() && {
    if (!decompress() || !decode() || !unify_line_ends() || !skip_lines() || !find_format()) {
      return std::nullopt;
    }
    if (input_.format == Format::Csv && !find_csv_layout()) return std::nullopt;
    return std::move(input_);
  }

 private:
  Peek peek() const { return {*input_.bytes, input_.data_begin}; }

  void add_layer(std::unique_ptr<Decoder> decoder) {
    input_.bytes = decoded(input_.bytes, std::exchange(input_.data_begin, 0), std::move(decoder));
  }

  static bool is_too_short_to_tell(const Peek& head) {
    return head.is_paused && head.view().size() < 4 && head.view().find('\n') == kNowhere;
  }

  bool decompress() {
    const Peek head = peek();
    if (is_too_short_to_tell(head)) return false;
    refuse_binary(head.view(), input_.name);
    if (auto decompressor = decompressor_for(head.view())) add_layer(std::move(decompressor));
    return true;
  }

  bool decode() {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    const Peek head = peek();
    if (is_too_short_to_tell(head)) return false;
    std::string encoding = options_.encoding;
    if (encoding.empty()) encoding = wide_encoding(head.view());
    if (encoding.empty() && !head.view().starts_with(kByteOrderMark)) {
      // The last line may be cut in the middle of a character.
      const std::size_t whole =
          head.piece.is_last ? kNowhere : head.view().find_last_of("\r\n") + 1;
      input_.is_ascii_so_far = is_ascii(head.view());
      if (is_single_byte_text(head.view().substr(0, whole))) {
        encoding = "windows-1252";
        input_.warnings.push_back(fmt::format(
            "{} is not UTF-8 and is read as Windows-1252; set encoding to say what it is",
            input_.name));
      }
    }
    if (!encoding.empty() && !same_name(encoding, "utf-8") && !same_name(encoding, "utf8")) {
      std::unique_ptr<Decoder> decoder = utf8_decoder(encoding);
      if (!decoder) throw input_error(input_.name, "this system's iconv lacks " + encoding);
      add_layer(std::move(decoder));
    }
    if (peek().view().starts_with(kByteOrderMark)) input_.data_begin += kByteOrderMark.size();
    return true;
  }

  /// The splitters take LF and CRLF as they come; only a bare CR needs rewriting.
  bool unify_line_ends() {
    const Peek head = peek();
    const std::string_view text = head.view();
    const std::size_t end = text.find_first_of("\r\n");
    if (end != kNowhere && text[end] == '\r' && !text.substr(end).starts_with("\r\n")) {
      add_layer(line_end_decoder());
    }
    return end != kNowhere || !head.is_paused || trimmed(text).starts_with('[');
  }

  bool skip_lines() {
    for (std::size_t left = options_.skip.value_or(0); left > 0;) {
      const Peek head = peek();
      if (head.view().empty()) return !head.is_paused;
      std::size_t size = 0;
      while (left > 0 && size < head.view().size()) {
        if (head.view()[size++] == '\n') --left;
      }
      pass_over(head.view().substr(0, size));
    }
    return true;
  }

  bool find_format() {
    const Peek head = peek();
    const std::string_view text = trimmed(head.view());
    if (text.empty() && head.is_paused && options_.format != Format::Lines) return false;
    const Format by_content = looks_like_json(text) ? Format::Json : Format::Csv;
    input_.format = options_.format.value_or(format_by_extension(path_).value_or(by_content));
    if (input_.format == Format::Json && spans_lines(text)) {
      add_layer(json_value_decoder());
      input_.terminator = kRecordSeparator;
    }
    if (input_.format == Format::Lines) {
      input_.names = {options_.declared.empty() ? "line" : options_.declared[0].name.text};
    }
    return true;
  }

  bool find_csv_layout() {
    const Peek head = peek_records(*input_.bytes, input_.data_begin, '\n');
    if (trimmed(head.view()).empty() && head.is_paused) return false;
    if (head.view().empty() && !head.piece.failure.empty()) {
      throw input_error(input_.name, head.piece.failure, input_.first_line);
    }
    if (head.view().empty() && !head.piece.is_last) {
      throw record_too_long(input_.name, input_.first_line);
    }
    CsvLayout layout = detect_csv(head.view(), options_);
    if (layout.names.size() > kMaxColumns) {
      throw input_error(input_.name, fmt::format("there are {} columns, but the limit is 10,000",
                                                 layout.names.size()));
    }
    if (layout.header_begin > 0) {
      const auto titles = std::ranges::count(head.view().substr(0, layout.header_begin), '\n');
      input_.warnings.push_back(fmt::format(
          "{}:{}: this is taken as the header, and what is above it as a title; set skip = {} to "
          "confirm that, or skip = 0",
          input_.name, titles + 1, titles));
    }
    if (layout.may_have_header) {
      input_.warnings.push_back(
          fmt::format("{}: the first row has none of the declared names, and is read as data; set "
                      "header = false to confirm that, and skip = 1 to pass over it",
                      input_.name));
    }
    input_.dialect = layout.dialect;
    input_.names = std::move(layout.names);
    pass_over(head.view().substr(0, std::min(layout.data_begin, head.piece.size)));
    return true;
  }

  void pass_over(std::string_view text) {
    input_.data_begin += text.size();
    input_.first_line += std::ranges::count(text, '\n');
  }

  const std::string& path_;
  const ReadOptions& options_;
  OpenInput input_;
};

}  // namespace

std::unique_ptr<Splitter> OpenInput::splitter() const {
  if (format == Format::Json) return json_splitter(terminator, std::nullopt);
  return format == Format::Csv ? csv_splitter(dialect) : line_splitter();
}

Records OpenInput::sample() const {
  const Peek head = peek_records(*bytes, data_begin, terminator);
  return splitter()->split(head.text, head.piece.is_last);
}

bool OpenInput::sample_may_grow() const {
  return peek_records(*bytes, data_begin, terminator).is_paused;
}

std::optional<OpenInput> open_input(const BytesPtr& raw, const std::string& path,
                                    const ReadOptions& options) {
  return Opener(raw, path, options).open();
}

OpenInput open_file(const std::string& path, const ReadOptions& options) {
  return open_input(open_bytes(path), path, options).value();
}

std::vector<std::string> expand_glob(const std::string& pattern) {
  if (pattern.find_first_of("*?[") == kNowhere || ::access(pattern.c_str(), F_OK) == 0) {
    return {pattern};
  }
  glob_t matches{};
  ::glob(pattern.c_str(), GLOB_NOSORT, nullptr, &matches);
  std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  ::globfree(&matches);
  if (paths.empty()) throw input_error(pattern, "no file matches");
  std::ranges::sort(paths);
  return paths;
}

RunError record_too_long(const std::string& name, std::int64_t line) {
  return input_error(name, "the record is longer than the limit of 16 MiB; is a quote left open?",
                     line);
}

}  // namespace braid
