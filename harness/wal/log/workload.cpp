#include "walcrash/wal/log/workload.h"

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"

namespace walcrash::wal {
namespace {

using Kind = Step::Kind;

constexpr std::uint32_t kAnyNumber = std::numeric_limits<std::uint32_t>::max();
constexpr std::array<std::string_view, 7> kKinds{
    "commit",          "prepare", "commit-prepared", "rollback-prepared", "checkpoint",
    "checkpoint-keep", "wait"};

// The first commits write every page of a new segment, so that a full disk meets them before it
// meets a state file. The last two end where old records of the recycled segment begin.
constexpr std::string_view kStandard =
    "commit:600@segment-104 commit:2048@page-1000 commit:300@segment-8292 "
    "prepare:200 prepare:700 checkpoint-keep wait "
    "rollback-prepared:0 prepare:100 "
    "checkpoint commit-prepared:1 prepare:100 commit:600@segment-104 wait "
    "commit:100@page-0";

std::string_view name_of(Kind kind) {
  return kKinds.at(static_cast<std::size_t>(kind));
}

bool has_size(Kind kind) {
  return kind == Kind::kCommit || kind == Kind::kPrepare;
}

bool finishes(Kind kind) {
  return kind == Kind::kCommitPrepared || kind == Kind::kRollbackPrepared;
}

Placement parse_placement(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '-');
  if (parts.size() != 2 || (parts[0] != "page" && parts[0] != "segment")) {
    fail("a place is @page-BYTES or @segment-BYTES");
  }
  return {parts[0] == "page" ? Placement::Edge::kPage : Placement::Edge::kSegment,
          static_cast<std::uint32_t>(whole_number(parts[1], 0, kAnyNumber))};
}

Step parse_step(std::string_view word) {
  const std::vector<std::string_view> halves = split(word, '@');
  const std::vector<std::string_view> fields = split(halves[0], ':');
  Step step{.kind = static_cast<Kind>(choose("step", fields[0], kKinds))};
  const std::size_t most_parts = has_size(step.kind) || finishes(step.kind) ? 2 : 1;
  if (fields.size() > most_parts || halves.size() > most_parts) fail("it has too many parts");
  if (fields.size() == 2 && finishes(step.kind))
    step.which = whole_number(fields[1], 0, kAnyNumber);
  if (fields.size() == 2 && has_size(step.kind)) {
    step.size = whole_number(fields[1], kMinRecordSize, kMaxRecordSize);
  }
  if (halves.size() == 2) step.placement = parse_placement(halves[1]);
  return step;
}

// Never zero, so that a lost sector always shows.
std::string body_of(std::uint32_t id, std::size_t size) {
  std::string body(size, '\0');
  for (std::size_t i = 0; i < size; ++i) body[i] = static_cast<char>('a' + (hash_mix(id, i) % 26));
  return body;
}

}  // namespace

Workload standard_workload() {
  return parse_workload(kStandard);
}

Workload parse_workload(std::string_view text) {
  Workload workload;
  for (const std::string_view word : split(trim(text), ' ')) {
    if (word.empty()) continue;
    if (workload.size() == kMaxSteps) fail("a workload has at most {} steps", kMaxSteps);
    try {
      workload.push_back(parse_step(word));
    } catch (const Error& error) {
      fail("step {}, '{}': {}", workload.size() + 1, word, error.what());
    }
  }
  return workload;
}

std::string text(const Workload& workload) {
  std::vector<std::string> words;
  for (const Step& step : workload) {
    std::string& word = words.emplace_back(name_of(step.kind));
    if (!has_size(step.kind) && !finishes(step.kind)) continue;
    word += fmt::format(":{}", has_size(step.kind) ? step.size : step.which);
    if (step.placement.edge == Placement::Edge::kNone) continue;
    word +=
        fmt::format("@{}-{}", step.placement.edge == Placement::Edge::kPage ? "page" : "segment",
                    step.placement.before);
  }
  return fmt::to_string(fmt::join(words, " "));
}

std::vector<Planned> plan_records(const Workload& workload) {
  ensure(workload.size() <= kMaxSteps, "a workload is not too long");
  std::vector<Planned> plan;
  std::vector<std::uint32_t> open;
  for (const Step& step : workload) {
    Planned& planned = plan.emplace_back();
    const auto id = static_cast<std::uint32_t>(plan.size());
    if (has_size(step.kind)) {
      ensure(step.size >= kMinRecordSize && step.size <= kMaxRecordSize, "a record has a size");
      const bool prepares = step.kind == Kind::kPrepare;
      planned.record = {prepares ? Record::Kind::kPrepare : Record::Kind::kCommit, id,
                        body_of(id, step.size - kRecordHeaderSize)};
      if (prepares) open.push_back(id);
    } else if (finishes(step.kind) && !open.empty()) {
      const auto target = open.begin() + static_cast<std::ptrdiff_t>(step.which % open.size());
      planned.record = finish_record(step.kind == Kind::kCommitPrepared, id, *target);
      open.erase(target);
    } else {
      continue;
    }
    planned.placement = step.placement;
    planned.mark = fmt::format("{} {}", name_of(step.kind), id);
  }
  return plan;
}

Schedule parse_schedule(std::string_view text) {
  Schedule schedule;
  if (text == "none") return schedule;
  for (const std::string_view word : split(text, ',')) {
    const std::uint32_t point = whole_number(trim(word), 0, kAnyNumber);
    if (!schedule.empty() && point <= schedule.back()) fail("the numbers must rise, as in 3,17");
    schedule.push_back(point);
  }
  return schedule;
}

std::string text(const Schedule& schedule) {
  return schedule.empty() ? "none" : fmt::to_string(fmt::join(schedule, ","));
}

}  // namespace walcrash::wal
