#include "walcrash/trace/trace.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/trace/limits.h"

namespace walcrash::trace {

NameId Names::intern(std::string_view text) {
  if (const auto known = find(text)) return *known;
  const NameId id = texts_.add(std::string(text));
  ids_.emplace(text, id);
  return id;
}

std::optional<NameId> Names::find(std::string_view text) const {
  const auto known = ids_.find(text);
  if (known == ids_.end()) return std::nullopt;
  return known->second;
}

std::vector<std::string> Recording::directories() const {
  std::vector<std::string> paths{directory};
  for (const OtherDirectory& other : others) paths.push_back(other.path);
  return paths;
}

std::string Recording::name_of(InodeId root) const {
  return root == Roots::kFirst ? "." : others.at(index_of(root) - 1).name;
}

void Recording::note_changed_outside(std::string_view link, const std::string& target) {
  if (std::ranges::count(changed_outside, target) > 0) return;
  changed_outside.push_back(target);
  warnings.push_back(fmt::format(
      "{} is a symlink to {}, which changed during the run but lies outside the directory. The "
      "verdict says nothing of it.",
      link, target));
}

void Trace::add_event(const Event& event) {
  if (events.size() >= kMaxEvents) {
    fail("the workload passes the limit of {} calls and marks. Record a shorter run", kMaxEvents);
  }
  events.add(event);
}

}  // namespace walcrash::trace
