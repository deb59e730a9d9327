// Which calls --races holds at the gate, and in which order.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "walcrash/record/record.h"
#include "walcrash/result/result.h"

namespace walcrash::scenario {

// What a built-in scenario, which knows its workload, may have otherwise.
struct WindowPolicy {
  // Whether to hold a call that came after so many of the first recording's. Unset: any.
  std::function<bool(std::span<const result::Call>, std::size_t before)> wanted;
  std::size_t further_calls = 16;  // how many are held beside one for each site
  // Whether each site is passed in every run, so that to miss one leaves a gap.
  bool is_steady = true;
  // Prepares each recording that has a gate.
  std::function<void(record::Options&)> prepare;
};

// One more run, in which one call is held.
struct Window {
  std::string name;  // as in "window 2 (fsync log)"
  // Ways to find the call again, for one run each until it is found.
  std::vector<trace::Fault> aims;
  bool is_further = false;  // its site has a window already
};

struct Windows {
  std::vector<Window> list;     // the likeliest first
  std::size_t passed_over = 0;  // further calls that are not held
};

// Of the calls that changed or synced the directory while another thread or process existed: one
// for each site and pattern of names, and then a few more. `first` must have its attempts.
Windows windows_of(const record::Recorded& first, const WindowPolicy& policy);

// The number of events before a call was first held, if one was.
std::optional<std::size_t> first_hold(const trace::Trace& trace);

}  // namespace walcrash::scenario
