// A call at whose entry a tracee is held, and what the recorder can do with it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/record/session.h"

namespace walcrash::record {

// A change is made while all other trapped calls wait. So the trace has changes in the order in
// which they took effect, and ahead of any sync or mark that could have seen them.
class HeldCall {
 public:
  // `decided` is given for a call that was delayed: the faults that are still to hit it.
  HeldCall(Session& session, const tracer::Stop& stop,
           std::optional<std::vector<trace::Fault>> decided)
      : session_(session), stop_(stop), decided_(std::move(decided)) {}

  Session& session() const { return session_; }
  Journal& journal() const { return session_.journal; }
  const tracer::Stop& stop() const { return stop_; }
  const tracer::Tracee& tracee() const { return stop_.tracee; }
  const tracer::Invocation& args() const { return stop_.call; }

  tracer::Resolved first() const;
  tracer::Resolved second() const;
  Descriptor descriptor(tracer::Arg arg) const;

  const Origin& origin();
  void log(const trace::Action& action) { journal().log(origin(), action); }
  // Logs the file's mode and owner if they have changed, as a write does to set-user-ID.
  void log_permissions(trace::InodeId inode, const tracer::Handle& file);
  // Ends the recording: the call, as in "moves a out of the directory", is not modelled.
  [[noreturn]] void refuse(std::string_view what, std::string_view advice) const;

  // Offers the call to the faults. False if one has failed, killed or delayed it.
  bool admit(trace::Family family, std::vector<std::string> paths, std::uint64_t bytes = 0);
  bool admit(trace::Family family, trace::InodeId inode, std::uint64_t bytes = 0);
  // After `admit`: the errno that was injected, or 0; and the most that a write may transfer.
  int injected_error() const { return error_; }
  std::optional<std::uint64_t> injected_limit() const { return limit_; }
  // Logs an injected fault, as in "failed with ENOSPC".
  void note(std::string_view path, std::string_view outcome);
  void inject(std::string_view path, int error);

  // Makes the call now. Empty if the tracee died meanwhile, so that only the disk can tell.
  std::optional<std::int64_t> run();
  // Lets it run beside others. The session hears of its return.
  void start();
  // The tracee gets this result, and the call is not made.
  void answer(std::int64_t result);
  // After `run`: the tracee will make the call again, in a few milliseconds.
  void repeat_later();
  // After `run` or `answer`: the call returns, and the session hears of it, in a few milliseconds.
  void linger();
  // Lets the tracee go on, unless that has been seen to.
  void release();

 private:
  Session& session_;
  tracer::Stop stop_;
  std::optional<std::vector<trace::Fault>> decided_;
  std::optional<Origin> origin_;
  std::optional<std::uint64_t> limit_;
  int error_ = 0;
  bool held_ = true;
};

// What the recorder does for each Op. A call that a handler leaves alone just goes on.
void on_open(HeldCall& call);
void on_open_by_handle(HeldCall& call);
void on_create(HeldCall& call);
void on_link(HeldCall& call);
void on_unlink(HeldCall& call);
void on_rename(HeldCall& call);
void on_write(HeldCall& call);
void on_truncate(HeldCall& call);
void on_fallocate(HeldCall& call);
void on_chmod(HeldCall& call);
void on_ioctl(HeldCall& call);
void on_opaque(HeldCall& call);
void on_map(HeldCall& call);
void on_protect(HeldCall& call);
void on_remove_pages(HeldCall& call);
void on_sync(HeldCall& call);
void on_sync_return(Session& session, const tracer::Stop& stop);

}  // namespace walcrash::record
