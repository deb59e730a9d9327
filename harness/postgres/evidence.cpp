#include "walcrash/postgres/evidence.h"

#include <fnmatch.h>

#include <algorithm>

#include "walcrash/base/text.h"

namespace walcrash::postgres {
namespace {

using result::Call;
using scenario::Calls;

// Older versions give a segment its new name by link.
constexpr const char* kRecycling = "@(rename|link) pg_wal/0* pg_wal/0*";

std::size_t count(Calls calls, const std::string& pattern, std::string_view path = {}) {
  return static_cast<std::size_t>(std::ranges::count_if(
      calls, [&](const Call& call) { return matches(pattern, call.text, path); }));
}

bool shows(const Evidence::Sight& sight, Calls calls) {
  return std::ranges::any_of(calls, [&](const Call& first) {
    if (!matches(sight.calls.front(), first.text)) return false;
    auto next = sight.calls.begin() + 1;
    for (const Call& call : calls.subspan(first.number)) {
      if (next != sight.calls.end() && matches(*next, call.text, first.path)) ++next;
    }
    return next == sight.calls.end();
  });
}

// The window has two ends. On most filesystems the checkpointer's first sync after the rename makes
// the new name durable, but only that of pg_wal is sure to. The commit must come before each of
// them, unless the gate has shown that it cannot.
std::optional<scenario::Miss> missed_window(const std::string& racer, Calls calls) {
  const auto recycling =
      std::ranges::find_if(calls, [](const Call& call) { return matches(kRecycling, call.text); });
  if (recycling == calls.end()) return scenario::Miss{"no segment was recycled"};
  if (count({recycling, calls.end()}, "write {path} *", recycling->path) == 0) {
    return scenario::Miss{"no commit went into the recycled segment"};
  }
  scenario::Miss miss{
      "no commit was acknowledged, or kept waiting, while the segment was being recycled"};
  bool hit = true;
  auto start = recycling;
  for (const std::string& path : {recycling->path, std::string("pg_wal")}) {
    const auto sync = std::find_if(start, calls.end(), [&](const Call& call) {
      return call.process == recycling->process && matches("f?(data)sync {path}", call.text, path);
    });
    if (sync == calls.end()) continue;
    hit = hit && (count({recycling, sync}, racer) > 0 ||
                  count({start, sync}, "held: f?(data)sync {path}", path) > 0);
    miss.to_hold.push_back(*sync);
    start = sync;
  }
  return hit ? std::nullopt : std::optional(miss);
}

}  // namespace

bool matches(std::string pattern, const std::string& text, std::string_view path) {
  constexpr std::string_view kPath = "{path}";
  for (std::size_t at = 0; (at = pattern.rfind(kPath)) != std::string::npos;) {
    pattern.replace(at, kPath.size(), literal_glob(path));
  }
  return ::fnmatch(pattern.c_str(), text.c_str(), FNM_EXTMATCH) == 0;
}

bool is_promise_of_sql(const Call& call) {
  return call.kind == "mark" && !matches(R"(mark "\[@(server|live|note)] *)", call.text);
}

std::optional<scenario::Miss> missed(const Evidence& evidence, Calls calls) {
  for (const Evidence::Sight& sight : evidence.sights) {
    if (!shows(sight, calls)) return scenario::Miss{sight.complaint};
  }
  return evidence.racer ? missed_window(*evidence.racer, calls) : std::nullopt;
}

}  // namespace walcrash::postgres
