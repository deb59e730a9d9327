// Runs the writer and the checkpointer one at a time, in the order that a Schedule gives.
#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "walcrash/wal/log/workload.h"

namespace walcrash::wal {

enum class Actor : std::uint8_t { kWriter, kCheckpointer };

// What a run shows of the schedules next to its own. An object is a path or a lock.
struct Choices {
  struct Point {
    Actor actor = Actor::kWriter;      // that was running
    std::vector<std::string> objects;  // that it was about to act on
    bool after_rename = false;         // it had renamed a segment since the last point
  };

  std::vector<Point> points;  // by their numbers in a Schedule
  // By actor: what it used between a checkpoint's start and the writer's wait for it.
  std::array<std::set<std::string, std::less<>>, 2> used;
};

// The caller is the writer. Each checkpointer is a thread, but only one of the two ever runs, so
// they share memory freely between two calls of the scheduler.
class Scheduler {
 public:
  // `on_switch` learns who runs from now on.
  explicit Scheduler(Schedule schedule = {}, std::function<void(Actor)> on_switch = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() { abandon(); }

  // Waits for the last checkpointer and starts one. What it throws comes out of the writer's call.
  void start(std::function<void()> checkpointer);
  void wait();
  // Unwinds a checkpointer that has not ended, as the death of the process would stop it.
  void abandon();

  // Whether there is a second actor to think of.
  bool active() const { return active_; }
  // A point at which the running actor may be preempted, just before it uses `object`.
  void before(std::string_view object);
  // The same, before it does something that bears on `objects` without using them.
  void before_affecting(std::span<const std::string> objects);
  void note_use(std::string_view object);
  void note_rename() { renamed_ = true; }
  // Lets the other actor run for as long as it can.
  void yield();

  const Choices& choices() const { return choices_; }

  // Holds the lock of a name. Taking it is a point, and waits while the other actor holds it.
  class Lock {
   public:
    Lock(Scheduler& scheduler, std::string name);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() { scheduler_->held_.erase(name_); }

   private:
    Scheduler* scheduler_;
    std::string name_;
  };

 private:
  struct Abandoned {};

  bool other_can_run() const;
  void wait_until(const std::function<bool()>& ready);
  void run_checkpointer(const std::function<void()>& body);
  void hand_to(Actor actor);
  void await_turn(Actor actor);
  void switch_actors();

  Schedule schedule_;
  std::function<void(Actor)> on_switch_;
  Choices choices_;
  bool renamed_ = false;
  std::set<std::string> held_;

  bool active_ = false;
  bool checkpointer_alive_ = false;
  bool abandoning_ = false;
  std::exception_ptr failure_;                            // the checkpointer's
  std::array<const std::function<bool()>*, 2> awaits_{};  // by actor; null if it can run

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  Actor running_ = Actor::kWriter;
  std::thread thread_;
};

}  // namespace walcrash::wal
