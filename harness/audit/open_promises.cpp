// Each change is in flight for a stretch of the promises. One sweep over the promises keeps the
// changes of each call site that are in flight at the current one.
#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "walcrash/audit/audited_trace.h"
#include "walcrash/base/stop.h"
#include "walcrash/findings/trace_description.h"
#include "walcrash/search/judge/writers.h"

namespace walcrash::audit {
namespace {

constexpr std::size_t kMostListedPromises = 1000;
constexpr std::size_t kMostListedSyncs = 10;

struct Remedy {
  std::string_view call;  // as in NeededSync
  InodeId inode{};

  auto operator<=>(const Remedy&) const = default;
};

// What one call did that one sync would force.
struct OpenChange {
  EventId event{};
  Remedy remedy;
  std::uint32_t site = 0;
  std::uint32_t begin = 0;  // the promises at which it is in flight, by their positions
  std::uint32_t end = 0;
};

bool has_barrier(const model::Model& model, model::Call call, model::Kind kind, bool on_directory) {
  using Scope = model::Barrier::Scope;
  using Target = model::Barrier::Target;
  // A name is forced through the directory that holds it, and all else through its own inode.
  const model::Set<Scope> scopes =
      model::kEntry.has(kind)
          ? model::Set<Scope>{Scope::kDirectory, Scope::kBothDirectories, Scope::kFilesystem}
          : model::Set<Scope>{Scope::kFile, Scope::kFilesystem};
  return std::ranges::any_of(model.rules, [&](const model::Rule& rule) {
    const auto* barrier = std::get_if<model::Barrier>(&rule.body);
    return barrier != nullptr && barrier->calls.has(call) && barrier->forces.has(kind) &&
           scopes.has(barrier->within) &&
           barrier->on != (on_directory ? Target::kFile : Target::kDirectory);
  });
}

class OpenChanges {
 public:
  explicit OpenChanges(const AuditedTrace& audited)
      : audited_(&audited), promises_(&audited.effects().catalog->promises) {
    for (const EventId promise : *promises_) moments_.push_back(audited.moment_at(promise));
    const std::map<EventId, EventId> deferred = search::Writers(audited.trace()).deferred();
    for (std::size_t i = 0; i < audited.trace().events.size(); ++i) {
      throw_if_interrupted();
      const auto event = id_at<EventId>(i);
      const auto later = deferred.find(event);
      add(event, later == deferred.end() ? event : later->second);
    }
  }

  std::vector<OpenChange>& all() { return changes_; }
  std::size_t site_count() const { return sites_.size(); }

 private:
  std::uint32_t first_promise_from(EventId event) const {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(*promises_, event) -
                                      promises_->begin());
  }

  // No promise before `promised_from` speaks for the event.
  void add(EventId event, EventId promised_from) {
    const sim::Effects& all = audited_->effects();
    const std::size_t first_own = changes_.size();
    for (const EffectId id : audited_->changes_of(event)) {
      const sim::Effect& effect = all.effects[id];
      const sim::Cell& cell = all.cells[effect.cell];
      const AuditedTrace::Life life = audited_->life_of(cell.inode);
      const auto settled = static_cast<std::uint32_t>(
          std::ranges::upper_bound(moments_, audited_->settled_by(id)) - moments_.begin());
      OpenChange change{.event = event,
                        .begin = first_promise_from(std::max(promised_from, life.begin)),
                        .end = std::min(settled, first_promise_from(life.end))};
      if (change.begin >= change.end || audited_->is_ignored(cell)) continue;
      if (changes_.size() == first_own) {
        const auto next = static_cast<std::uint32_t>(sites_.size());
        change.site = sites_.try_emplace(audited_->site_of(event, cell.inode), next).first->second;
      } else {
        change.site = changes_.back().site;
      }
      merge(change, remedy_for(effect, cell.inode), first_own);
      if (effect.kind == model::Kind::kMoveOut) {
        const auto& move = std::get<trace::Rename>(all.trace().events[event].action);
        merge(change, remedy_for(effect, move.to.directory), first_own);
      }
    }
  }

  void merge(OpenChange change, Remedy remedy, std::size_t first_own) {
    for (OpenChange& own : std::span(changes_).subspan(first_own)) {
      if (own.remedy != remedy) continue;
      own.end = std::max(own.end, change.end);
      return;
    }
    change.remedy = remedy;
    changes_.push_back(change);
  }

