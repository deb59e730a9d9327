#include "walcrash/wal/log/strategy.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/wal/log/format.h"

namespace walcrash::wal {
namespace {

constexpr std::uint64_t kDefaultSegmentSize = 32768;

constexpr std::string_view kBugs =
    "none no-crc no-page-position no-link-back no-sync-at-segment-end no-creation-directory-sync "
    "no-recycle-directory-sync recycle-by-link recycle-before-control no-control-sync no-data-sync "
    "no-state-file-sync no-state-directory-sync prepare-twice late-redo no-wait-for-steps "
    "ignore-short-write retry-failed-sync no-data-sync-in-recovery";

// A value is a number: one in a range, or the position of a word.
struct Key {
  std::string_view name;
  std::string_view words;
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  std::uint64_t (*get)(const Strategy&) = nullptr;
  void (*put)(Strategy&, std::uint64_t) = nullptr;
};

template <auto Member>
constexpr Key key(std::string_view name, std::string_view words, std::uint64_t least = 0,
                  std::uint64_t most = 0) {
  return {name,
          words,
          least,
          most,
          [](const Strategy& strategy) { return static_cast<std::uint64_t>(strategy.*Member); },
          [](Strategy& strategy, std::uint64_t value) {
            strategy.*Member = static_cast<std::decay_t<decltype(strategy.*Member)>>(value);
          }};
}

constexpr std::array kKeys{
    key<&Strategy::init>("init", "pwritev write fallocate sparse append"),
    key<&Strategy::init_sync>("init_sync", "off on"),
    Key{"segment_size", "", kPageSize, kMaxSegmentSize,
        [](const Strategy& strategy) { return strategy.segment_size.value_or(0); },
        [](Strategy& strategy, std::uint64_t value) { strategy.segment_size = value; }},
    key<&Strategy::sync>("sync", "fdatasync fsync open_datasync open_sync none"),
    key<&Strategy::blocks>("blocks", "", 1, kMaxBlocks),
    key<&Strategy::recycle>("recycle", "serial batched lean off"),
    key<&Strategy::segments>("segments", "", 1, kMaxSegments),
    key<&Strategy::concurrent>("concurrent", "off on"),
    key<&Strategy::fence>("fence", "wait writer-sync none"),
    key<&Strategy::twophase>("twophase", "at-checkpoint at-prepare"),
    key<&Strategy::twophase_file>("twophase_file", "rename in-place"),
    key<&Strategy::bug>("bug", kBugs),
};

std::vector<std::string> words_of(const Key& key) {
  const std::vector<std::string_view> words = split(key.words, ' ');
  return {words.begin(), words.end()};
}

const Key& find_key(std::string_view name) {
  return kKeys.at(choose("key", name, kKeys, &Key::name));
}

}  // namespace

std::uint64_t Strategy::segment_bytes() const {
  return segment_size.value_or(std::max(kDefaultSegmentSize, 2 * blocks * kPageSize));
}

void set(Strategy& strategy, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  const Key& found = find_key(trim(assignment.substr(0, equals)));
  if (equals == std::string_view::npos) fail("{0} needs a value: write {0}=VALUE", found.name);
  const std::string_view value = trim(assignment.substr(equals + 1));
  found.put(strategy, found.words.empty() ? whole_number(value, found.least, found.most)
                                          : choose(found.name, value, words_of(found)));
}

Strategy parse_strategy(std::string_view assignments) {
  Strategy strategy;
  for (const std::string_view word : split(assignments, ' ')) {
    if (!word.empty() && word != "defaults") set(strategy, word);
  }
  return strategy;
}

std::string assignment(const Strategy& strategy, std::string_view key) {
  const Key& found = find_key(key);
  const std::uint64_t value = found.get(strategy);
  return fmt::format("{}={}", key,
                     found.words.empty() ? std::to_string(value) : words_of(found)[value]);
}

std::vector<std::string> assignments(const Strategy& strategy) {
  std::vector<std::string> out;
  for (const Key& known : kKeys) {
    if (known.get(strategy) != known.get({})) out.push_back(assignment(strategy, known.name));
  }
  return out;
}

std::string text(const Strategy& strategy) {
  return strategy == Strategy{} ? "defaults"
                                : fmt::to_string(fmt::join(assignments(strategy), " "));
}

std::string key_summary() {
  std::vector<std::string> lines;
  for (const Key& known : kKeys) {
    if (known.words == kBugs) continue;
    std::vector<std::string> words = words_of(known);
    if (known.words.empty()) {
      words = {fmt::format("{} to {}", known.least, known.most)};
    } else {
      std::swap(words.front(), words[known.get({})]);
    }
    lines.push_back(fmt::format("{}={}", known.name, fmt::join(words, "|")));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

std::vector<Bug> all_bugs() {
  std::vector<Bug> bugs;
  for (std::size_t i = 1; i < split(kBugs, ' ').size(); ++i) bugs.push_back(static_cast<Bug>(i));
  return bugs;
}

std::string_view bug_name(Bug bug) {
  return split(kBugs, ' ').at(static_cast<std::size_t>(bug));
}

}  // namespace walcrash::wal
