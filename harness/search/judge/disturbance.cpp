#include "walcrash/search/judge/disturbance.h"

#include <algorithm>
#include <set>

#include "walcrash/search/symptom.h"
#include "walcrash/trace/describe.h"

namespace walcrash::search {
namespace {

const trace::Write* next_write(const trace::Trace& trace, std::size_t& event) {
  while (event < trace.events.size()) {
    const trace::Action& action = trace.events[id_at<trace::EventId>(event++)].action;
    if (const auto* write = std::get_if<trace::Write>(&action)) return write;
  }
  return nullptr;
}

// The write that follows the fault counts too, if it goes to the same place: it may be the first.
bool same_data(const trace::Trace& disturbed, const trace::Trace& undisturbed, std::size_t fault) {
  for (std::size_t ours = 0, theirs = 0; ours <= fault;) {
    const trace::Write* a = next_write(disturbed, ours);
    const trace::Write* b = next_write(undisturbed, theirs);
    if (a == nullptr) return true;
    if (b == nullptr || a->inode != b->inode || a->offset != b->offset) return ours > fault;
    const std::uint64_t size = std::min(a->data.size, b->data.size);
    if (disturbed.payloads->text(a->data.part(0, size)) !=
        undisturbed.payloads->text(b->data.part(0, size))) {
      return false;
    }
  }
  return true;
}

std::size_t shared_promises(const sim::Catalog& a, const sim::Catalog& b) {
  const std::size_t marks = std::ranges::mismatch(a.marks, b.marks).in1 - a.marks.begin();
  const auto exit_of = [](const sim::Catalog& catalog) {
    return std::ranges::find_if(
               catalog.promises,
               [&](trace::EventId id) {
                 return std::holds_alternative<trace::Exit>(catalog.trace->events[id].action);
               }) -
           catalog.promises.begin();
  };
  const std::size_t first_exit = std::min(exit_of(a), exit_of(b));
  const bool both_exit =
      exit_of(a) == exit_of(b) && first_exit < std::min(a.promises.size(), b.promises.size());
  return both_exit && first_exit <= marks ? marks + 1 : std::min(marks, first_exit);
}

bool gives_up(const sim::Catalog& disturbed, const sim::Catalog& undisturbed, std::size_t shared) {
  if (shared >= disturbed.marks.size() || disturbed.promises.size() > disturbed.marks.size())
    return false;
  const auto rest =
      std::span(disturbed.trace->events).subspan(index_of(disturbed.promises[shared]));
  if (disturbed.promises[shared] < disturbed.faults.front() ||
      std::ranges::any_of(rest, trace::is_change, &trace::Event::action)) {
    return false;
  }
  std::set<std::string> usual;
  for (const std::string& mark : undisturbed.marks) usual.insert(mask_names(mark));
  return std::ranges::none_of(
      std::span(disturbed.marks).subspan(shared),
      [&](const std::string& mark) { return usual.contains(mask_names(mark)); });
}

}  // namespace

Disturbance disturbance_of(const sim::Catalog& disturbed, const sim::Catalog* undisturbed) {
  const trace::EventId fault = disturbed.faults.front();
  Disturbance found{.promises = disturbed.promises.size()};
  found.first_stretch =
      std::ranges::lower_bound(disturbed.promises, fault) - disturbed.promises.begin();
  if (undisturbed == nullptr) return found;
  found.shared_promises = shared_promises(disturbed, *undisturbed);
  if (gives_up(disturbed, *undisturbed, found.shared_promises))
    found.promises = found.shared_promises;
  found.same_data = same_data(*disturbed.trace, *undisturbed->trace, index_of(fault));
  return found;
}

}  // namespace walcrash::search