  Remedy remedy_for(const sim::Effect& effect, InodeId inode) const {
    const trace::Trace& trace = audited_->trace();
    const bool is_directory = trace.inodes[inode].type == trace::FileType::kDirectory;
    if (effect.abandoned) return {"", inode};
    if (has_barrier(audited_->model(), model::Call::kFsync, effect.kind, is_directory))
      return {"fsync", inode};
    if (has_barrier(audited_->model(), model::Call::kSyncfs, effect.kind, /*on_directory=*/true))
      return {"syncfs", trace.roots.holding(inode)};
    return {"", inode};
  }

  const AuditedTrace* audited_;
  const std::vector<EventId>* promises_;
  std::vector<sim::Moment> moments_;  // by promise
  std::map<CallSite, std::uint32_t> sites_;
  std::vector<OpenChange> changes_;
};

// The changes that are in flight at one promise.
class Flight {
 public:
  explicit Flight(std::size_t sites) : sites_(sites) {}

  void add(const OpenChange& change) {
    ++sites_[change.site].calls[change.event];
    ++sites_[change.site].remedies[change.remedy];
    open_.insert(change.site);
  }

  void remove(const OpenChange& change) {
    Site& site = sites_[change.site];
    if (--site.calls[change.event] == 0) site.calls.erase(change.event);
    if (--site.remedies[change.remedy] == 0) site.remedies.erase(change.remedy);
    if (site.calls.empty()) open_.erase(change.site);
  }

  const std::set<std::uint32_t>& open_sites() const { return open_; }

  std::vector<InFlight> list(const AuditedTrace& audited, const trace::Tree& names) const {
    std::vector<InFlight> all;
    for (const std::uint32_t number : open_) {
      const auto& [calls, remedies] = sites_[number];
      const EventId first = calls.begin()->first;
      InFlight& entry = all.emplace_back(InFlight{.calls = {numbered(first), calls.size()},
                                                  .sync_count = remedies.size(),
                                                  .forced_by = forcing_sync(audited, first)});
      for (const auto& [remedy, count] : remedies) {
        if (entry.syncs.size() == kMostListedSyncs) break;
        entry.syncs.push_back({std::string(remedy.call), names.path(remedy.inode)});
      }
    }
    std::ranges::sort(all, {}, [](const InFlight& entry) { return entry.calls.first.number; });
    return all;
  }

 private:
  // Each with the number of its changes.
  struct Site {
    std::map<EventId, std::uint32_t> calls;
    std::map<Remedy, std::uint32_t> remedies;
  };

  static std::optional<result::Call> forcing_sync(const AuditedTrace& audited, EventId event) {
    sim::Moment last = 0;
    for (const EffectId id : audited.changes_of(event))
      last = std::max(last, audited.settled_by(id));
    const std::vector<sim::CrashPoint>& boundaries = audited.effects().boundaries;
    const auto after = std::ranges::upper_bound(boundaries, last, {}, &sim::CrashPoint::moment);
    if (after == boundaries.end()) return std::nullopt;
    return numbered(id_at<EventId>(after->events - 1));
  }

  std::vector<Site> sites_;
  std::set<std::uint32_t> open_;
};

}  // namespace

void find_open_promises(const AuditedTrace& audited, Audit& audit) {
  const trace::Trace& trace = audited.trace();
  OpenChanges changes(audited);
  std::vector<OpenChange>& by_begin = changes.all();
  std::vector<OpenChange> by_end = by_begin;
  std::ranges::sort(by_begin, {}, &OpenChange::begin);
  std::ranges::sort(by_end, {}, &OpenChange::end);
  auto coming = by_begin.begin();
  auto going = by_end.begin();

  Flight flight(changes.site_count());
  std::map<std::set<std::uint32_t>, std::size_t> listed;  // by their sites: places in audit.open
  trace::Tree names(trace);
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    const auto event = id_at<EventId>(i);
    findings::apply_names(names, trace.events[event]);
    const bool is_exit = std::holds_alternative<trace::Exit>(trace.events[event].action);
    if (!is_exit && !std::holds_alternative<trace::Mark>(trace.events[event].action)) continue;
    throw_if_interrupted();
    audit.exited = audit.exited || is_exit;
    const std::uint64_t now = audit.promises++;
    for (; coming != by_begin.end() && coming->begin == now; ++coming) flight.add(*coming);
    for (; going != by_end.end() && going->end == now; ++going) flight.remove(*going);
    if (flight.open_sites().empty()) continue;

    ++audit.open_promises;
    const auto earlier = is_exit ? listed.end() : listed.find(flight.open_sites());
    if (earlier != listed.end()) {
      audit.open[earlier->second].repeats.push_back(numbered(event).number);
    } else if (is_exit || listed.size() < kMostListedPromises) {
      if (!is_exit) listed.emplace(flight.open_sites(), audit.open.size());
      audit.open.push_back({numbered(event), flight.list(audited, names)});
    }
  }
}

}  // namespace walcrash::audit
