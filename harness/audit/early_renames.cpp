// A rename is early if some crash state has the new name without all that the file held by then:
// that is neither durable, nor ordered before the rename by the model.
#include <algorithm>
#include <map>

#include "walcrash/audit/audited_trace.h"
#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"
#include "walcrash/findings/trace_description.h"

namespace walcrash::audit {
namespace {

// All that is in flight and that one effect needs, directly or not.
//
// Where a model orders renames, each needs the one before it. So the last walk is kept if the next
// comes to its start, and a long chain is walked once.
class Needs {
 public:
  explicit Needs(const sim::Effects& all) : all_(&all), walks_(all.effects.size()) {}

  void of(EffectId effect, sim::Moment now) {
    const auto [met_earlier, met_start] = walk(effect, now);
    if (!met_start) first_kept_ = walk_ + (met_earlier ? 1 : 0);
    if (!met_start && met_earlier) walk(effect, now);
    start_ = effect;
  }

  bool has(EffectId effect) const { return walks_[effect] >= first_kept_; }

 private:
  // Says whether it met what an earlier walk has kept, and whether it met the last one's start.
  std::pair<bool, bool> walk(EffectId from, sim::Moment now) {
    ++walk_;
    std::pair met{false, false};
    for (std::vector<EffectId> left{from}; !left.empty();) {
      const EffectId id = left.back();
      left.pop_back();
      const sim::Effect& effect = all_->effects[id];
      if (effect.forced < now || walks_[id] == walk_) continue;
      if (has(id)) {
        met.first = true;
        // A later effect of its call that the start needs is in a ring with it.
        met.second = met.second || (id >= start_ && effect.role == sim::Effect::Role::kChange &&
                                    effect.event == all_->effects[start_].event);
        continue;
      }
      walks_[id] = walk_;
      for (auto at = effect.needs; at != sim::kNone<sim::EdgeId>; at = all_->edges[at].next_need)
        left.push_back(all_->edges[at].needed);
    }
    return met;
  }

  const sim::Effects* all_;
  Table<EffectId, std::uint32_t> walks_;  // the last that came to each
  std::uint32_t walk_ = 0;
  std::uint32_t first_kept_ = 1;
  EffectId start_{};
};

class RenameJudge {
 public:
  explicit RenameJudge(const AuditedTrace& audited)
      : audited_(&audited), needs_(audited.effects()), contents_(audited.trace().inodes.size()) {}

  void note_contents(EventId event) {
    const sim::Effects& all = audited_->effects();
    for (const EffectId id : audited_->changes_of(event)) {
      const sim::Cell& cell = all.cells[all.effects[id].cell];
      if (cell.kind != sim::Cell::Kind::kEntry && cell.kind != sim::Cell::Kind::kPermissions)
        contents_[cell.inode].push_back(id);
    }
  }

  // The event gives `file` the name `to`.
  bool is_early(EventId event, InodeId file, trace::Entry to) {
    const sim::Effects& all = audited_->effects();
    const sim::Moment now = audited_->moment_at(event);
    const sim::CellId cell = all.inodes[to.directory].entries.at(to.name);
    std::vector<EffectId>& contents = contents_[file];
    const auto is_durable = [&](EffectId id) { return audited_->settled_by(id) < now; };
    while (!contents.empty() && is_durable(contents.back())) contents.pop_back();
    if (contents.empty() || audited_->is_ignored(all.cells[cell])) return false;

    const std::vector<EffectId> changes = audited_->changes_of(event);
    const auto naming = std::ranges::find_if(changes, [&](EffectId id) {
      return all.effects[id].cell == cell && all.effects[id].value == sim::entry_value(file);
    });
    ensure(naming != changes.end(), "a rename gives its file the new name");
    needs_.of(*naming, now);
    while (!contents.empty() && (is_durable(contents.back()) || needs_.has(contents.back())))
      contents.pop_back();
    return !contents.empty();
  }

 private:
  const AuditedTrace* audited_;
  Needs needs_;
  Table<InodeId, std::vector<EffectId>> contents_;  // those that no rename has found safe
};

}  // namespace

std::vector<SiteCalls> find_early_renames(const AuditedTrace& audited) {
  const trace::Trace& trace = audited.trace();
  RenameJudge judge(audited);
  trace::Tree names(trace);
  std::vector<SiteCalls> found;
  std::map<CallSite, std::size_t> places;
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    throw_if_interrupted();
    const auto event = id_at<EventId>(i);
    judge.note_contents(event);
    if (const auto* rename = std::get_if<trace::Rename>(&trace.events[event].action)) {
      const InodeId file = names.lookup(rename->from).value();
      if (judge.is_early(event, file, rename->to) ||
          (rename->exchange &&
           judge.is_early(event, names.lookup(rename->to).value(), rename->from))) {
        const auto [place, added] = places.try_emplace(audited.site_of(event, file), found.size());
        if (added) found.push_back({numbered(event)});
        ++found[place->second].count;
      }
    }
    findings::apply_names(names, trace.events[event]);
  }
  return found;
}

}  // namespace walcrash::audit
