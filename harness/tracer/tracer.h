// Runs a program with all its processes, threads and daemons, and stops them at chosen calls.
//
//   Tracer tracer(launch, filter, deadline);
//   while (const auto stop = tracer.next()) {
//     if (stop->kind == Stop::Kind::kEntry) tracer.resume(stop->tracee);
//   }
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "walcrash/base/parallel.h"
#include "walcrash/base/stop.h"
#include "walcrash/tracer/async/detour.h"
#include "walcrash/tracer/machine.h"
#include "walcrash/tracer/spawn.h"
#include "walcrash/tracer/tracee.h"

namespace walcrash::tracer {

class AsyncIo;

struct Stop {
  enum class Kind : std::uint8_t {
    kEntry,   // before a trapped call. The tracee is held until it is resumed or skipped
    kReturn,  // after a call that was resumed with `resume_to_return`. It is held too
    kExec,    // the process runs a new program, and has lost its other threads. It is not held
    kGone,    // the thread has ended, perhaps inside a call or while held
    kTick,    // nothing happened for a few milliseconds, or the deadline has passed
  };

  Kind kind = Kind::kTick;
  Tracee tracee;
  Invocation call;          // at kEntry and kReturn
  std::int64_t result = 0;  // at kReturn; an error is the negative errno
};

// A command that was started, and all the processes that descend from it.
struct Program {
  pid_t root = 0;             // its own process
  std::optional<int> status;  // the wait status of that, once it has ended
  int last_status = 0;        // that of the latest of all its processes to end
};

// Only the thread that made it may use it, and that thread has no other at the same time. While it
// lives, that thread's blocking calls can fail with EINTR.
//
// Signals and job control pass through. Unknown calls answer ENOSYS, and a call of
// another ABI is an Error. Acting on a tracee that has been killed does nothing.
class Tracer {
 public:
  explicit Tracer(Deadline deadline);
  Tracer(const Launch& launch, const Filter& filter, Deadline deadline = {}) : Tracer(deadline) {
    start(launch, filter);
  }
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  // The result is kept up to date for as long as the tracer lives.
  const Program& start(const Launch& launch, const Filter& filter);
  void set_deadline(Deadline deadline) { deadline_ = deadline; }

  // Empty once every tracee has ended. Throws Interrupted. After the deadline it gives only kTick.
  std::optional<Stop> next();

  // Whether `next` has a stop at hand.
  bool others_are_waiting();

  void resume(const Tracee& tracee);
  // From kEntry. A kReturn or a kGone follows.
  void resume_to_return(const Tracee& tracee);
  // From kEntry: waits for the call, while all other stops wait. Returns its result, with the
  // tracee held as at kReturn; or nothing, if the tracee died or the deadline passed. The call must
  // not depend on another tracee.
  std::optional<std::int64_t> finish(const Tracee& tracee);
  // From kEntry: resumes without making the call.
  void skip(const Tracee& tracee, std::int64_t result);
  // The same, but the tracee stays held.
  static void set_result(const Tracee& tracee, std::int64_t result);
  // At kEntry. The caller must put the old value back at kReturn.
  static void set_argument(const Stop& stop, Arg arg, std::uint64_t value);

  // Before the first stop: see async/backlog.h. Otherwise a request is complete once it is made.
  void keep_completions_back() { keeps_back_ = true; }
  // The requests that the program has learnt to be complete since the last call, by their ids.
  std::vector<std::uint32_t> take_completed();
  // Each kind of call that was answered in the kernel's place, as in "clone3 got ENOSYS".
  std::set<std::string>& refusals() { return refusals_; }

  // Ends every tracee, and waits for them.
  void kill_all() noexcept;

  // Sends SIGKILL to one program's tracees. Their kGone comes as usual.
  void kill(const Program& program) const;

  // The first program's own process, and its wait status once it has ended.
  pid_t root() const { return programs_.front().root; }
  std::optional<int> status() const { return programs_.front().status; }
  std::vector<Tracee> tracees() const;
  std::vector<Tracee> tracees(const Program& program) const;
  bool runs(const Program& program) const;

 private:
  struct Task {
    Tracee tracee;
    Invocation call;
    Program* program = nullptr;  // null if its parent was killed before we met it
  };

  // A detour that a thread is on. It ends with the exit of the call that is made.
  struct Errand {
    Detour detour;
    Registers registers;  // at the entry of its own call
    int number = 0;       // of that
    bool is_awaited = false;
    bool has_returned = false;
  };

  std::optional<Stop> next_stop();
  std::optional<Stop> start_errand(Task& task);
  void end_errand(pid_t tid);
  void enqueue(const Stop& stop);
  pid_t poll(int& status);
  std::optional<Stop> wait();
  std::optional<Stop> interpret(pid_t tid, int status);
  std::optional<Stop> enter(Task& task);
  void guard(const Stop& stop);
  void meet_child(pid_t parent);
  Task& task(pid_t tid);
  Program* program_of(const Tracee& newcomer);

  std::shared_ptr<void> ticker_;
  Deadline deadline_;
  std::deque<Program> programs_;
  std::unordered_map<pid_t, Task> tasks_;
  std::deque<Stop> waiting_;  // seen, but not yet handed out
  std::set<std::string> refusals_;
  bool keeps_back_ = false;
  std::unique_ptr<AsyncIo> async_;  // once it is needed
  std::unordered_map<pid_t, Errand> errands_;
  unsigned turns_ = 0;
  unsigned polls_to_skip_ = 0;
  bool has_spare_core_ = usable_cores() > 1;
};

}  // namespace walcrash::tracer
