#include "walcrash/findings/bad_step.h"

#include <algorithm>

#include <fmt/format.h>

#include "walcrash/trace/describe.h"

namespace walcrash::findings {
namespace {

constexpr std::string_view kTemporaryName =
    "The usual pattern is to write the file under a temporary name, fsync it, rename it, and fsync "
    "the directory.";

std::string_view pattern_for(const result::Call& call) {
  if (call.kind == "unlink") {
    return "Remove a name only once nothing needs it. To replace a file, rename the new one over "
           "it.";
  }
  if (call.kind == "rename" || call.kind == "link" || call.kind == "symlink" ||
      call.kind == "mkdir") {
    return "Publish a name last, once all that it refers to is there and synced.";
  }
  return kTemporaryName;
}

// The number of events with which the intact state last turned bad, given that it is bad after
// `bad`. It gallops back, and then bisects.
std::size_t turning_point(const std::function<bool(std::size_t)>& fails, std::size_t bad) {
  std::size_t good = bad;
  for (std::size_t step = 1; good > 0; step *= 2) {
    good -= std::min(step, good);
    if (good == 0 || !fails(good)) break;
    bad = good;
  }
  while (good + 1 < bad) {
    const std::size_t middle = (good + bad) / 2;
    (fails(middle) ? bad : good) = middle;
  }
  return bad;
}

bool is_killed_sync(const trace::Trace& trace, trace::EventId event) {
  const auto* fault = std::get_if<trace::Injected>(&trace.events[event].action);
  const std::string_view call = trace.names[trace.events[event].call];
  return fault != nullptr && (call == "fsync" || call == "fdatasync") &&
         std::string_view(trace.names[fault->text]).ends_with("killed");
}

}  // namespace

bool blame_workload(search::SearchContext& context, const Explainer& explainer,
                    const search::CheckedState& failing, result::Finding& finding) {
  const sim::Effects& all = context.effects();
  const auto fails = [&](std::size_t events) {
    return context.failure_in({failing.check, all.point_after(events)}).has_value();
  };
  std::size_t bad = failing.point.events;
  if (!failing.lost.empty()) {
    const auto is_bad_before = [&](sim::EffectId id) {
      bad = index_of(all.effects[id].event);
      return bad > 0 && all.point_after(bad).promises == failing.point.promises && fails(bad);
    };
    if (!is_bad_before(failing.lost.front()) && !is_bad_before(failing.lost.back())) return false;
  }
  if (bad == 0) return false;
  const auto culprit = id_at<trace::EventId>(turning_point(fails, bad) - 1);
  const result::Call& call = explainer.description().call(culprit);
  finding.bad_call = call;
  if (!failing.lost.empty()) {
    finding.cause = fmt::format("the workload passes through a bad state: {} {}", call.kind,
                                search::mask_names(call.path));
    finding.hints.emplace_back(
        "No sync can help: to kill the workload after that call would leave as bad a state.");
  }
  if (trace::is_change(all.trace().events[culprit].action))
    finding.hints.emplace_back(pattern_for(call));
  return true;
}

std::optional<trace::EventId> ignored_error(const Explainer& explainer,
                                            const search::CheckedState& failing) {
  const sim::Effects& all = explainer.effects();
  for (std::size_t i = 0; i < failing.point.events; ++i) {
    const auto event = id_at<trace::EventId>(i);
    const auto* sync = std::get_if<trace::Sync>(&all.trace().events[event].action);
    if (is_killed_sync(all.trace(), event) && !failing.lost.empty() &&
        all.effects[failing.lost.front()].event < event)
      return event;
    if (sync == nullptr || sync->error == 0) continue;
    const auto was_its_task = [&](sim::EffectId id) {
      const sim::Cell& cell = all.cells[all.effects[id].cell];
      return all.effects[id].event < event &&
             (cell.inode == sync->inode || all.trace().roots.is_synced_by(cell.inode, *sync));
    };
    if (std::ranges::any_of(failing.lost, was_its_task)) return event;
  }
  return std::nullopt;
}

void suggest_pattern(const Explainer& explainer, const search::CheckedState& failing,
                     result::Finding& finding) {
  const sim::Effects& all = explainer.effects();
  const auto is_of_content = [&](sim::EffectId id) {
    return (model::kData | model::kSize).has(all.effects[id].kind);
  };
  if (!std::ranges::all_of(failing.lost, is_of_content)) return;
  finding.hints.push_back(fmt::format(
      "No added sync fixes this, since a write can be torn until it is synced. {} For a log, give "
      "each record a checksum, and let recovery stop at the first bad one.",
      kTemporaryName));
}

}  // namespace walcrash::findings
