#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "parser/mapped_text.hpp"

namespace braid::syntax {

enum class TokenKind : std::uint8_t {
  Word,
  QuotedName,  ///< In backticks, or in braces within a quoted PQL expression.
  Integer,
  Decimal,
  String,
  Symbol,
  Invalid,  ///< What cannot be read. It is reported only if the grammar gets that far.
  End,
};

struct Token {
  std::string_view text;  ///< As written, with its quotes.
  TokenKind kind = TokenKind::End;
  bool starts_line = false;
  /// A word that is a name only in backticks or after a dot.
  bool reserved = false;
  /// `||` in PQL.
  bool means_or = false;
  /// A string in which a backslash protects a quote.
  bool backslash_escapes = false;
  /// For an opening bracket, how many tokens later it closes; 0 if it never does.
  std::uint32_t to_partner = 0;

  /// Whether this is one of the blank-separated words or symbols, in any case.
  bool is(std::string_view choices) const;
  bool is_number() const { return kind == TokenKind::Integer || kind == TokenKind::Decimal; }
  bool is_word_or_quoted_name() const {
    return kind == TokenKind::Word || kind == TokenKind::QuotedName;
  }
  /// Whether `next` follows with nothing in between.
  bool touches(const Token& next) const { return text.data() + text.size() == next.text.data(); }
};

enum class Dialect : std::uint8_t {
  Statements,
  OdysseusCql,  ///< Statements after `#PARSER CQL`, where `//` always starts a comment.
  QuotedPql,    ///< The content of a PQL string.
};

/// The tokens of a text, which must outlive them. End tokens stand before and after them, so that
/// it is safe to look one back and kLookahead ahead.
class Tokens {
 public:
  static constexpr std::size_t kLookahead = 4;

  Tokens(const MappedText& source, Dialect dialect);

  const Token* begin() const { return tokens_.data() + 1; }
  /// The first End token after the text.
  const Token* end() const { return tokens_.data() + tokens_.size() - kLookahead - 1; }
  Dialect dialect() const { return dialect_; }

  Span span(const Token& token) const;
  /// A token without its quotes and escapes.
  MappedText content(const Token& token) const;
  /// Whether the byte at `offset` belongs to a token, and so not to a comment.
  bool covers(std::size_t offset) const;

 private:
  std::size_t offset_of(const Token& token) const;

  const MappedText& source_;
  Dialect dialect_;
  std::vector<Token> tokens_;
};

/// Takes the first of some blank-separated words off the list.
std::string_view take_word(std::string_view& words);

}  // namespace braid::syntax
