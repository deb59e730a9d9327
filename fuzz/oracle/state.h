// A crash state as plain maps and strings.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "walcrash/sim/view.h"

namespace walcrash::oracle {

struct Node {
  trace::Permissions permissions;
  std::string bytes;
  std::map<std::string, trace::InodeId> entries;
};

struct State {
  std::map<trace::InodeId, Node> nodes;
  std::vector<std::string> marks;
  bool exited = false;
};

// Distinct states, by fingerprint.
using States = std::map<std::uint64_t, State>;

// The trace's inodes as they start, named or not.
State starting_state(const trace::Trace& trace);
// Without the inodes that no path leads to.
State reachable_part(const trace::Trace& trace, State state);

Node read_node(sim::View& view, trace::InodeId inode);
// Reads all that can be reached.
State read_state(sim::View& view);

std::uint64_t fingerprint(const State& state);
std::string describe(const State& state);

}  // namespace walcrash::oracle
