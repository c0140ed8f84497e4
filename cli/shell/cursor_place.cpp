#include "cli/shell/cursor_place.hpp"

#include <algorithm>

#include "cli/shell/text.hpp"

namespace braid::cli {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == kNowhere ? std::string_view() : text.substr(at + mark.size());
}

Piece take_piece(std::string_view& text) {
  const char first = text.front();
  if (first == '\'' || first == '"' || first == '`') {
    const std::size_t end = text.find(first, 1);
    Piece piece{first == '`' ? Piece::Kind::Word : Piece::Kind::Quoted,
                std::string(text.substr(1, end - 1)), end == kNowhere ? first : '\0'};
    text.remove_prefix(end == kNowhere ? text.size() : end + 1);
    return piece;
  }
  const std::size_t length = std::ranges::find_if_not(text, is_name_byte) - text.begin();
  Piece piece{length > 0 ? Piece::Kind::Word : Piece::Kind::Sign,
              std::string(text.substr(0, std::max<std::size_t>(length, 1)))};
  text.remove_prefix(piece.text.size());
  return piece;
}

/// The positions of the brackets that are still open, the innermost last.
std::vector<std::size_t> open_brackets(const std::vector<Piece>& pieces) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const bool closes_angle = pieces[i].is(">") && !open.empty() && pieces[open.back()].is("<");
    if (pieces[i].is("( [ {") || (pieces[i].is("<") && i > 0 && pieces[i - 1].is("("))) {
      open.push_back(i);
    } else if (!open.empty() && (pieces[i].is(") ] }") || closes_angle)) {
      open.pop_back();
    }
  }
  return open;
}

/// A transport's own operator knows more options than SOURCE or SINK.
std::vector<std::string> endpoint_operators(const std::string& side,
                                            const std::vector<Piece>& pieces) {
  for (const Piece& piece : pieces) {
    const std::size_t colon = piece.text.find("://");
    if (colon != kNowhere) return {piece.text.substr(0, colon) + "_" + side, side};
  }
  return {side};
}

bool is_pql(const std::vector<Piece>& pieces) {
  return pieces.size() > 1 &&
         (pieces[1].is("= :") || (pieces.size() > 2 && pieces[2].is("{ <") && pieces[1].is("(")));
}

}  // namespace

bool Piece::is(std::string_view words) const {
  return kind != Kind::Quoted && is_one_of(text, words);
}

std::vector<Piece> pieces_of(std::string_view text) {
  std::vector<Piece> pieces;
  while (!text.empty()) {
    if (text.starts_with("--") || text.starts_with("///")) {
      text = after(text, "\n");
    } else if (text.starts_with("/*")) {
      text = after(text, "*/");
    } else if (without_blanks(text.substr(0, 1)).empty()) {
      text.remove_prefix(1);
    } else {
      pieces.push_back(take_piece(text));
    }
  }
  return pieces;
}

CursorPlace::CursorPlace(std::string_view before) {
  const auto take_word = [&before] {
    std::string last(std::find_if_not(before.rbegin(), before.rend(), is_name_byte).base(),
                     before.end());
    before.remove_suffix(last.size());
    return last;
  };
  word = take_word();
  std::vector<Piece> pieces = pieces_of(before);
  if (before.ends_with('.')) {
    before.remove_suffix(1);
    qualifier = take_word();
  }
  const auto ends_statement = [](const Piece& piece) { return piece.is(";"); };
  pieces.erase(pieces.begin(), std::find_if(pieces.rbegin(), pieces.rend(), ends_statement).base());
  if (!pieces.empty() && pieces.back().open_quote != 0) {
    quote = pieces.back().open_quote;
    quoted = pieces.back().text + word;
    pieces.pop_back();
  }
  if (!find_parameter(pieces)) wants = wanted_after(pieces);
}

bool CursorPlace::find_parameter(const std::vector<Piece>& pieces) {
  std::vector<std::size_t> open = open_brackets(pieces);
  const std::size_t depth = open.size();
  while (!open.empty() && pieces[open.back()].is("[")) open.pop_back();
  if (open.empty()) return false;
  const std::size_t start = open.back();
  if (pieces[start].is("{ <") && start >= 2) {
    const Piece& name = pieces[start - 2];
    operators = name.is("SOURCE SINK") ? endpoint_operators(name.text, pieces)
                                       : std::vector<std::string>{name.text};
  } else if (start > 2 && pieces[start - 1].is("WITH")) {
    const bool is_output = std::any_of(pieces.begin(), pieces.begin() + 4,
                                       [](const Piece& piece) { return piece.is("SINK OUTPUT"); });
    operators = endpoint_operators(is_output ? "SINK" : "SOURCE", pieces);
  } else {
    return false;
  }
  for (std::size_t i = start + 1; i + 1 < pieces.size(); ++i) {
    if (pieces[i].kind == Piece::Kind::Word && pieces[i + 1].is("=")) parameter = pieces[i].text;
  }
  const bool starts_parameter = open.size() == depth && pieces.back().is("{ < ( ,");
  wants = starts_parameter && quote == 0 ? Wants::Parameter : Wants::Value;
  const bool names_file = is_one_of(parameter, "uri filename") || parameter.ends_with("_file");
  if (wants == Wants::Value && names_file) wants = quote != 0 ? Wants::Path : Wants::Nothing;
  return true;
}

CursorPlace::Wants CursorPlace::wanted_after(const std::vector<Piece>& pieces) const {
  if (pieces.empty()) return quote == 0 ? Wants::Statement : Wants::Nothing;
  if (quote == '\'' || quote == '"') {
    return pieces.back().is("FROM JOIN TO FILE TABLE ,") ? Wants::Path : Wants::Nothing;
  }
  if (is_pql(pieces)) return Wants::Operator;
  const bool names_stream = pieces.back().is("FROM JOIN INTO TABLE STREAM VIEW SINK EXISTS") ||
                            (pieces.size() == 1 && pieces[0].is("DESCRIBE"));
  return names_stream ? Wants::Stream : Wants::Expression;
}

}  // namespace braid::cli
