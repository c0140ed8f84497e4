#include "operators/io/input/records/json.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "core/names.hpp"

namespace braid {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(PaddedText::kPadding >= simdjson::SIMDJSON_PADDING);

constexpr std::size_t kMaxDepth = 200;
constexpr std::size_t kNoField = SIZE_MAX;

/// The paths that are to be read, and the field of each.
class WantedPaths {
 public:
  explicit WantedPaths(const std::vector<std::string>& paths) : count_(paths.size()) {
    for (std::size_t field = 0; field < paths.size(); ++field) {
      const std::string folded = lower_case(paths[field]);
      exact_.emplace(paths[field], field);
      folded_.emplace(folded, field);
      for (auto dot = folded.find('.'); dot != std::string::npos; dot = folded.find('.', dot + 1)) {
        objects_.insert(folded.substr(0, dot));
      }
    }
  }

  std::size_t size() const { return count_; }
  std::size_t exact_field(const std::string& path) const { return field_in(exact_, path); }
  std::size_t field_in_any_case(const std::string& path) const {
    return field_in(folded_, lower_case(path));
  }
  bool has_any_below(const std::string& path) const { return objects_.contains(lower_case(path)); }

 private:
  using Fields = std::map<std::string, std::size_t>;

  static std::size_t field_in(const Fields& fields, const std::string& path) {
    const auto found = fields.find(path);
    return found != fields.end() ? found->second : kNoField;
  }

  std::size_t count_;
  Fields exact_;
  Fields folded_;
  std::set<std::string> objects_;
};

/// Nothing for all paths.
using Paths = std::optional<WantedPaths>;

/// A key at its place among the nested objects.
struct Key {
  std::string name;
  std::string path;
  const Key* parent = nullptr;
  std::size_t field = kNoField;
  bool is_exact = true;
  bool is_entered = false;  ///< Some wanted path lies below it.
  std::map<std::string, Key*, std::less<>> children{};
  Key* successor = nullptr;  ///< The key that came next the last time.
};

bool is_number(std::string_view token) {
  std::size_t at = 0;
  const auto take = [&](char a, char b) {
    const bool is_there = at < token.size() && (token[at] == a || token[at] == b);
    at += is_there ? 1 : 0;
    return is_there;
  };
  const auto take_digits = [&] {
    const std::size_t first = at;
    while (at < token.size() && token[at] >= '0' && token[at] <= '9') ++at;
    return at > first;
  };
  take('-', '-');
  if (!take_digits() || (take('.', '.') && !take_digits())) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!take_digits()) return false;
  }
  return at == token.size();
}

/// A number, true or false, or one of the words that Python and JavaScript write for odd doubles.
bool is_scalar(std::string_view token) {
  return is_number(token) || token == "true" || token == "false" || token == "NaN" ||
         token == "Infinity" || token == "-Infinity";
}

/// Reads the records of one block.
class JsonReader {
 public:
  JsonReader(const Paths& paths, Records& records) : paths_(paths), records_(records) {
    if (paths_) records_.lists.resize(paths_->size());
  }

  /// `record` is followed by padding.
  void read(std::string_view record, Extent extent) {
    cells_.clear();
    previous_ = &root_;
    const simdjson::error_code error = read_record(record);
    if (error != simdjson::SUCCESS) {
      records_.broken.push_back({records_.rows.size(), extent, describe(error, record)});
      return;
    }
    const std::size_t row = records_.rows.size();
    records_.rows.push_back(extent);
    for (const auto& [field, cell] : cells_) {
      // Of a key that is repeated, the last value counts.
      if (paths_ && records_.lists[field].size() > row) records_.lists[field].truncate(row);
      records_.lists[field].add(cell);
    }
    if (!paths_) return;
    for (CellList& list : records_.lists) {
      if (list.size() == row) list.add({0, 0});
    }
  }

  std::string_view text() const { return text_; }

 private:
  static std::string describe(simdjson::error_code error, std::string_view record) {
    if (record.front() != '{') {
      return "expected a JSON object; write each record as {...}, or set format";
    }
    if (error == simdjson::UTF8_ERROR) {
      return "the text is not UTF-8; set encoding, such as encoding = 'windows-1252'";
    }
    if (error == simdjson::DEPTH_ERROR) {
      return fmt::format("the JSON is nested deeper than the limit of {} levels", kMaxDepth);
    }
    return fmt::format("broken JSON; mend the record, or set on_error = 'skip' ({})",
                       simdjson::error_message(error));
  }

  simdjson::error_code read_record(std::string_view record) {
    if (record.back() != '}') return simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
    const std::size_t capacity = record.size() + PaddedText::kPadding;
    SIMDJSON_TRY(parser_.iterate(record.data(), record.size(), capacity).get(document_));
    ondemand::object object;
    SIMDJSON_TRY(document_.get_object().get(object));
    SIMDJSON_TRY(read_object(object, &root_, 1));
    const bool has_more = document_.current_location().error() == simdjson::SUCCESS;
    return has_more ? simdjson::TRAILING_CONTENT : simdjson::SUCCESS;
  }

