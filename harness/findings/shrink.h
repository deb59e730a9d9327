// Makes a failing state smaller.
#pragma once

#include <functional>

#include "walcrash/search/context.h"

namespace walcrash::findings {

// Takes losses away for as long as the state still fails, in a way that `counts`. If it throws
// OutOfTime, `failure` is as small as it got.
void shrink(search::SearchContext& context, search::Failure& failure,
            const std::function<bool(const search::Failure&)>& counts = {});

}  // namespace walcrash::findings
