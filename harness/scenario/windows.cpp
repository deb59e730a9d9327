#include "walcrash/scenario/windows.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/findings/trace_description.h"
#include "walcrash/trace/describe.h"

namespace walcrash::scenario {
namespace {

using trace::Attempt;
using trace::Family;

// One site serves many files in a shell or an interpreter. Random names must not multiply the runs.
constexpr std::size_t kNamesPerSite = 8;

// A call that could be held. The least rank is the likeliest to be overtaken with harm.
struct Candidate {
  struct Rank {
    bool unshared = false;       // no other thread goes on to change what the call is about
    int family = 0;              // syncs, then names and sizes, then writes
    std::size_t to_promise = 0;  // events until another thread's next
    std::size_t attempt = 0;

    auto operator<=>(const Rank&) const = default;
  };

  Rank rank;
  std::size_t event = 0;
};

// Who made the latest of some events, as one goes back through a trace.
class NextByAnother {
 public:
  using Thread = std::pair<trace::ProcessId, std::uint32_t>;

  void note(Thread thread, std::size_t event) {
    if (next_ && thread != thread_) by_another_ = next_;
    thread_ = thread;
    next_ = event;
  }
  std::optional<std::size_t> than(Thread thread) const {
    return thread == thread_ ? by_another_ : next_;
  }

