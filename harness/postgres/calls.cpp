#include "walcrash/postgres/calls.h"

#include <fmt/core.h>

namespace walcrash::postgres {
namespace {

bool names_segment(const result::Call& call, std::string_view old_name_start) {
  return (call.kind == "rename" || call.kind == "link") && call.path.starts_with("pg_wal/0") &&
         call.text.starts_with(fmt::format("{} pg_wal/{}", call.kind, old_name_start));
}

}  // namespace

scenario::Calls after(scenario::Calls calls, const result::Call* call) {
  return call == nullptr ? scenario::Calls() : calls.subspan(call->number);
}

scenario::Calls between(scenario::Calls calls, const result::Call* start, const result::Call* end) {
  if (start == nullptr || end == nullptr) return after(calls, start);
  return end->number <= start->number ? scenario::Calls()
                                      : after(calls.first(end->number - 1), start);
}

const result::Call* mark(scenario::Calls calls, std::string_view words) {
  const std::string start = fmt::format("mark \"{}", words);
  return first(calls, [&](const result::Call& call) { return call.text.starts_with(start); });
}

bool any(scenario::Calls calls, std::string_view kind, std::string_view path_start) {
  return std::ranges::any_of(calls, [&](const result::Call& call) {
    return call.kind == kind && call.path.starts_with(path_start);
  });
}

bool is_sync(const result::Call& call) {
  return call.kind == "fsync" || call.kind == "fdatasync";
}

bool creates_segment(const result::Call& call) {
  return names_segment(call, "xlogtemp.");
}

bool recycles_segment(const result::Call& call) {
  return names_segment(call, "0");
}

}  // namespace walcrash::postgres
