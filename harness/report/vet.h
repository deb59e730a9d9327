// A review of a patch, for a mail, a pull request or a program.
#pragma once

#include <cstddef>
#include <string>

#include "walcrash/report/grid.h"
#include "walcrash/result/review.h"

namespace walcrash::report {

constexpr std::size_t kMailWidth = 72;

// No line is longer than kMailWidth. A command that is broken still runs when it is pasted.
std::string mail(const result::Review& review);

std::string markdown(const result::Review& review);

// The verdicts, the calls and the syncs of both builds, by scenario and model.
Grid grid(const result::Review& review);

// As in "1 new finding, 0 fixed, 2 unchanged."
std::string conclusion(const result::Review& review);

// As in "12% faster", or "within the noise".
std::string speed_text(const result::Builds<result::Timing>& times);

}  // namespace walcrash::report