 private:
  Thread thread_;
  std::optional<std::size_t> next_;
  std::optional<std::size_t> by_another_;
};

// Its event. None if it changed nothing, as a plain open or a call that failed.
std::optional<std::size_t> event_of(const Attempt& attempt, const trace::Trace& trace) {
  // A sync is logged when it returns. Before any other only a last line of output may be put in.
  const std::size_t end = attempt.family == Family::kFsync
                              ? trace.events.size()
                              : std::min(trace.events.size(), attempt.events_before + 2);
  for (std::size_t i = attempt.events_before; i < end; ++i) {
    const trace::Event& event = trace.events[id_at<trace::EventId>(i)];
    const bool fits = attempt.family == Family::kFsync
                          ? std::holds_alternative<trace::Sync>(event.action)
                          : trace::is_change(event.action);
    if (fits && trace.sites[event.site].key == attempt.site) return i;
  }
  return std::nullopt;
}

// For each event, the path that it is about. A sync of a directory is about the last new name.
std::vector<std::string_view> subjects_of(const trace::Trace& trace,
                                          std::span<const result::Call> calls) {
  std::vector<std::string_view> subjects;
  std::string_view newest;
  for (const result::Call& call : calls) {
    const trace::Action& action = trace.events[id_at<trace::EventId>(subjects.size())].action;
    if (call.kind == "create" || call.kind == "rename" || call.kind == "link") newest = call.path;
    const auto* sync = std::get_if<trace::Sync>(&action);
    const bool of_names =
        sync != nullptr && trace.inodes[sync->inode].type == trace::FileType::kDirectory;
    subjects.push_back(of_names ? newest : call.path);
  }
  return subjects;
}

// By event; without the family and the attempt.
std::vector<Candidate::Rank> ranks_of(const trace::Trace& trace,
                                      std::span<const result::Call> calls) {
  const std::vector<std::string_view> subjects = subjects_of(trace, calls);
  std::vector<Candidate::Rank> ranks(calls.size());
  std::map<std::string_view, NextByAnother> changes;
  NextByAnother promises;
  for (std::size_t i = calls.size(); i-- > 0;) {
    const trace::Event& event = trace.events[id_at<trace::EventId>(i)];
    const NextByAnother::Thread thread{event.process, event.thread};
    ranks[i] = {.unshared = !changes[subjects[i]].than(thread),
                .to_promise = promises.than(thread).value_or(2 * calls.size()) - i};
    if (trace::is_change(event.action)) changes[subjects[i]].note(thread, i);
    if (calls[i].kind == "mark" || calls[i].kind == "exit") promises.note(thread, i);
  }
  return ranks;
}

// The next run may number its files differently.
std::string glob_for(const std::string& path) {
  std::string glob = mask_numbers(literal_glob(path));
  std::ranges::replace(glob, '#', '*');
  return glob;
}

// The next run may also choose other names, or pass the site less often.
std::vector<trace::Fault> aims_at(std::span<const Attempt> so_far, const std::string& name) {
  const Attempt& target = so_far.back();
  const auto aim = [&](std::string glob) {
    trace::Fault fault{.kind = trace::Fault::Kind::kHold,
                       .family = target.family,
                       .glob = std::move(glob),
                       .site = target.site,
                       .shown = name,
                       .required = false};
    fault.nth = static_cast<std::uint64_t>(std::ranges::count_if(
        so_far, [&](const Attempt& attempt) { return matches(fault, attempt); }));
    return fault;
  };
  std::vector aims{aim(glob_for(target.paths.back())), aim("*")};
  aims.push_back(aims.front());
  aims.back().nth = (aims.back().nth + 1) / 2;
  return aims;
}

// The candidates of each site and pattern, in the order of the trace.
std::vector<std::vector<Candidate>> groups_of(const record::Recorded& first,
                                              std::span<const result::Call> calls,
                                              const WindowPolicy& policy) {
  const std::vector<Candidate::Rank> ranks = ranks_of(first.trace, calls);
  std::map<std::pair<std::uint64_t, Family>, std::map<std::string, std::size_t>> numbers;
  std::vector<std::vector<Candidate>> groups;
  for (std::size_t i = 0; i < first.attempts.size(); ++i) {
    const Attempt& attempt = first.attempts[i];
    if (attempt.is_alone || (policy.wanted && !policy.wanted(calls, attempt.events_before)))
      continue;
    const std::optional<std::size_t> event = event_of(attempt, first.trace);
    if (!event) continue;
    auto& of_site = numbers[{attempt.site, attempt.family}];
    std::string pattern = mask_numbers(attempt.paths.back());
    if (of_site.size() >= kNamesPerSite && !of_site.contains(pattern)) pattern.clear();
    const auto [number, is_new] = of_site.try_emplace(pattern, groups.size());
    if (is_new) groups.emplace_back();
    Candidate& candidate = groups[number->second].emplace_back(Candidate{ranks[*event], *event});
    candidate.rank.attempt = i;
    candidate.rank.family = attempt.family == Family::kFsync   ? 0
                            : attempt.family == Family::kWrite ? 2
                                                               : 1;
  }
  return groups;
}

}  // namespace

Windows windows_of(const record::Recorded& first, const WindowPolicy& policy) {
  const auto calls = findings::TraceDescription(first.trace).calls();
  // Each site's likeliest call has turn 0. Then the sites take turns, from both ends of the trace
  // inwards, since a program often begins and ends otherwise than it goes on.
  std::vector<std::pair<std::size_t, Candidate>> turns;
  std::vector<std::vector<Candidate>> groups = groups_of(first, *calls, policy);
  for (std::vector<Candidate>& group : groups) {
    const auto best = std::ranges::min_element(group, {}, &Candidate::rank);
    turns.emplace_back(0, *best);
    group.erase(best);
    for (std::size_t i = 0; i < group.size(); ++i) {
      turns.emplace_back(1 + i, group[i % 2 == 0 ? group.size() - 1 - (i / 2) : i / 2]);
    }
  }
  std::ranges::sort(turns, {},
                    [](const auto& turn) { return std::pair(turn.first, turn.second.rank); });

  const std::size_t count = std::min(turns.size(), groups.size() + policy.further_calls);
  Windows windows{.passed_over = turns.size() - count};
  for (const auto& [turn, candidate] : std::span(turns).first(count)) {
    const auto so_far = std::span(first.attempts).first(candidate.rank.attempt + 1);
    std::string name = fmt::format("window {} ({} {})", windows.list.size() + 1,
                                   (*calls)[candidate.event].name, so_far.back().paths.back());
    std::vector<trace::Fault> aims = aims_at(so_far, name);
    windows.list.push_back({std::move(name), std::move(aims), turn > 0});
  }
  return windows;
}

std::optional<std::size_t> first_hold(const trace::Trace& trace) {
  const auto held = std::ranges::find_if(trace.events, [](const trace::Event& event) {
    const auto* injected = std::get_if<trace::Injected>(&event.action);
    return injected != nullptr && injected->kind == trace::Injected::Kind::kHeld;
  });
  if (held == trace.events.end()) return std::nullopt;
  return held - trace.events.begin();
}

}  // namespace walcrash::scenario
