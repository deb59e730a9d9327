// The completions of one ring or AIO context, from when a request is done until the program knows.
//
// A request is carried out when it is submitted, but its completion is kept back for as long as the
// program can go on without it. It counts as complete only once the program has waited for it or
// taken it. So a recording does not depend on which request happened to win.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "walcrash/base/file.h"
#include "walcrash/base/stop.h"
#include "walcrash/tracer/tracee.h"

namespace walcrash::tracer {

struct Completion {
  std::shared_ptr<const AsyncRequest> request;
  Tracee submitter;
  std::int64_t result = 0;
  std::uint64_t data = 0;    // the program's own
  std::uint64_t object = 0;  // of AIO: the iocb's address
  std::shared_ptr<Fd> eventfd;
  Stopwatch age;
};

// Where the program finds completions. Its positions count them, and wrap.
class CompletionQueue {
 public:
  CompletionQueue() = default;
  CompletionQueue(const CompletionQueue&) = delete;
  CompletionQueue& operator=(const CompletionQueue&) = delete;
  virtual ~CompletionQueue() = default;

  virtual std::uint32_t head() const = 0;
  virtual std::uint32_t tail() const = 0;
  // False if it is full.
  virtual bool post(const Completion& completion) = 0;
};

// What all backlogs of a tracer share.
struct RequestLedger {
  bool keeps_back = false;  // if not, each completion is posted at once
  std::uint32_t last_id = 0;
  std::vector<std::uint32_t> completed;  // since the tracer's user last asked
};

class Backlog {
 public:
  explicit Backlog(RequestLedger& ledger) : ledger_(&ledger) {}

  // A new request, which starts after those of `after` that are not complete yet.
  std::shared_ptr<AsyncRequest> begin(const std::set<std::uint32_t>& after);
  const std::set<std::uint32_t>& incomplete() const { return incomplete_; }
  void keep(Completion completion) { kept_.push_back(std::move(completion)); }
  std::size_t kept() const { return kept_.size(); }
  bool is_idle() const { return kept_.empty() && posted_.empty(); }

  // The thread waits until the queue has `least` completions; with 0 it only looks.
  void begin_wait(CompletionQueue& queue, pid_t thread, std::uint32_t least);
  void end_wait(pid_t thread) { waiters_.erase(thread); }
  // Notes what the program has taken, and posts what it cannot do without. Returns the waiters
  // that now have enough.
  std::vector<pid_t> pump(CompletionQueue& queue);
  // The program has waited for all.
  void complete_all();

  // The program hears of completions without a call that waits for them.
  bool is_polled = false;

 private:
  struct Posted {
    std::shared_ptr<const AsyncRequest> request;
    std::uint32_t end = 0;  // the queue's tail after it
  };

  bool is_due(const Completion& completion);
  bool post_newest(CompletionQueue& queue, bool only_due);
  void complete_up_to(std::uint32_t position);

  RequestLedger* ledger_;
  std::set<std::uint32_t> incomplete_;
  std::deque<Completion> kept_;
  std::deque<Posted> posted_;
  std::map<pid_t, std::uint32_t> waiters_;  // the tail that each waits for
};

}  // namespace walcrash::tracer
