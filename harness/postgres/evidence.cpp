#include "walcrash/postgres/evidence.h"

#include <set>

#include <fmt/core.h>

#include "walcrash/postgres/calls.h"

namespace walcrash::postgres {
namespace {

using result::Call;

// As in "4711" for a mark that ends "in backend 4711".
std::string backend_of(const Call& mark) {
  const std::size_t start = mark.text.rfind(' ') + 1;
  return mark.text.substr(start, mark.text.size() - start - 1);
}

std::size_t segments_written(scenario::Calls calls) {
  std::set<std::string> paths;
  for (const Call& call : calls) {
    if (call.kind == "write" && call.path.starts_with("pg_wal/0")) paths.insert(call.path);
  }
  return paths.size();
}

// It takes two marks: what the first reports may have been seen before these calls.
bool kept_waiting(scenario::Calls calls) {
  return std::ranges::count_if(calls, [](const Call& call) {
           return mark(scenario::Calls(&call, 1), "waiting racer") != nullptr;
         }) >= 2;
}

}  // namespace

std::optional<scenario::Miss> missed_commits(scenario::Calls calls) {
  const Call* last = mark(calls, "committed last");
  if (last == nullptr) return scenario::Miss{"the last commit was not acknowledged"};
  if (segments_written(calls) == 0) return scenario::Miss{"no commit reached the WAL"};
  if (!any(between(calls, mark(calls, "committed first"), last), "write", "global/pg_control")) {
    return scenario::Miss{"no checkpoint fell between the commits"};
  }
  return std::nullopt;
}

std::optional<scenario::Miss> missed_creation(scenario::Calls calls) {
  const Call* across = mark(calls, "committed across");
  if (across == nullptr || segments_written(calls.first(across->number)) < 2) {
    return scenario::Miss{"no commit crossed the end of a segment"};
  }
  const Call* commit = mark(calls, "committed creator");
  const auto by_committer = [&](const Call& call) {
    return creates_segment(call) && call.process.ends_with("[" + backend_of(*commit) + "]");
  };
  if (commit == nullptr || first(between(calls, across, commit), by_committer) == nullptr) {
    return scenario::Miss{"no segment was created by the committing backend"};
  }
  return std::nullopt;
}

std::optional<scenario::Miss> missed_recycling(scenario::Calls calls) {
  // The setup leaves six, but a low max_wal_size has some of them removed instead.
  if (std::ranges::count_if(calls, recycles_segment) < 2) {
    return scenario::Miss{"the checkpoint did not recycle several segments"};
  }
  const Call* recycling = first(calls, recycles_segment);
  if (!any(between(calls, recycling, mark(calls, "committed first")), "write", recycling->path)) {
    return scenario::Miss{"no commit went into a recycled segment"};
  }
  return std::nullopt;
}

// The window has two ends. On most filesystems the checkpointer's first sync after the rename makes
// the new name durable, but only that of pg_wal is sure to. The commit must come before each of
// them, unless it was kept waiting up to there.
std::optional<scenario::Miss> missed_window(scenario::Calls calls) {
  const Call* recycling = first(calls, recycles_segment);
  if (recycling == nullptr) return scenario::Miss{"no segment was recycled"};
  if (!any(after(calls, recycling), "write", recycling->path)) {
    return scenario::Miss{"no commit went into the recycled segment"};
  }
  scenario::Miss miss{
      "no commit was acknowledged, or kept waiting, while the segment was being recycled"};
  bool hit = true;
  const Call* start = recycling;
  for (const std::string& path : {recycling->path, std::string("pg_wal")}) {
    const Call* sync = first(after(calls, start), [&](const Call& call) {
      return is_sync(call) && call.process == recycling->process && call.path == path;
    });
    if (sync == nullptr) continue;
    hit = hit && (mark(between(calls, recycling, sync), "committed racer") != nullptr ||
                  kept_waiting(between(calls, start, sync)));
    miss.to_hold.push_back(*sync);
    start = sync;
  }
  return hit ? std::nullopt : std::optional(miss);
}

std::optional<scenario::Miss> missed_state_files(scenario::Calls calls) {
  const Call* finish = mark(calls, "committing kept");
  if (!any(between(calls, mark(calls, "prepared dropped"), finish), "write", "pg_twophase/")) {
    return scenario::Miss{"no checkpoint wrote a prepared transaction to pg_twophase"};
  }
  if (!any(after(calls, finish), "unlink", "pg_twophase/")) {
    return scenario::Miss{"no file in pg_twophase was removed"};
  }
  return std::nullopt;
}

std::optional<scenario::Miss> missed_straddler(scenario::Calls calls) {
  const scenario::Calls prepared =
      between(calls, mark(calls, "prepared straddler"), mark(calls, "committing straddler"));
  if (any(prepared, "write", "pg_twophase/")) return std::nullopt;
  return scenario::Miss{"no checkpoint wrote the straddling transaction to pg_twophase"};
}

std::optional<scenario::Miss> missed_padding(scenario::Calls calls) {
  const Call* creation = first(calls, [](const Call& call) { return call.kind == "create"; });
  if (!any(calls, "rename", "0") || mark(after(calls, creation), "flushed") == nullptr) {
    return scenario::Miss{"pg_receivewal did not finish one segment and flush into the next"};
  }
  return std::nullopt;
}

}  // namespace walcrash::postgres
