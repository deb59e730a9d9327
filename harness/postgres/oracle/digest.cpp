#include "walcrash/postgres/oracle/digest.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::postgres {
namespace {

using Kind = DigestLine::Kind;

constexpr std::string_view kMarker = "walcrash-digest\t";
constexpr std::array<std::string_view, 11> kKindNames{
    "exact",    "schema", "shared", "local",    "unlogged", "unlogged-sequence",
    "sequence", "origin", "locked", "unjudged", "key"};
constexpr std::size_t kLongestListing = 8;
// SEQ_LOG_VALS in PostgreSQL's sequence.c.
constexpr long double kLoggedInAdvance = 32;

// From "at 33, step 1, cache 1". A long double holds every bigint.
struct Sequence {
  explicit Sequence(const std::string& value) {
    std::string word;
    std::istringstream(value) >> word >> at >> word >> word >> step >> word >> word >> cache;
  }

  long double at = 0;
  long double step = 1;
  long double cache = 1;
};

}  // namespace

Log parse_log(std::string_view text) {
  Log log;
  for (const std::string_view line : lines_of(text)) {
    const std::size_t start = line.find(kMarker);
    const auto fields = split(line.substr(std::min(start, line.size())), '\t');
    const auto* kind =
        fields.size() == 5 ? std::ranges::find(kKindNames, fields[2]) : kKindNames.end();
    if (kind == kKindNames.end()) {
      log.messages.emplace_back(line);
      continue;
    }
    Digest& stage = fields[1] == "found"   ? log.found
                    : fields[1] == "again" ? log.again
                                           : log.finished;
    stage[std::string(fields[3])] = {static_cast<Kind>(kind - kKindNames.begin()),
                                     std::string(fields[4])};
  }
  return log;
}

std::string canonical_text(const Log& log) {
  std::string text;
  const auto add = [&](std::string_view stage, const Digest& digest) {
    for (const auto& [object, line] : digest) {
      if (line.kind == Kind::kUnjudged || line.kind == Kind::kKey) continue;
      text += fmt::format("{}{}\t{}\t{}\t{}\n", kMarker, stage,
                          kKindNames.at(static_cast<std::size_t>(line.kind)), object, line.value);
    }
  };
  add("found", log.found);
  add("finished", log.finished);
  return text;
}

std::vector<std::string> differences(const Digest& actual, const Digest& expected, Kinds kinds,
                                     std::string_view source) {
  const auto counts = [&](const DigestLine& line) {
    return std::ranges::count(kinds, line.kind) > 0;
  };
  std::vector<std::string> sentences;
  for (const auto& [object, line] : expected) {
    if (!counts(line)) continue;
    const auto found = actual.find(object);
    if (found == actual.end()) {
      sentences.push_back(fmt::format("{} is missing; {} has {}", object, source, line.value));
    } else if (found->second.value != line.value) {
      sentences.push_back(
          fmt::format("{} has {}; {} has {}", object, found->second.value, source, line.value));
    }
  }
  for (const auto& [object, line] : actual) {
    if (counts(line) && !expected.contains(object)) {
      sentences.push_back(
          fmt::format("{} has {}; {} has no such thing", object, line.value, source));
    }
  }
  // The catalogs' rows only repeat what the other lines say in plainer words.
  std::ranges::stable_partition(sentences, [](const std::string& sentence) {
    return sentence.find("catalog pg_") == std::string::npos;
  });
  return sentences;
}

std::vector<std::string> stray_sequences(const Digest& actual, const Digest& reference,
                                         Leeway leeway, std::string_view source) {
  std::vector<std::string> sentences;
  for (const auto& [object, line] : reference) {
    const auto found = actual.find(object);
    if (line.kind != Kind::kSequence || found == actual.end() || found->second.kind != line.kind)
      continue;
    const Sequence known(line.value);
    const long double ahead = (Sequence(found->second.value).at - known.at) / known.step;
    const long double most = kLoggedInAdvance + known.cache;
    if (leeway == Leeway::kAhead ? ahead < 0 || ahead > most : ahead < -most) {
      sentences.push_back(
          fmt::format("{} is {}; {} has it {}", object, found->second.value, source, line.value));
    }
  }
  return sentences;
}

std::string listing(const std::vector<std::string>& sentences, std::string_view conclusion) {
  std::string text;
  for (std::size_t i = 0; i < std::min(sentences.size(), kLongestListing); ++i) {
    text += sentences[i] + "\n";
  }
  if (sentences.size() > kLongestListing) {
    text += fmt::format("and {} more\n", sentences.size() - kLongestListing);
  }
  return fmt::format("{}{}\n", text, conclusion);
}

}  // namespace walcrash::postgres
