// Turns the calls on a fake filesystem into a trace, and injects faults into them.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/sim/fake/fake_tree.h"
#include "walcrash/sim/fs.h"
#include "walcrash/trace/fault.h"
#include "walcrash/trace/trace.h"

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
  // The workload has exited successfully.
  void exit();

  const trace::Injector& injector() const { return injector_; }
  // Every call that a fault could have hit, in order.
  const std::vector<trace::Attempt>& attempts() const { return attempts_; }
  const trace::Trace& trace() const { return trace_; }
  trace::Trace finish() && { return std::move(trace_); }

 private:
  friend class FakeFs;

  // What the faults leave of a call.
  struct Permit {
    int error = 0;
    std::uint64_t bytes = 0;
  };

  Permit attempt(trace::Attempt attempt, Where where);
  // How many bytes from the start of `range` the disk has room for. With `whole`, all or none.
  std::uint64_t take_space(FakeFile& file, Range range, bool whole, std::string_view path,
                           Where where);
  void log(std::string_view call, trace::Action action, Where where);
  void log_fault(std::string_view text, Where where);
  void add_inode(trace::FileType type);
  trace::Entry entry(const Place& place);
  trace::Blob store(std::span<const std::string_view> pieces, std::uint64_t size);
  trace::SiteId site(Where where);

  trace::Trace trace_;
  trace::Injector injector_;
  bool counts_space_;
  std::vector<trace::Attempt> attempts_;
  std::function<void()> hold_;
  trace::ProcessId process_{};
  std::map<std::uint64_t, trace::SiteId> sites_;  // by key
  trace::Blob zeros_;                             // the longest run of zeros that was written
};

// The directory at the end of `trace`, as a trace without events that shares its payloads.
trace::Trace settled(const trace::Trace& trace);

// A crash state as a trace without events, with the same inode ids. No read is noted.
trace::Trace snapshot(View& state);

}  // namespace walcrash::sim
