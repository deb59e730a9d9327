// A second crash, against every state of every recovery. The states come from sim::for_each_state,
// which check_states holds against the brute force.
#include <fcntl.h>

#include "oracle/checkers.h"
#include "walcrash/explore/in_process.h"

namespace walcrash::oracle {
namespace {

// Looks at some names, and changes the directory in ways that depend on what it saw. The first
// change is always made. Returns a hash of all that it saw.
std::uint64_t recover(sim::Fs& fs, std::uint64_t seed) {
  std::uint64_t seen = seed;
  const auto name = [&] { return std::string(1, "abcde"[(seen = hash_mix(seen, 0)) % 5]); };
  for (int step = 0; step < 2; ++step) {
    std::string bytes(6, '?');
    const auto fd = static_cast<int>(fs.open(name(), O_RDONLY));
    const auto count = fd < 0 ? fd : fs.pread(fd, bytes, 0);
    seen = hash_bytes(bytes, hash_mix(seen, static_cast<std::uint64_t>(count)));
  }
  const std::uint64_t saw = hash_mix(seen, static_cast<std::uint64_t>(fs.access("lock")));
  fs.open("lock", O_WRONLY | O_CREAT);
  const std::string from = name();
  if (seen % 2 == 0) {
    fs.rename(from, name());
  } else {
    fs.pwrite(static_cast<int>(fs.open(from, O_WRONLY | O_CREAT)), "xy", seen / 2 % 4);
  }
  return saw;
}

// No recovery can be recorded in memory from such a state.
bool names_a_directory_twice(const trace::Trace& trace, const State& state) {
  std::set<trace::InodeId> named;
  for (const auto& [inode, node] : state.nodes) {
    for (const auto& [name, child] : node.entries) {
      if (trace.inodes[child].type == trace::FileType::kDirectory && !named.insert(child).second)
        return true;
    }
  }
  return false;
}

void for_all_states(const sim::TracePtr& trace, const Case& given,
                    const std::function<void(sim::View&)>& visit) {
  std::set<std::uint64_t> met;
  for (std::size_t events = 0; events <= trace->events.size(); ++events) {
    sim::for_each_state(trace, given.model, given.sector, events, [&](sim::View& view) {
      if (met.insert(fingerprint(read_state(view))).second) visit(view.unnoted());
      return true;
    });
  }
}

}  // namespace

void check_second_crash(const Case& given) {
  for (const auto& [key, state] : given.truth.states) {
    if (names_a_directory_twice(*given.trace, state)) return;
  }
  std::set<std::uint64_t> seen;
  search::Checks checks = explore::in_process_checks(
      {{"recovery", [&](sim::Fs& fs, explore::Promises& /*promises*/) -> explore::Complaint {
          seen.insert(recover(fs, given.seed));
          return std::nullopt;
        }}});
  checks.must_be_able_to_fail = false;
  const auto checker = checks.make_checker();
  for_all_states(given.trace, given, [&](sim::View& first) {
    const auto recovery = std::make_shared<const trace::Trace>(checker->record(0, first, {}));
    for_all_states(recovery, given, [&](sim::View& second) { checker->run(0, second, {}); });
  });
  const std::set<std::uint64_t> expected = std::exchange(seen, {});

  explore::Prover prover(given.trace, checks);
  require_verdict(given, prover.prove(given.model, {.sector = given.sector, .crashes = 2}), false,
                  "the search with a second crash");
  if (seen != expected) {
    given.refute("the recovery has {} outcomes, and the search met {}", expected.size(),
                 seen.size());
  }
}

}  // namespace walcrash::oracle
