#pragma once

#include "walcrash/search/context.h"

namespace walcrash::findings {

// Takes losses away from a failing case for as long as it still fails, or until time runs out.
search::Case shrink(search::SearchContext& inquiry, search::Case failing);

}  // namespace walcrash::findings
