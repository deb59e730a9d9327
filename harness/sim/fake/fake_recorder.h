// Turns the calls on a fake filesystem into a trace, and injects faults into them.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "walcrash/sim/fs.h"
#include "walcrash/sim/view.h"
#include "walcrash/trace/cleaned_pages.h"
#include "walcrash/trace/injector.h"

namespace walcrash::sim {

// Thrown out of a call that a kill hit, before it has any effect.
class Killed : public std::exception {
 public:
  const char* what() const noexcept override { return "killed"; }
};

class FakeRecorder {
 public:
  // `start` has no events. It is the filesystem's starting state, with the same inode ids.
  explicit FakeRecorder(trace::Trace start = {}, const trace::FaultPlan& faults = {});

  // Names the process of the calls that follow.
  void act_as(std::string_view process);
  // `hold` runs before each call that a delay hits. It may let another actor make calls.
  void on_delay(std::function<void()> hold) { hold_ = std::move(hold); }
  // See trace/cleaned_pages.h. Without `evicts`, a trace that uses such pages gets its limit.
  void follow_failed_syncs(bool evicts);
  // The workload has exited successfully.
  void exit();

  const trace::Injector& injector() const { return injector_; }
  // Every call that a fault could have hit, in order.
  const std::vector<trace::Attempt>& attempts() const { return attempts_; }
  const trace::Trace& trace() const { return builder_.trace(); }
  trace::Trace finish() &&;

 private:
  friend class FakeFs;

  // Throws Killed.
  trace::Permit admit(trace::Attempt attempt, std::optional<trace::Claim> claim, Where where);
  void log(std::string_view call, const trace::Action& action, Where where);
  void add_inode(trace::FileType type);
  trace::Blob store(std::span<const std::string_view> pieces, std::uint64_t size);
  trace::Origin origin(std::string_view call, Where where);

  trace::Builder builder_;
  trace::Injector injector_;
  std::vector<trace::Attempt> attempts_;
  std::optional<trace::CleanedPages> cleaned_;
  bool evicts_ = false;
  std::function<void()> hold_;
  trace::ProcessId process_{};
  // By line, column and file.
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::string_view>, trace::SiteId> sites_;
  trace::Blob zeros_;  // the longest run of zeros that was written
};

// The directory at the end of `trace`, as a trace without events that shares its payloads.
trace::Trace settled(const trace::Trace& trace);

// A crash state as a trace without events, with the same inode ids. No read is noted.
trace::Trace snapshot(View& state);

}  // namespace walcrash::sim