  /// Without a parent, the object is only checked.
  simdjson::error_code read_object(ondemand::object& object, Key* parent, std::size_t depth) {
    for (auto member : object) {
      std::string_view name;
      ondemand::value value;
      SIMDJSON_TRY(member.unescaped_key().get(name));
      SIMDJSON_TRY(member.value().get(value));
      SIMDJSON_TRY(read_value(value, parent != nullptr ? &find(*parent, name) : nullptr, depth));
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code read_value(ondemand::value& value, Key* key, std::size_t depth) {
    std::string_view token = value.raw_json_token();
    if (token.starts_with('{') || token.starts_with('[')) return read_nested(value, key, depth + 1);
    if (token.starts_with('"')) {
      SIMDJSON_TRY(value.get_string().get(token));
      keep(key, token, true);
      return simdjson::SUCCESS;
    }
    while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ')
      token.remove_suffix(1);
    if (token == "null") {
      keep(key, "", false);
      return simdjson::SUCCESS;
    }
    keep(key, token, false);
    return is_scalar(token) ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
  }

  simdjson::error_code read_nested(ondemand::value& value, Key* key, std::size_t depth) {
    if (depth > kMaxDepth) return simdjson::DEPTH_ERROR;
    const char* begin = value.raw_json_token().data();
    if (*begin == '{') {
      ondemand::object object;
      SIMDJSON_TRY(value.get_object().get(object));
      SIMDJSON_TRY(read_object(object, key != nullptr && key->is_entered ? key : nullptr, depth));
      if (!paths_) return simdjson::SUCCESS;
    } else {
      ondemand::array array;
      SIMDJSON_TRY(value.get_array().get(array));
      for (auto item : array) {
        SIMDJSON_TRY(item.error());
        ondemand::value element = item.value_unsafe();
        SIMDJSON_TRY(read_value(element, nullptr, depth));
      }
    }
    const char* end = nullptr;
    SIMDJSON_TRY(document_.current_location().get(end));
    keep(key, trimmed({begin, end}), true);
    return simdjson::SUCCESS;
  }

  void keep(Key* key, std::string_view value, bool quoted) {
    if (key == nullptr) return;
    if (!paths_ && key->field == kNoField) {
      key->field = records_.names.size();
      records_.names.push_back(key->path);
      records_.lists.emplace_back();
    }
    if (key->field == kNoField) return;
    const std::uint32_t begin = text_.size();
    if (quoted) text_ += '"';
    text_ += value;
    if (quoted) text_ += '"';
    // A key in another case goes first, where an exact one replaces it.
    cells_.emplace(key->is_exact ? cells_.end() : cells_.begin(), key->field,
                   Extent{begin, static_cast<std::uint32_t>(text_.size())});
  }

  /// Records mostly have their keys in the same order, which saves the look-up.
  Key& find(Key& parent, std::string_view name) {
    Key*& guess = previous_->successor;
    if (guess == nullptr || guess->parent != &parent || guess->name != name) {
      const auto known = parent.children.find(name);
      guess = known != parent.children.end() ? known->second : &add(parent, name);
    }
    previous_ = guess;
    return *guess;
  }

  Key& add(Key& parent, std::string_view name) {
    Key& key = keys_.emplace_back();
    key.name = name;
    key.path = &parent == &root_ ? key.name : parent.path + "." + key.name;
    key.parent = &parent;
    parent.children.emplace(name, &key);
    key.is_entered = !paths_ || paths_->has_any_below(key.path);
    if (paths_) {
      key.field = paths_->exact_field(key.path);
      key.is_exact = key.field != kNoField;
      if (!key.is_exact) key.field = paths_->field_in_any_case(key.path);
    }
    return key;
  }

  const Paths& paths_;
  Records& records_;
  ondemand::parser parser_;
  ondemand::document document_;
  Key root_;
  std::deque<Key> keys_;
  Key* previous_ = &root_;
  std::string text_;
  std::vector<std::pair<std::size_t, Extent>> cells_;  ///< Of the current record, by field.
};

class JsonSplitter final : public Splitter {
 public:
  JsonSplitter(char terminator, Paths paths) : terminator_(terminator), paths_(std::move(paths)) {}

  char terminator() const override { return terminator_; }

  Records split(const PaddedText& block, bool /*ends_input*/) const override {
    const std::string_view text = block.view();
    Records records;
    JsonReader reader(paths_, records);
    for (std::size_t begin = 0; begin < text.size();) {
      const std::size_t end = text.find(terminator_, begin);
      const std::string_view record = trimmed(text.substr(begin, end - begin));
      if (!record.empty()) {
        const std::uint32_t at = record.data() - text.data();
        reader.read(record, {at, static_cast<std::uint32_t>(at + record.size())});
      }
      begin = end + 1;
      ++records.lines;
    }
    if (terminator_ != '\n') records.lines = std::ranges::count(text, '\n');
    records.bytes = text.size();
    records.text = PaddedText::copy_of(reader.text());
    for (const CellList& list : records.lists)
      records.fields.push_back(list.in(records.text.data()));
    records.quote = '"';
    records.is_json = true;
    return records;
  }

 private:
  char terminator_;
  Paths paths_;
};

}  // namespace

std::unique_ptr<Splitter> json_splitter(char terminator,
                                        const std::optional<std::vector<std::string>>& paths) {
  return std::make_unique<JsonSplitter>(terminator, Paths(paths));
}

bool is_utf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace braid
