#include "walcrash/findings/repair_candidates.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"
#include "walcrash/trace/describe.h"

namespace walcrash::findings {
namespace {

using sim::EffectId;
using trace::EventId;
using trace::InodeId;

constexpr std::size_t kMaxSyncsNamed = 3;

// For each call, the inodes to sync, each with an effect that this would force.
using Culprits = std::map<EventId, std::map<InodeId, EffectId>>;

// A reused block is fixed by forcing the effect that freed it.
EffectId to_force(const sim::Effects& all, EffectId id) {
  if (all.effects[id].role != sim::Effect::Role::kReuse) return id;
  for (auto at = all.effects[id].dependents; at != sim::kNone<sim::EdgeId>;
       at = all.edges[at].next_dependent) {
    const EffectId dependent = all.edges[at].dependent;
    if (all.effects[dependent].role != sim::Effect::Role::kReuse) return dependent;
  }
  return id;
}

Culprits find_culprits(const Explainer& explainer, const search::CheckedState& failing) {
  const sim::Effects& all = explainer.effects();
  const Cause cause = explainer.cause(failing);
  Culprits culprits;
  for (std::size_t i = 0; i < all.effects.size(); ++i) {
    const auto id = id_at<EffectId>(i);
    const sim::Effect& effect = all.effects[id];
    if (effect.role == sim::Effect::Role::kJoin || effect.abandoned) continue;
    if (!cause.contains(explainer.cause_part(id))) continue;
    const EffectId forced = to_force(all, id);
    auto& targets = culprits[effect.event];
    targets[all.cells[all.effects[forced].cell].inode] = forced;
    if (effect.kind == model::Kind::kMoveOut) {
      targets[std::get<trace::Rename>(all.trace().events[effect.event].action).to.directory] =
          forced;
    }
  }
  return culprits;
}

// Syncs after the last culprit before each event that is a `limit`, unless the trace has forced it
// by then.
template <typename IsLimit>
std::vector<sim::AddedSync> place(const sim::Effects& all, const Culprits& culprits,
                                  IsLimit limit) {
  std::set<sim::AddedSync> syncs;
  std::map<InodeId, std::vector<EffectId>> open;
  for (const sim::CrashPoint& now : all.boundaries) {
    const auto event = id_at<EventId>(now.events);
    if (!all.trace().events.has(event) || limit(event)) {
      for (const auto& [inode, ids] : std::exchange(open, {})) {
        const auto in_flight = [&](EffectId id) { return all.effects[id].forced >= now.moment; };
        if (std::ranges::any_of(ids, in_flight)) {
          syncs.insert({index_of(all.effects[ids.back()].event) + 1, inode});
        }
      }
    }
    if (const auto found = culprits.find(event); found != culprits.end()) {
      for (const auto& [inode, id] : found->second) open[inode].push_back(id);
    }
  }
  return {syncs.begin(), syncs.end()};
}

std::string describe(const TraceDescription& description,
                     const std::vector<sim::AddedSync>& syncs) {
  std::vector<std::string> parts;
  for (const auto& [events, inode] :
       std::span(syncs).first(std::min(syncs.size(), kMaxSyncsNamed))) {
    const std::string path = description.path_after(inode, events);
    parts.push_back(fmt::format("fsync {} after {}", path == "." ? "the directory (.)" : path,
                                description.cite(id_at<EventId>(events - 1))));
  }
  if (syncs.size() > parts.size()) {
    parts.push_back("likewise after " + counted(syncs.size() - parts.size(), "more call"));
  }
  return fmt::to_string(fmt::join(parts, ", and "));
}

struct Race {
  EventId sync{};  // of the process that made the name
  EventId use{};   // another process's write to the file, before that
  InodeId directory{};
};

std::optional<Race> find_race(const Explainer& explainer, EffectId id) {
  const sim::Effects& all = explainer.effects();
  const auto& events = all.trace().events;
  const sim::Effect& effect = all.effects[id];
  const auto sync = explainer.forcing_sync(id);
  if (!sync || all.cells[effect.cell].kind != sim::Cell::Kind::kEntry) return std::nullopt;
  const trace::ProcessId owner = events[effect.event].process;
  if (events[*sync].process != owner) return std::nullopt;
  // Either half of a rename may stand for it, and the first is the one that names the file.
  const auto first = id_at<EffectId>(all.boundaries[index_of(effect.event)].issued);
  const auto named = sim::entry_inode(all.effects[first].value);
  for (std::size_t i = index_of(effect.event); i < index_of(*sync); ++i) {
    const auto use = id_at<EventId>(i);
    const auto* write = std::get_if<trace::Write>(&events[use].action);
    if (write != nullptr && write->inode == named && events[use].process != owner) {
      return Race{*sync, use, all.cells[all.effects[first].cell].inode};
    }
  }
  return std::nullopt;
}

std::optional<Race> find_race(const Explainer& explainer, const search::CheckedState& failing) {
  if (failing.lost.size() != 1) return std::nullopt;
  return find_race(explainer, failing.lost.front());
}

// A second sync by the process that made the name would only move the window, so the user syncs.
RepairCandidate by_the_user(const Explainer& explainer, const Culprits& culprits,
                            const Race& race) {
  const TraceDescription& description = explainer.description();
  RepairCandidate candidate;
  for (const auto& [event, targets] : culprits) {
    if (const auto each = find_race(explainer, targets.begin()->second)) {
      candidate.syncs.push_back({index_of(each->use), each->directory});
    }
  }
  candidate.text = fmt::format("in {}, fsync {} before {}", description.call(race.use).process,
                               description.path_after(race.directory, index_of(race.use)),
                               description.cite(race.use));
  if (candidate.syncs.size() > 1) candidate.text += ", and before the other calls like it";
  return candidate;
}

}  // namespace

std::vector<RepairCandidate> repair_candidates(const Explainer& explainer,
                                               const search::CheckedState& failing) {
  const sim::Effects& all = explainer.effects();
  const Culprits culprits = find_culprits(explainer, failing);
  if (const auto race = find_race(explainer, failing)) {
    return {by_the_user(explainer, culprits, *race)};
  }
  const auto is_promise = [&](EventId event) {
    return std::ranges::binary_search(all.catalog->promises, event);
  };
  const auto is_change = [&](EventId event) {
    return is_promise(event) || trace::is_change(all.trace().events[event].action);
  };
  const auto is_other_change = [&](EventId event) {
    return is_change(event) && !culprits.contains(event);
  };
  std::vector<RepairCandidate> found;
  for (const auto& syncs : {place(all, culprits, is_promise), place(all, culprits, is_other_change),
                            place(all, culprits, is_change)}) {
    if (syncs.empty() || (!found.empty() && found.back().syncs == syncs)) continue;
    found.push_back({syncs, describe(explainer.description(), syncs)});
  }
  return found;
}

std::optional<std::string> race_hint(const Explainer& explainer,
                                     const search::CheckedState& failing) {
  const auto race = find_race(explainer, failing);
  if (!race) return std::nullopt;
  const TraceDescription& description = explainer.description();
  return fmt::format(
      "This is a race: {} makes the name durable with {}, but {} uses the file before that, in {}. "
      "It must wait for that sync, or make its own.",
      description.call(race->sync).process, description.cite(race->sync),
      description.call(race->use).process, description.cite(race->use));
}

}  // namespace walcrash::findings
