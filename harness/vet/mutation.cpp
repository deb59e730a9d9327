#include "walcrash/vet/mutation.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/model/model.h"
#include "walcrash/result/standing.h"
#include "walcrash/scenario/pipeline.h"
#include "walcrash/trace/describe.h"

namespace walcrash::vet {
namespace {

using trace::EventId;
using trace::InodeId;

// The inodes that an action bears on, once it has been applied to `tree`.
std::vector<InodeId> touched(const trace::Action& action, const trace::Tree& tree) {
  using Inodes = std::vector<InodeId>;
  const auto named = [&](trace::Entry entry) {
    return Inodes{entry.directory, tree.lookup(entry).value_or(entry.directory)};
  };
  return std::visit(
      [&](const auto& each) -> Inodes {
        if constexpr (requires { each.to; }) {
          return named(each.to);
        } else if constexpr (requires { each.entry; }) {
          return named(each.entry);
        } else if constexpr (requires { each.inode; }) {
          return {each.inode};
        } else {
          return {};
        }
      },
      action);
}

class Trials {
 public:
  Trials(const scenario::Settings& settings, const sim::TracePtr& trace)
      : models_(model::load_all(settings.models)),
        prover_(trace, scenario::checks_for(settings, trace->recording)),
        search_(scenario::search_from_now(settings)) {
    for (const model::Model& model : models_) baseline_.push_back(prover_.prove(model, search_));
    search_.announce = nullptr;
    search_.repair = false;
    search_.keep_going = false;
  }

  const std::vector<result::Result>& baseline() const { return baseline_; }
  bool any_bounded() const { return any_bounded_; }

  std::vector<result::Result> without(const std::vector<EventId>& syncs) {
    search_.dropped_syncs = syncs;
    std::vector<result::Result> trials;
    for (std::size_t i = 0; i < models_.size(); ++i) {
      const bool is_broken = shows_need(baseline_[i]).value_or(false);
      trials.push_back(is_broken || search_.deadline.passed()
                           ? result::Result{.model = models_[i].name}
                           : prover_.prove(models_[i], search_));
      trials.back().calls.reset();  // a copy of the whole trace for each trial is too much
      if (!shows_need(trials.back())) any_bounded_ = true;
    }
    return trials;
  }

 private:
  std::vector<model::Model> models_;
  explore::Prover prover_;
  explore::Options search_;
  std::vector<result::Result> baseline_;
  bool any_bounded_ = false;
};

std::vector<EventId> merged(std::vector<EventId> some, const std::vector<EventId>& more) {
  some.insert(some.end(), more.begin(), more.end());
  std::ranges::sort(some);
  return some;
}

// Two syncs that are each redundant may stand in for one another. So all are tried at once, and
// failing that, the set grows one group at a time.
void find_removable(Mutation& mutation, Trials& trials) {
  const auto can_go = [&](const std::vector<EventId>& syncs) {
    return SyncGroup{syncs, trials.without(syncs)}.needed() == false;
  };
  std::vector<const SyncGroup*> redundant;
  std::vector<EventId> all;
  for (const SyncGroup& group : mutation.groups) {
    if (group.needed() != false) continue;
    redundant.push_back(&group);
    all = merged(std::move(all), group.syncs);
  }
  if (redundant.size() < 2 || can_go(all)) {
    mutation.removable = all;
    return;
  }
  for (const SyncGroup* group : redundant) {
    std::vector<EventId> more = merged(mutation.removable, group->syncs);
    if (mutation.removable.empty() || can_go(more)) mutation.removable = std::move(more);
  }
}

}  // namespace

std::optional<bool> shows_need(const result::Result& trial) {
  const result::Verdict verdict = result::verdict_past_accepted(trial);
  if (verdict == result::Verdict::kBounded) return std::nullopt;
  return verdict == result::Verdict::kViolation;
}

std::optional<bool> SyncGroup::needed() const {
  std::optional<bool> answer = false;
  for (const result::Result& trial : trials) {
    const std::optional<bool> need = shows_need(trial);
    if (need == true) return true;
    if (!need) answer.reset();
  }
  return answer;
}

std::vector<std::vector<EventId>> group_syncs(const trace::Trace& trace) {
  using Key =
      std::tuple<trace::ProcessId, std::uint64_t, std::string_view, std::string, std::string_view>;
  std::map<Key, std::size_t> positions;
  std::map<InodeId, std::string_view> last_kind;
  std::vector<std::vector<EventId>> groups;
  trace::Tree tree(trace);
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    const trace::Event& event = trace.events[id_at<EventId>(i)];
    const trace::Description call = trace::describe(trace, tree, event);
    if (const auto* sync = std::get_if<trace::Sync>(&event.action)) {
      const std::uint64_t site = trace.sites[event.site].key;
      const Key key{event.process, site, call.kind, mask_numbers(call.path),
                    last_kind[sync->inode]};
      const std::size_t position =
          site == 0 ? groups.size() : positions.try_emplace(key, groups.size()).first->second;
      if (position == groups.size()) groups.emplace_back();
      groups[position].push_back(id_at<EventId>(i));
    }
    tree.apply(event.action);
    for (const InodeId inode : touched(event.action, tree)) last_kind[inode] = call.kind;
  }
  return groups;
}

Mutation mutate(const scenario::Settings& settings, const sim::TracePtr& trace,
                const std::string& only) {
  record::require_change(*trace);
  std::vector<std::vector<EventId>> groups = group_syncs(*trace);
  if (!only.empty()) {
    const auto calls = trace::describe_all(*trace);
    std::erase_if(groups, [&](const std::vector<EventId>& syncs) {
      return !glob_matches(only, calls[syncs.front()].text);
    });
    if (groups.empty()) fail("no sync matches '{}'; one reads like 'fsync data/log'", only);
  }
  Trials trials(settings, trace);
  Mutation mutation{.trace = trace, .baseline = trials.baseline()};
  for (const std::vector<EventId>& syncs : groups) {
    mutation.groups.push_back({syncs, trials.without(syncs)});
  }
  find_removable(mutation, trials);
  if (trials.any_bounded() &&
      result::worst_past_accepted(mutation.baseline) != result::Verdict::kViolation) {
    for (result::Result& result : mutation.baseline) {
      add_limit(result, {.text = "Some trials without a sync were bounded, and show nothing."});
    }
  }
  return mutation;
}

}  // namespace walcrash::vet
