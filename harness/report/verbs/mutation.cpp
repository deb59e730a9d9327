// The report of `mutate`.
#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"
#include "walcrash/report/text.h"
#include "walcrash/report/verbs/report.h"
#include "walcrash/trace/describe.h"

namespace walcrash::report {
namespace {

using trace::EventId;
using Descriptions = Table<EventId, trace::Description>;

constexpr std::size_t kMostNumbersShown = 6;

std::vector<std::uint32_t> numbers(const std::vector<EventId>& ids) {
  std::vector<std::uint32_t> all;
  for (const EventId id : ids) all.push_back(index_of(id) + 1);
  return all;
}

std::string numbers_text(const std::vector<EventId>& ids) {
  std::vector<std::uint32_t> shown = numbers(ids);
  if (ids.size() <= kMostNumbersShown) return fmt::to_string(fmt::join(shown, ", "));
  shown.resize(kMostNumbersShown);
  return fmt::format("{} and {} more", fmt::join(shown, ", "), ids.size() - shown.size());
}

Json need_json(std::optional<bool> needed) {
  return needed ? Json(*needed) : Json();
}

GridCell need_cell(const result::Result& trial) {
  const std::optional<bool> needed = vet::shows_need(trial);
  if (!needed) return {"unknown", Tone::kWarning};
  if (*needed) return {"needed"};
  if (trial.scope.cover == result::Rung::kAll) return {"redundant", Tone::kGood};
  return {fmt::format("no need in {}", rung_name(trial.scope.cover))};
}

// The finding that shows the group to be needed.
const result::Finding* reason_for(const vet::SyncGroup& group) {
  for (const result::Result& trial : group.trials) {
    for (const result::Finding& finding : trial.violations) {
      if (!finding.accepted) return &finding;
    }
  }
  return nullptr;
}

Json syncs_json(const vet::Mutation& mutation, const Descriptions& calls) {
  std::map<EventId, Json> in_order;
  for (const vet::SyncGroup& group : mutation.groups) {
    Json models;
    for (const result::Result& trial : group.trials)
      models[trial.model] = need_json(vet::shows_need(trial));
    for (const EventId id : group.syncs) {
      in_order[id] = {
          {"call", mutation.trace->names[mutation.trace->events[id].call]},
          {"path", calls[id].path},
          {"needed", need_json(group.needed())},
          {"number", index_of(id) + 1},
          {"group", index_of(group.syncs.front()) + 1},
          {"models", models},
      };
    }
    if (const auto* finding = reason_for(group))
      in_order[group.syncs.front()]["violation"] = json(*finding);
  }
  Json syncs = Json::array();
  for (auto& [id, sync] : in_order) syncs.push_back(std::move(sync));
  return syncs;
}

std::string removable_text(const vet::Mutation& mutation) {
  if (mutation.removable.empty()) return "No sync was shown to be redundant.\n";
  const std::string count = counted(mutation.removable.size(), "sync");
  const result::Rung cover = mutation.baseline.front().scope.cover;
  if (cover == result::Rung::kAll) {
    return fmt::format("{} can go together, as was proved: {}.\n", count,
                       numbers_text(mutation.removable));
  }
  return fmt::format(
      "Without {} at once, the rung {} is still covered: {}. Other crash states may need them.\n",
      count, rung_name(cover), numbers_text(mutation.removable));
}

}  // namespace

Report report_of(const vet::Mutation& mutation, TextStyle style) {
  const trace::Trace& trace = *mutation.trace;
  const Descriptions calls = trace::describe_all(trace);
  Report report = report_of(mutation.baseline, style);
  report.text = text(mutation.baseline, style);
  report.json["syncs"] = syncs_json(mutation, calls);
  report.json["removable"] = numbers(mutation.removable);

  Grid& grid = report.grids.emplace_back(Grid{.headings = {"calls", "sync", "by"}});
  for (const result::Result& result : mutation.baseline) grid.headings.push_back(result.model);
  for (const vet::SyncGroup& group : mutation.groups) {
    const trace::Event& event = trace.events[group.syncs.front()];
    const trace::Description& call = calls[group.syncs.front()];
    const std::string label = fmt::format(
        "{} {}", call.kind, group.syncs.size() > 1 ? mask_numbers(call.path) : call.path);
    const std::string& source = trace.sites[event.site].source;
    grid.rows.push_back({{numbers_text(group.syncs)},
                         {label},
                         {source.empty() ? trace.processes[event.process].name : source}});
    std::ranges::transform(group.trials, std::back_inserter(grid.rows.back()), need_cell);
    if (const result::Finding* finding = reason_for(group)) {
      report.text +=
          "\n" +
          text(*finding, fmt::format("Without {} ({})", numbers_text(group.syncs), label), style);
    }
  }
  report.text += mutation.groups.empty()
                     ? "\nThe trace has no syncs.\n"
                     : "\n" + text(grid, style) + "\n" + removable_text(mutation);
  if (result::worst_past_accepted(mutation.baseline) == result::Verdict::kViolation) {
    report.text += "Where the whole trace is a violation, no sync can be judged.\n";
  }
  return report;
}

}  // namespace walcrash::report
