#include "walcrash/tracer/async/backlog.h"

#include <sys/eventfd.h>

#include <algorithm>

#include "walcrash/tracer/activity.h"

namespace walcrash::tracer {
namespace {

// A submitter that sleeps or computes for this long is taken to poll.
constexpr double kPollerSeconds = 1;

bool reaches(std::uint32_t position, std::uint32_t wanted) {
  return static_cast<std::int32_t>(position - wanted) >= 0;
}

}  // namespace

std::shared_ptr<AsyncRequest> Backlog::begin(const std::set<std::uint32_t>& after) {
  auto request = std::make_shared<AsyncRequest>(AsyncRequest{.id = ++ledger_->last_id});
  if (!ledger_->keeps_back) return request;
  std::ranges::set_intersection(after, incomplete_, std::back_inserter(request->after));
  incomplete_.insert(request->id);
  return request;
}

void Backlog::begin_wait(CompletionQueue& queue, pid_t thread, std::uint32_t least) {
  waiters_[thread] = queue.head() + least;
  const auto is_own = [&](const Completion& one) { return one.submitter.tid == thread; };
  // Another thread's completions come when that thread has gone as far as it can.
  const std::uint32_t wanted = queue.head() + std::max(least, 1U);
  while (!reaches(queue.tail(), wanted) && std::ranges::any_of(kept_, is_own) &&
         post_newest(queue, /*only_due=*/false)) {
  }
}

std::vector<pid_t> Backlog::pump(CompletionQueue& queue) {
  while (post_newest(queue, /*only_due=*/true)) {
  }
  complete_up_to(queue.head());
  std::vector<pid_t> served;
  for (const auto& [thread, wanted] : waiters_) {
    if (!reaches(queue.tail(), wanted)) continue;
    complete_up_to(wanted);
    served.push_back(thread);
  }
  for (const pid_t thread : served) waiters_.erase(thread);
  return served;
}

void Backlog::complete_all() {
  std::ranges::copy(std::exchange(incomplete_, {}), std::back_inserter(ledger_->completed));
  kept_.clear();
  posted_.clear();
}

bool Backlog::is_due(const Completion& completion) {
  if (!ledger_->keeps_back || is_polled) return true;
  const Activity submitter = activity_of(completion.submitter);
  if (submitter.state == Activity::State::kWaiting && !submitter.only_sleeps) {
    // One that waits in the queue's own call has got what it asked for, or soon will.
    if (!waiters_.contains(completion.submitter.tid) && !submitter.awaits_completions) return true;
  }
  is_polled =
      submitter.state != Activity::State::kStopped && completion.age.seconds() > kPollerSeconds;
  return is_polled;
}

// The newest first, since programs are apt to take the order of submission for granted.
bool Backlog::post_newest(CompletionQueue& queue, bool only_due) {
  const auto is_kept = [&](std::uint32_t id) {
    return std::ranges::binary_search(kept_, id, {},
                                      [](const Completion& one) { return one.request->id; });
  };
  std::set<pid_t> at_work;
  for (auto one = kept_.rbegin(); one != kept_.rend(); ++one) {
    if (at_work.contains(one->submitter.tid) || std::ranges::any_of(one->request->after, is_kept))
      continue;
    if (only_due && !is_due(*one)) {
      at_work.insert(one->submitter.tid);
      continue;
    }
    // With nothing to keep back, the order is that of submission.
    const auto chosen = ledger_->keeps_back ? std::prev(one.base()) : kept_.begin();
    if (!queue.post(*chosen)) return false;
    if (chosen->eventfd) ::eventfd_write(chosen->eventfd->get(), 1);
    if (ledger_->keeps_back) posted_.push_back({chosen->request, queue.tail()});
    kept_.erase(chosen);
    return true;
  }
  return false;
}

void Backlog::complete_up_to(std::uint32_t position) {
  for (; !posted_.empty() && reaches(position, posted_.front().end); posted_.pop_front()) {
    std::vector<std::uint32_t> ids = posted_.front().request->after;
    ids.push_back(posted_.front().request->id);
    for (const std::uint32_t id : ids) {
      if (incomplete_.erase(id) > 0) ledger_->completed.push_back(id);
    }
  }
}

}  // namespace walcrash::tracer
