// Small programs on the fake filesystem, and their proofs.
#pragma once

#include <functional>
#include <string>

#include "walcrash/explore/in_process.h"
#include "walcrash/explore/prover.h"

namespace walcrash::explore {

using sim::Fs;
using Program = std::function<void(Fs&)>;
using Test = std::function<bool(Fs&, Promises&)>;

void put(Fs& fs, const std::string& path, const std::string& text, std::uint64_t offset = 0);
void sync(Fs& fs, const std::string& path);
std::string get(Fs& fs, const std::string& path, std::size_t size = 16);

sim::TracePtr record(const Program& set_up, const Program& workload);
result::Result prove(const sim::TracePtr& trace, const Test& good, const Options& options = {},
                     const std::string& model = "linux");

// Renames old0, old1 ... to new0, new1 ..., and syncs nothing.
sim::TracePtr renames(int count);
// How many of those happened.
int renamed(Fs& fs);

}  // namespace walcrash::explore
