#include "operators/io/input/live/rotated_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <tuple>

#include "core/saved_state.hpp"
#include "operators/io/fingerprint.hpp"
#include "operators/io/input/bytes/decoders.hpp"

namespace braid {
namespace {

struct Neighbour {
  std::string path;
  std::uint64_t inode = 0;
  Time modified = 0;
  /// The digits that a rotation has added to the name; nothing for any other name.
  std::optional<std::string> stamp{};

  /// Counters go up with age, and dates go down.
  std::tuple<Time, int, std::string> age_key() const {
    constexpr std::size_t kLongestCounter = 3;
    const std::string digits = stamp.value_or("");
    int counter = 0;
    if (digits.size() <= kLongestCounter)
      std::from_chars(digits.data(), digits.data() + digits.size(), counter);
    return {modified, -counter, digits};
  }
};

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// For `app.log`: of `app.log.1`, `app.log-20240313.gz` and `app-2024-03-13.log`. A small number
/// before the extension does not count, as `app-2.log` is more often another program's file.
std::optional<std::string> rotation_stamp(std::string_view other, const std::string& name) {
  if (!strip_suffix(other, ".gz")) strip_suffix(other, ".zst");
  std::size_t shortest = 2;
  if (other.starts_with(name)) {
    other.remove_prefix(name.size());
  } else {
    const std::size_t dot = std::min(name.rfind('.'), name.size());
    if (!strip_suffix(other, std::string_view(name).substr(dot)) ||
        !other.starts_with(std::string_view(name).substr(0, dot))) {
      return std::nullopt;
    }
    other.remove_prefix(dot);
    shortest = std::string_view("-20240313").size();
  }
  if (other.size() < shortest || other.find_first_of(".-_") != 0 || other[1] < '0' ||
      other[1] > '9' || other.find_first_not_of("0123456789.-_:T") != std::string_view::npos) {
    return std::nullopt;
  }
  return std::string(other.substr(1));
}

/// The file itself comes first. Then come those whose names start alike, and any with the inode.
std::vector<Neighbour> candidates_for(const std::string& path, const Bookmark& bookmark) {
  std::vector<Neighbour> found;
  const auto add = [&](const std::string& file, bool is_named_alike) {
    struct stat status {};
    if (::stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    if (!is_named_alike && status.st_ino != bookmark.inode) return false;
    found.push_back(
        {file, status.st_ino, status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec});
    return true;
  };
  add(path, true);
  const std::string name = path.substr(path.rfind('/') + 1);
  const std::string folder = path.substr(0, path.size() - name.size());
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder + ".", failure), end;
       !failure && entry != end; entry.increment(failure)) {
    const std::string other = entry->path().filename();
    const std::optional<std::string> stamp = rotation_stamp(other, name);
    if (other != name && add(folder + other, stamp || other.starts_with(name)))
      found.back().stamp = stamp;
  }
  return found;
}

bool holds(Bytes& bytes, const Bookmark::Excerpt& excerpt) {
  std::string text(excerpt.size, '\0');
  skip_to(bytes, excerpt.offset, {});
  return bytes.read(excerpt.offset, text).size == text.size() && lasting_hash(text) == excerpt.hash;
}

/// Null unless the file, as it is or unpacked, has the bytes that were read.
BytesPtr open_if_fitting(const Neighbour& file, const Bookmark& bookmark, bool is_compressed) {
  try {
    BytesPtr bytes = open_bytes(file.path);
    std::unique_ptr<Decoder> decompressor = decompressor_at(*bytes, 0);
    if (is_compressed) {
      if (!decompressor || bookmark.head.offset > 0) return nullptr;
      bytes = decoded(bytes, 0, std::move(decompressor));
    } else if (decompressor && bookmark.head.size == 0) {
      return nullptr;
    }
    return holds(*bytes, bookmark.head) && holds(*bytes, bookmark.tail) ? bytes : nullptr;
  } catch (const RunError&) {
    return nullptr;
  }
}

/// A file that fits a bookmark.
struct Fit {
  Neighbour file;
  bool is_compressed_since = false;
  std::string sequel;  ///< The first of the bytes that were not read.
};

std::optional<Fit> fit_of(const Neighbour& file, const Bookmark& bookmark) {
  constexpr std::size_t kSequelBytes = std::size_t{64} << 10;
  for (const bool is_compressed : {false, true}) {
    const BytesPtr bytes = open_if_fitting(file, bookmark, is_compressed);
    if (!bytes) continue;
    std::string sequel(kSequelBytes, '\0');
    sequel.resize(bytes->read(bookmark.tail.offset + bookmark.tail.size, sequel).size);
    return Fit{file, is_compressed, std::move(sequel)};
  }
  return std::nullopt;
}

/// The oldest first.
std::vector<Neighbour> rotated_among(std::vector<Neighbour> files) {
  std::erase_if(files, [](const Neighbour& file) { return !file.stamp; });
  std::ranges::sort(files, {}, &Neighbour::age_key);
  return files;
}

}  // namespace

std::string Bookmark::as_bytes() const {
  StateWriter out;
  for (const Excerpt& excerpt : {head, tail}) out(excerpt.offset, excerpt.size, excerpt.hash);
  out(inode, modified);
  return out.bytes();
}

Bookmark Bookmark::from(std::string_view bytes) {
  StateReader in(bytes);
  Bookmark bookmark;
  for (Excerpt* excerpt : {&bookmark.head, &bookmark.tail})
    in(excerpt->offset, excerpt->size, excerpt->hash);
  in(bookmark.inode, bookmark.modified);
  return bookmark;
}

Time last_rotation(const std::string& path) {
  const std::vector<Neighbour> files = rotated_among(candidates_for(path, {}));
  return files.empty() ? kNever : files.back().modified;
}

std::vector<std::string> rotated_after(const std::string& path, Time time) {
  std::vector<std::string> paths;
  for (const Neighbour& file : rotated_among(candidates_for(path, {}))) {
    if (file.modified > time) paths.push_back(file.path);
  }
  return paths;
}

Whereabouts find_followed_file(const std::string& path, const Bookmark& bookmark,
                               Time last_rotation) {
  std::vector<Neighbour> files = candidates_for(path, bookmark);
  // An inode may have been used again. Of several that fit, the oldest leaves none out.
  const auto rank = [&](const Neighbour& file) {
    return std::tuple(file.inode != bookmark.inode, file.path != path,
                      file.modified < bookmark.modified, file.age_key());
  };
  std::ranges::sort(files, {}, rank);

  std::optional<Fit> own;
  for (const Neighbour& file : files) {
    // A file of which nothing was read fits any other.
    if (own || (bookmark.head.size == 0 && file.inode != bookmark.inode)) break;
    own = fit_of(file, bookmark);
  }

  // If no more than a header was read, the files that had the name later fit too. So an older one
  // that was rotated since goes first, unless it is only a copy of the same rows.
  const std::vector<Neighbour> rotated = rotated_among(std::move(files));
  for (const Neighbour& file : rotated) {
    if (!own || file.path == own->file.path) break;
    if (file.modified <= last_rotation) continue;
    std::optional<Fit> older = fit_of(file, bookmark);
    if (!older || own->sequel.starts_with(older->sequel)) continue;
    own = std::move(older);
    break;
  }

  Whereabouts result;
  if (own) result = {own->file.path, own->is_compressed_since, {}};
  if (result.path == path) return result;
  for (const Neighbour& file : rotated) {
    if (own ? file.age_key() > own->file.age_key() : file.modified > bookmark.modified)
      result.successors.push_back(file.path);
  }
  return result;
}

}  // namespace braid
