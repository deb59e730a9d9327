#include "walcrash/wal/log/scheduler.h"

#include <algorithm>
#include <utility>

#include "walcrash/base/error.h"

namespace walcrash::wal {
namespace {

Actor other_than(Actor actor) {
  return actor == Actor::kWriter ? Actor::kCheckpointer : Actor::kWriter;
}

std::size_t slot(Actor actor) {
  return static_cast<std::size_t>(actor);
}

}  // namespace

Scheduler::Scheduler(Schedule schedule, std::function<void(Actor)> on_switch)
    : schedule_(std::move(schedule)), on_switch_(std::move(on_switch)) {}

void Scheduler::start(std::function<void()> checkpointer) {
  wait();
  active_ = checkpointer_alive_ = true;
  thread_ = std::thread([this, body = std::move(checkpointer)] { run_checkpointer(body); });
  switch_actors();
}

void Scheduler::wait() {
  if (!active_) return;
  wait_until([this] { return !checkpointer_alive_; });
  thread_.join();
  active_ = false;
}

void Scheduler::abandon() {
  if (!active_) return;
  if (checkpointer_alive_) {
    abandoning_ = true;
    hand_to(Actor::kCheckpointer);
  }
  thread_.join();
  active_ = abandoning_ = false;
  failure_ = nullptr;
  awaits_ = {};
}

void Scheduler::before(std::string_view object) {
  if (!active_) return;
  note_use(object);
  before_affecting(std::array{std::string(object)});
}

void Scheduler::before_affecting(std::span<const std::string> objects) {
  if (!other_can_run()) return;
  const auto number = static_cast<std::uint32_t>(choices_.points.size());
  choices_.points.push_back(
      {running_, {objects.begin(), objects.end()}, std::exchange(renamed_, false)});
  if (std::ranges::binary_search(schedule_, number)) switch_actors();
}

void Scheduler::note_use(std::string_view object) {
  if (active_) choices_.used.at(slot(running_)).emplace(object);
}

void Scheduler::yield() {
  if (other_can_run()) switch_actors();
}

bool Scheduler::other_can_run() const {
  if (!checkpointer_alive_ || abandoning_) return false;
  const std::function<bool()>* ready = awaits_.at(slot(other_than(running_)));
  return ready == nullptr || (*ready)();
}

void Scheduler::wait_until(const std::function<bool()>& ready) {
  const Actor self = running_;
  while (!ready()) {
    ensure(other_can_run(), "the writer and the checkpointer do not wait for each other");
    awaits_.at(slot(self)) = &ready;
    switch_actors();
  }
}

void Scheduler::run_checkpointer(const std::function<void()>& body) {
  await_turn(Actor::kCheckpointer);
  try {
    body();
  } catch (...) {
    failure_ = std::current_exception();
  }
  checkpointer_alive_ = false;
  hand_to(Actor::kWriter);
}

void Scheduler::hand_to(Actor actor) {
  if (on_switch_) on_switch_(actor);
  const std::lock_guard lock(mutex_);
  running_ = actor;
  turn_changed_.notify_one();
}

void Scheduler::await_turn(Actor actor) {
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return running_ == actor; });
}

void Scheduler::switch_actors() {
  const Actor self = running_;
  hand_to(other_than(self));
  await_turn(self);
  awaits_.at(slot(self)) = nullptr;
  if (abandoning_) throw Abandoned();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

Scheduler::Lock::Lock(Scheduler& scheduler, std::string name)
    : scheduler_(&scheduler), name_(std::move(name)) {
  scheduler.before(name_);
  scheduler.wait_until([&] { return !scheduler.held_.contains(name_); });
  scheduler.held_.insert(name_);
}

}  // namespace walcrash::wal
