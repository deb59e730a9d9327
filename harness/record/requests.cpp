#include "walcrash/record/requests.h"

#include <algorithm>

#include <fmt/format.h>

#include "walcrash/trace/requests.h"

namespace walcrash::record {

trace::RequestId Requests::id_of(const tracer::AsyncRequest& request) {
  if (const auto known = incomplete_.find(request.id); known != incomplete_.end())
    return known->second;
  trace::Request added;
  for (const std::uint32_t earlier : request.after) {
    if (incomplete_.contains(earlier)) added.after.push_back(incomplete_[earlier]);
  }
  return incomplete_[request.id] = writer_->trace().requests.add(std::move(added));
}

void Requests::log_completions() {
  for (const std::uint32_t id : tracer_->take_completed()) complete(id);
}

void Requests::complete_those_before(const tracer::AsyncRequest& request) {
  for (const std::uint32_t id : request.after) complete(id);
}

void Requests::note_unplaced(const tracer::AsyncRequest& request, trace::InodeId file) {
  const std::uint32_t last = std::exchange(last_unplaced_[file], request.id);
  if (last != request.id && incomplete_.contains(last) &&
      !std::ranges::binary_search(request.after, last)) {
    unordered_ = writer_->tree().path(file);
  }
}

void Requests::finish() {
  log_completions();
  for (const auto& [id, request] : std::exchange(incomplete_, {})) writer_->complete(request);
  std::vector<std::string>& limits = writer_->trace().recording.limits;
  if (const auto conflict = trace::RequestOrder(writer_->trace()).first_conflict()) {
    limits.push_back(fmt::format(
        "Call {} changes what call {} does, whose request was not known to be complete. Either may "
        "win, and only one order was recorded. Link the two, or wait for the first.",
        index_of(conflict->second) + 1, index_of(conflict->first) + 1));
  }
  if (unordered_) {
    limits.push_back(fmt::format(
        "Two requests without an offset were writing to {} at once. Either may come first, and "
        "only one order was recorded. Give them offsets, or link them.",
        *unordered_));
  }
}

void Requests::complete(std::uint32_t id) {
  if (const auto request = incomplete_.extract(id)) writer_->complete(request.mapped());
}

}  // namespace walcrash::record
