// A sync is idle if the model has it force nothing that was not forced before.
#include <algorithm>
#include <map>

#include "walcrash/audit/audited_trace.h"

namespace walcrash::audit {

std::vector<IdleSyncs> find_idle_syncs(const AuditedTrace& audited) {
  const trace::Trace& trace = audited.trace();
  const sim::Effects& all = audited.effects();
  std::map<CallSite, IdleSyncs> by_site;
  // A move may be forced only by syncs of both its directories, so the first of them is not idle.
  std::map<InodeId, std::vector<EffectId>> moves;
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    const auto event = id_at<EventId>(i);
    if (const auto* rename = std::get_if<trace::Rename>(&trace.events[event].action)) {
      for (const EffectId id : audited.changes_of(event)) {
        if (all.effects[id].kind != model::Kind::kMoveOut) continue;
        moves[rename->from.directory].push_back(id);
        moves[rename->to.directory].push_back(id);
      }
    }
    const auto* sync = std::get_if<trace::Sync>(&trace.events[event].action);
    if (sync == nullptr || sync->error != 0 || audited.is_ignored(sync->inode)) continue;
    const sim::Moment now = audited.moment_at(event);
    bool forces = all.boundaries[i + 1].moment > now;
    if (const auto awaited = moves.find(sync->inode); awaited != moves.end()) {
      std::erase_if(awaited->second, [&](EffectId id) {
        if (all.effects[id].event >= sync->began) return false;
        forces = forces || all.effects[id].forced >= now;
        return true;
      });
    }
    IdleSyncs& syncs = by_site[audited.site_of(event, sync->inode)];
    ++syncs.of;
    if (!forces && syncs.calls.count++ == 0) syncs.calls.first = numbered(event);
  }
  std::vector<IdleSyncs> idle;
  for (auto& [site, syncs] : by_site) {
    if (syncs.calls.count > 0) idle.push_back(std::move(syncs));
  }
  std::ranges::sort(idle, {}, [](const IdleSyncs& syncs) { return syncs.calls.first.number; });
  return idle;
}

}  // namespace walcrash::audit
