#include "walcrash/postgres/promise.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "walcrash/base/file.h"
#include "walcrash/base/text.h"

namespace walcrash::postgres {
namespace {

constexpr std::string_view kNotFlushed = "[not flushed] ";
constexpr std::string_view kSeveralCommits = "[several commits] ";
constexpr std::string_view kBesideOthers = "[beside others] ";
constexpr std::string_view kLive = "[live] ";
constexpr std::string_view kNote = "[note] ";
constexpr std::size_t kLongestQuote = 160;

bool take(std::string_view& mark, std::string_view tag) {
  if (!mark.starts_with(tag)) return false;
  mark.remove_prefix(tag.size());
  return true;
}

bool is_letter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0;
}

bool ends_transaction(std::string_view tag) {
  return tag == "COMMIT" || tag == "PREPARE TRANSACTION";
}

}  // namespace

std::string mark_of(const Promise& promise) {
  return fmt::format("{}{}{}{}", promise.flushed ? "" : kNotFlushed,
                     promise.several_commits ? kSeveralCommits : "",
                     promise.beside_others ? kBesideOthers : "", promise.text);
}

std::optional<Promise> promise_in(std::string_view mark) {
  if (mark.starts_with(kLive) || mark.starts_with(kNote)) return std::nullopt;
  Promise promise;
  promise.flushed = !take(mark, kNotFlushed);
  promise.several_commits = take(mark, kSeveralCommits);
  promise.beside_others = take(mark, kBesideOthers);
  promise.text = mark;
  return promise;
}

std::string note_of(std::string_view text) {
  return fmt::format("{}{}", kNote, text);
}

void print_mark(const std::string& mark) {
  write_all(STDOUT_FILENO, mark + "\n", "the standard output");
}

std::string mark_of(const LiveReading& reading) {
  return fmt::format("{}{}{}", kLive, reading.holds_sequences ? "" : kNotFlushed, reading.file);
}

std::optional<LiveReading> reading_in(std::string_view mark) {
  if (!take(mark, kLive)) return std::nullopt;
  const bool flushed = !take(mark, kNotFlushed);
  return LiveReading{std::string(mark), flushed};
}

std::string quoted_statement(std::string_view statement) {
  std::string line;
  for (std::string_view rest = trim(statement); !rest.empty();) {
    if (line.size() >= kLongestQuote) return printable(line) + "...";
    const std::size_t length = std::max<std::size_t>(utf8_length(rest), 1);
    if (std::isspace(static_cast<unsigned char>(rest.front())) == 0) {
      line += rest.substr(0, length);
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
    rest.remove_prefix(length);
  }
  return printable(line);
}

bool has_word(std::string_view sql, std::string_view word) {
  const auto same = [](char a, char b) { return std::tolower(static_cast<unsigned char>(a)) == b; };
  for (std::size_t at = 0; at + word.size() <= sql.size(); ++at) {
    const std::size_t end = at + word.size();
    if (std::ranges::equal(sql.substr(at, word.size()), word, same) &&
        (at == 0 || !is_letter(sql[at - 1])) && (end == sql.size() || !is_letter(sql[end]))) {
      return true;
    }
  }
  return false;
}

bool is_checkpoint(std::string_view sql) {
  // psql sends a /* comment */ before a statement along with it.
  for (sql = trim(sql); sql.starts_with("/*") && sql.find("*/") != std::string_view::npos;) {
    sql = trim(sql.substr(sql.find("*/") + 2));
  }
  if (sql.ends_with(';')) sql = trim(sql.substr(0, sql.size() - 1));
  constexpr std::string_view kWord = "checkpoint";
  return sql.size() == kWord.size() && has_word(sql, kWord);
}

bool commits_on_the_way(const Statement& statement) {
  const auto has = [&](std::string_view word) { return has_word(statement.text, word); };
  // A command that fails has no tag.
  const auto is = [&](std::string_view verb) {
    return statement.failed ? has(verb) : std::ranges::any_of(statement.tags, [&](const auto& tag) {
      return has_word(tag, verb);
    });
  };
  const auto end = std::ranges::find_if(statement.tags, ends_transaction);
  const bool goes_on_after_commit =
      end != statement.tags.end() &&
      (statement.in_transaction || statement.failed || end + 1 != statement.tags.end());
  return goes_on_after_commit || is("call") ||
         (is("do") && (has("commit") || has("rollback") || has("call"))) ||
         (has("concurrently") && (is("index") || is("alter"))) || (is("vacuum") && has("full")) ||
         is("cluster") || is("reindex") || (is("drop") && is("database")) ||
         has("replication_slot");
}

}  // namespace walcrash::postgres
