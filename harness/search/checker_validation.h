// Tests of the checker itself. Each throws an Error that names the cause.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "walcrash/search/context.h"

namespace walcrash::search {

// Every check must accept the starting directory, and the first must answer the same twice, on two
// workers if there are two. Returns what each printed.
std::vector<OrdinaryLines> validate_start(SearchContext& context,
                                          std::span<const std::string> names);

// A check must find a file of the state, or read something that changes, at some crash point.
void require_sight(SearchContext& context, std::span<const std::string> names);

// If there are marks, observers that see a change at all must see one before some mark.
void require_change_at_a_mark(Expectations& expected, std::size_t checks, Deadline deadline);

// An observer's truth is what was written, so it cannot see work that is acknowledged while still
// in memory. Returns a limit if the run looks so: one of the last two marks brings no change,
// though an earlier one like it did, and a change follows the last.
std::optional<std::string> marks_ahead_of_writes(Expectations& expected, std::size_t checks,
                                                 Deadline deadline);

// Runs a few classes again with another member. Another answer means that
// the check is not repeatable, or that it learnt something without a read that was noted.
void spot_check(SearchContext& context, std::span<const std::string> names);

// For a run whose ending is not the remembered one. It runs once more, to name the cause.
[[noreturn]] void fail_inconsistent(SearchContext& context, const Question& question,
                                    const std::string& name, const Ending& ending);

}  // namespace walcrash::search
