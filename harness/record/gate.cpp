#include "walcrash/record/gate.h"

#include <algorithm>

#include <fmt/format.h>

namespace walcrash::record {
namespace {

using tracer::Activity;

constexpr double kLookSeconds = 0.01;
constexpr double kMargin = 1.5;
// A wait for the held call may give up and go on without it. Timeouts up to this are waited out.
constexpr double kNearSeconds = 3;
// What a thread gets after such a timeout.
constexpr double kSecondsToAct = 0.25;

// How much of the time between two looks a thread could use.
double usable(const Activity& before, const Activity& now, double elapsed) {
  if (!before.ran || !now.ran) return elapsed;
  const bool held_up = now.state == Activity::State::kBusy && now.switches == before.switches;
  return std::clamp(held_up ? *now.ran - *before.ran : elapsed - (now.queued - before.queued), 0.0,
                    elapsed);
}

}  // namespace

void Gate::close(pid_t thread, const trace::Origin& origin, const trace::Attempt& attempt) {
  held_ = thread;
  origin_ = origin;
  others_.clear();
  since_look_ = {};
  clock_ = 0;
  until_ = patience();
  trace::Names& names = builder_->trace().names;
  const std::string text = fmt::format("{} {}", names[origin.call], attempt.paths.back());
  builder_->add(origin, trace::Injected{names.intern(text), trace::Injected::Kind::kHeld});
  if (options_->on_close) options_->on_close();
}

bool Gate::watch(bool more_to_come) {
  if (since_look_.seconds() < kLookSeconds) return false;
  // If we were kept from a core ourselves, so was each thread that stopped for us meanwhile.
  const double elapsed = std::min(since_look_.seconds(), 2 * kLookSeconds);
  const bool all_wait = look(elapsed) && !more_to_come && !tracer_->others_are_waiting();
  since_look_ = {};
  if (all_wait && clock_ >= wakers_until()) {
    open(others_.empty() ? "no other thread was left" : "every other thread was waiting");
  } else if (clock_ >= until_) {
    open("the others, which poll, spin or work on, had had more time than a whole run takes");
  }
  return held_ == 0;
}

void Gate::forget(pid_t thread) {
  if (held_ != 0 && thread == held_) open("its thread was ended");
}

bool Gate::look(double elapsed) {
  std::map<pid_t, Other> others;
  bool all_wait = true;
  double slowest = clock_ + elapsed;
  for (const tracer::Tracee& tracee : tracer_->tracees()) {
    if (tracee.tid == held_) continue;
    const Activity now = tracer::activity_of(tracee);
    const auto known = others_.find(tracee.tid);
    double clock = clock_;
    if (known != others_.end()) {
      clock = known->second.clock + usable(known->second.activity, now, elapsed);
    } else if (now.ran) {
      clock += std::max(elapsed - now.queued, 0.0);
    } else {
      clock += elapsed;
    }
    slowest = std::min(slowest, clock);
    others[tracee.tid] = {now, clock};

    const bool is_near = now.timeout && *now.timeout <= std::max(kNearSeconds, patience());
    if (is_near && *now.timeout <= kNearSeconds && clock_ < patience()) {
      until_ = std::max(until_, clock_ + *now.timeout + kSecondsToAct);
    }
    // One look is not enough: a thread may wake another that we have just passed.
    all_wait = all_wait && now.state != Activity::State::kBusy && !is_near &&
               known != others_.end() && known->second.activity.switches == now.switches &&
               known->second.activity.state == now.state;
  }
  all_wait = all_wait && others.size() == others_.size();
  others_ = std::move(others);
  clock_ = slowest;
  return all_wait;
}

double Gate::wakers_until() const {
  if (!options_->may_be_woken) return 0;
  double until = 0;
  for (const tracer::Tracee& tracee : tracer_->tracees()) {
    const auto other = others_.find(tracee.tid);
    const auto [timer, socket] = tracee.tid == tracee.pid ? wakers_of(tracee) : tracer::Wakers();
    if (timer) return patience();
    if (socket || (other != others_.end() && other->second.activity.reads_input)) {
      until = kMargin * options_->plain_seconds;
    }
  }
  return until;
}

double Gate::patience() const {
  return options_->least_seconds + (kMargin * options_->plain_seconds);
}

void Gate::open(std::string_view reason) {
  held_ = 0;
  builder_->add(origin_, trace::Injected{builder_->trace().names.intern(reason),
                                         trace::Injected::Kind::kLetGo});
}

}  // namespace walcrash::record
