// Whether a trace shows what its scenario is about.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

// Whether `pattern` matches all of `text`. It is a glob, with ksh's @(a|b) and !(a), in which
// {path} stands for `path`.
bool matches(std::string pattern, const std::string& text, std::string_view path = {});

// Whether it is a mark, and none of the server's own.
bool is_promise_of_sql(const result::Call& call);

struct Evidence {
  // Calls that come in this order, as patterns of their texts. {path} is that of the first.
  struct Sight {
    std::string complaint;  // as in "no segment was recycled"
    std::vector<std::string> calls;
  };

  std::vector<Sight> sights;
  // The pattern of a mark that must fall between the recycling of a segment and its syncs.
  std::optional<std::string> racer;
};

// The first thing that the trace does not show.
std::optional<scenario::Miss> missed(const Evidence& evidence, scenario::Calls calls);

}  // namespace walcrash::postgres
