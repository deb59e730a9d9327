#include "walcrash/search/symptom.h"

#include <algorithm>

#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"

namespace walcrash::search {
namespace {

constexpr std::string_view kLower = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view kUpper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kHexDigits = "0123456789abcdef";

// Words of a time stamp, and those that mark a line of a log as less than an error.
constexpr std::string_view kOfTimes =
    " Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec UTC GMT AM PM ";
constexpr std::string_view kOfChatter =
    " TRACE DEBUG INFO NOTICE LOG DETAIL HINT CONTEXT LOCATION STATEMENT trace debug info Note ";

bool only(std::string_view characters, std::string_view text) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

bool is_letter(char c) {
  return only(kLower, {&c, 1}) || only(kUpper, {&c, 1});
}

bool in_name(char c) {
  return is_letter(c) || only(kDigits, {&c, 1}) || c == '_';
}

// As in "data", "Data", "DATA7" or "1259".
bool is_word(std::string_view piece) {
  constexpr std::size_t kMostConsonants = 4;
  const std::string_view letters = piece.substr(0, piece.find_last_not_of(kDigits) + 1);
  std::size_t consonants = 0;
  for (const char c : letters) {
    consonants = only("aeiouyAEIOUY", {&c, 1}) ? 0 : consonants + 1;
    if (consonants > kMostConsonants) return false;
  }
  return only(kUpper, letters) || (is_letter(letters.front()) && only(kLower, letters.substr(1)));
}

// `rest` is what follows the name.
bool is_random(std::string_view name, std::string_view rest) {
  constexpr std::size_t kLeastHex = 4;
  constexpr std::size_t kLeastRandom = 6;
  constexpr std::size_t kLeastHash = 16;
  if (only(kHexDigits, name)) {
    // The folder in which a store of hashes keeps those that begin alike.
    const bool holds_hash = rest.size() > kLeastHash && rest.starts_with('/') &&
                            only(kHexDigits, rest.substr(1, kLeastHash));
    return name.size() >= kLeastHex || holds_hash;
  }
  if (name.starts_with("tmp") && name.size() >= 3 + kLeastRandom) return true;
  return name.size() >= kLeastRandom && !std::ranges::all_of(split(name, '_'), is_word);
}

// Calls `visit` with each run of characters for which `belongs` gives one answer, and what follows.
template <typename Belongs, typename Visit>
void for_each_run(std::string_view text, Belongs belongs, Visit visit) {
  while (!text.empty()) {
    const bool inside = belongs(text.front());
    const auto length = std::ranges::find(text, !inside, belongs) - text.begin();
    visit(text.substr(0, length), inside, text.substr(length));
    text.remove_prefix(length);
  }
}

bool is_among(std::string_view words, std::string_view word) {
  return words.find(" " + std::string(word) + " ") != std::string_view::npos;
}

// A hash of the line's words, or 0 if it is no complaint.
std::uint32_t complaint_in(std::string_view line) {
  std::uint64_t hash = 0;
  bool is_chatter = false;
  for (const std::string_view part : split(line, ' ')) {
    const std::string_view base_name = part.substr(part.find_last_of('/') + 1);
    for_each_run(mask_names(base_name), is_letter, [&](std::string_view word, bool inside, auto) {
      if (!inside || is_among(kOfTimes, word)) return;
      is_chatter = is_chatter || is_among(kOfChatter, word);
      if (word.size() > 3 && word.ends_with('s')) word.remove_suffix(1);  // "1 row", "2 rows"
      hash = hash_bytes(word, hash);
    });
  }
  return is_chatter ? 0 : static_cast<std::uint32_t>(hash);
}

}  // namespace

OrdinaryLines ordinary_lines(std::string_view output) {
  OrdinaryLines lines;
  for (const std::string_view line : lines_of(output)) lines.insert(complaint_in(line));
  return lines;
}

Symptom symptom_of(std::string_view failure) {
  return {static_cast<std::uint32_t>(hash_bytes(failure))};
}

Symptom symptom_of(const Answer& answer, const OrdinaryLines& ordinary) {
  // What a check had printed when it was stopped depends on the clock.
  if (answer.hung) return symptom_of("hung");
  Symptom symptom = symptom_of(answer.failure);
  auto& [ending, first, last] = symptom;
  for (const std::string_view line : lines_of(answer.output)) {
    const std::uint32_t complaint = complaint_in(line);
    if (complaint == 0 || ordinary.contains(complaint)) continue;
    if (first == 0) first = complaint;
    last = complaint;
  }
  return symptom;
}

std::string mask_names(std::string_view text) {
  std::string masked;
  for_each_run(text, in_name, [&](std::string_view run, bool inside, std::string_view rest) {
    masked += inside && is_random(run, rest) ? "0" : run;
  });
  return mask_numbers(masked);
}

}  // namespace walcrash::search
