// What a recording reached: the fuzzer keeps the inputs that add to it.
#pragma once

#include <set>
#include <string>

#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

// Each is a word: "wal:Heap/30" for a kind of WAL record, "site:HASH" for a call site, and
// "order:HASH" for two kinds of call, one after the other.
using Reach = std::set<std::string>;

Reach reach_of(const trace::Trace& trace, scenario::Calls calls);

// As in "3 kinds of WAL record (Btree 1, Heap 2), 40 call sites and 96 orders of calls".
std::string reach_text(const Reach& reach);

}  // namespace walcrash::postgres
