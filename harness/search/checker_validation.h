// Tests of the checker itself. Each throws an Error that names the cause.
#pragma once

#include <span>
#include <string>

#include "walcrash/search/context.h"

namespace walcrash::search {

// The first check must answer the same twice, on two workers if there are two.
void require_repeatable_start(SearchContext& inquiry, const std::string& name);

// Every check must accept the starting directory.
void require_good_start(SearchContext& inquiry, std::span<const std::string> names);

// Runs a few classes again with the member that loses every free effect. Another answer means that
// the check is not repeatable, or that it learnt something without a read that was noted.
void spot_check(SearchContext& inquiry, std::span<const std::string> names);

[[noreturn]] void fail_unrepeatable(const std::string& name, const Ending& last);

}  // namespace walcrash::search
