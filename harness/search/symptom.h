// How a check failed, without what differs from run to run: numbers, times, random names, the
// folders of builds, and the chatter of a log.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

#include "walcrash/search/checker.h"

namespace walcrash::search {

// Hashes of how it ended, and of its first and its last complaint. 0 where there is none.
using Symptom = std::array<std::uint32_t, 3>;

// Hashes of the lines that a check prints when all is well, which are therefore no complaints.
using OrdinaryLines = std::unordered_set<std::uint32_t>;

OrdinaryLines ordinary_lines(std::string_view output);

// A failure that is known by this sentence alone.
Symptom symptom_of(std::string_view failure);
Symptom symptom_of(const Answer& answer, const OrdinaryLines& ordinary);

// Replaces numbers, and the parts of names that mkdtemp, a UUID or a hash would make, with #.
std::string mask_names(std::string_view text);

}  // namespace walcrash::search
