#include "walcrash/cli/verbs/mutate.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"
#include "walcrash/cli/options.h"
#include "walcrash/cli/outputs.h"
#include "walcrash/cli/traces.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/report/json.h"
#include "walcrash/report/text.h"
#include "walcrash/trace/describe.h"
#include "walcrash/vet/mutation.h"

namespace walcrash::cli {
namespace {

using report::Json;
using trace::EventId;

constexpr std::size_t kMostNumbersShown = 6;

std::uint32_t number(EventId id) {
  return index_of(id) + 1;
}

std::string numbers(const std::vector<EventId>& ids) {
  std::vector<std::string> shown;
  for (const EventId id : std::span(ids).first(std::min(ids.size(), kMostNumbersShown))) {
    shown.push_back(std::to_string(number(id)));
  }
  const std::size_t more = ids.size() - shown.size();
  return fmt::to_string(fmt::join(shown, ", ")) +
         (more > 0 ? fmt::format(" and {} more", more) : "");
}

Json json(std::optional<bool> needed) {
  return needed ? Json(*needed) : Json();
}

// The finding that shows the group to be needed.
const result::Finding* reason(const vet::SyncGroup& group) {
  for (const result::Result& trial : group.trials) {
    for (const result::Finding& finding : trial.violations) {
      if (!finding.accepted) return &finding;
    }
  }
  return nullptr;
}

// A mutation in each of its forms.
class Sheet {
 public:
  Sheet(const trace::Trace& trace, const vet::Mutation& mutation)
      : trace_(&trace), mutation_(&mutation), calls_(trace::describe_all(trace)) {}

  report::Grid grid() const {
    report::Grid grid{.headings = {"calls", "sync", "by"}};
    for (const result::Result& result : mutation_->baseline) grid.headings.push_back(result.model);
    for (const vet::SyncGroup& group : mutation_->groups) {
      const trace::Event& event = trace_->events[group.syncs.front()];
      const std::string& source = trace_->sites[event.site].source;
      auto& row = grid.rows.emplace_back();
      row = {{numbers(group.syncs)},
             {label(group)},
             {source.empty() ? trace_->processes[event.process].name : source}};
      for (const result::Result& trial : group.trials) row.push_back(cell(vet::shows_need(trial)));
    }
    return grid;
  }

  std::string text(report::TextStyle style) const {
    if (mutation_->groups.empty()) return "\nThe trace has no syncs.\n";
    std::string out;
    for (const vet::SyncGroup& group : mutation_->groups) {
      if (const result::Finding* finding = reason(group)) {
        const std::string title =
            fmt::format("Without {} ({})", numbers(group.syncs), label(group));
        out += "\n" + report::text(*finding, title, style);
      }
    }
    out += "\n" + report::text(grid(), style) + "\n";
    if (mutation_->removable.empty()) return out + "No sync was shown to be redundant.\n";
    if (cover() != result::Rung::kAll) {
      return out + fmt::format(
                       "Without {} at once, the rung {} is still covered: {}. Other crash states "
                       "may need them.\n",
                       counted(mutation_->removable.size(), "sync"), rung_name(cover()),
                       numbers(mutation_->removable));
    }
    return out + fmt::format("{} can go together, as was proved: {}.\n",
                             counted(mutation_->removable.size(), "sync"),
                             numbers(mutation_->removable));
  }

  Json document() const {
    std::map<EventId, Json> in_order;
    for (const vet::SyncGroup& group : mutation_->groups) {
      for (const EventId id : group.syncs) in_order[id] = element(id, group);
    }
    Json::Array syncs;
    for (auto& [id, sync] : in_order) syncs.push_back(std::move(sync));
    Json::Array removable;
    for (const EventId id : mutation_->removable) removable.emplace_back(number(id));
    return report::json(mutation_->baseline).set("syncs", syncs).set("removable", removable);
  }

 private:
  result::Rung cover() const { return mutation_->baseline.front().scope.cover; }

  report::GridCell cell(std::optional<bool> needed) const {
    if (!needed) return {"unknown", report::Tone::kWarning};
    if (!*needed && cover() != result::Rung::kAll)
      return {fmt::format("no need in {}", rung_name(cover()))};
    return *needed ? report::GridCell{"needed"}
                   : report::GridCell{"redundant", report::Tone::kGood};
  }

  std::string label(const vet::SyncGroup& group) const {
    const trace::Description& call = calls_[group.syncs.front()];
    return fmt::format("{} {}", call.kind,
                       group.syncs.size() > 1 ? mask_numbers(call.path) : call.path);
  }

  Json element(EventId id, const vet::SyncGroup& group) const {
    Json models;
    for (const result::Result& trial : group.trials) {
      models.set(trial.model, json(vet::shows_need(trial)));
    }
    Json sync = Json::Object{
        {"call", trace_->names[trace_->events[id].call]},
        {"path", calls_[id].path},
        {"needed", json(group.needed())},
        {"number", number(id)},
        {"group", number(group.syncs.front())},
        {"models", models},
    };
    const result::Finding* finding = id == group.syncs.front() ? reason(group) : nullptr;
    if (finding != nullptr) sync.set("violation", report::json(*finding));
    return sync;
  }

  const trace::Trace* trace_;
  const vet::Mutation* mutation_;
  Table<EventId, trace::Description> calls_;
};

int mutate(const std::string& path, scenario::Settings& settings, Outputs& outputs) {
  const sim::TracePtr trace = load_trace(path);
  settings.recording.directory = trace->recording.directory;
  outputs.watch(settings.search);
  vet::Mutation mutation = vet::mutate(settings, trace);
  for (result::Result& result : mutation.baseline) add_replay_commands(result, path, settings);
  return conclude_mutation(*trace, std::move(mutation), outputs);
}

}  // namespace

int conclude_mutation(const trace::Trace& trace, vet::Mutation mutation, Outputs& outputs) {
  const bool is_broken = vet::SyncGroup{.trials = mutation.baseline}.needed().value_or(false);
  for (result::Result& result : mutation.baseline) {
    if (mutation.complete || is_broken) continue;
    add_limit(result, {.text = "Some trials without a sync were bounded, and show nothing."});
  }

  const Sheet sheet(trace, mutation);
  outputs.write(mutation.baseline, {.json = sheet.document(), .grids = {sheet.grid()}});
  outputs.print(report::text(mutation.baseline, Outputs::style()) + sheet.text(Outputs::style()));
  if (is_broken) outputs.print("Where the whole trace is a violation, no sync can be judged.\n");
  return exit_code(mutation.baseline);
}

Verb mutate_verb() {
  Verb verb{
      .name = "mutate",
      .summary = "Drop each sync of a trace in turn, and say whether it is needed",
      .example = "walcrash mutate replace.trace --observe 'cat f' --model linux --model ext4",
  };
  const auto settings = std::make_shared<scenario::Settings>();
  const auto path = add_argument(verb, "TRACE", "A file from `walcrash record`");
  add_options(verb, settings, {Group::kChecker, Group::kModels, Group::kSearch, Group::kEffort});
  const auto outputs = Outputs::add_to(verb);
  verb.run = [=] { return mutate(*path, *settings, *outputs); };
  return verb;
}

}  // namespace walcrash::cli
