// A call at whose entry a tracee is held, and what the recorder can do with it.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/record/recorder.h"
#include "walcrash/tracer/requests.h"

namespace walcrash::record {

// A change is made while all other trapped calls wait. So the trace has changes in the order in
// which they took effect, and ahead of any sync or mark that could have seen them.
class HeldCall {
 public:
  // `decided` is given for a call that was delayed: what the other faults leave of it.
  HeldCall(Recorder& recorder, const tracer::Stop& stop, std::optional<trace::Permit> decided)
      : recorder_(recorder), stop_(stop), decided_(decided) {}

  Recorder& recorder() const { return recorder_; }
  TraceWriter& writer() const { return recorder_.writer; }
  const tracer::Stop& stop() const { return stop_; }
  const tracer::Tracee& tracee() const { return stop_.tracee; }
  const tracer::Invocation& args() const { return stop_.call; }

  tracer::Resolved first() const { return resolve(tracer::first_operand(tracee(), args())); }
  tracer::Resolved second() const { return resolve(tracer::second_operand(tracee(), args())); }
  tracer::Descriptor descriptor(tracer::Arg arg) const;
  trace::Range pages() const { return tracer::whole_pages(args(), ::getpagesize()); }

  const trace::Origin& origin();
  void log(const trace::Action& action) { writer().add(origin(), action); }
  // Logs the file's mode, owner and attributes if they have changed, as a write does to
  // set-user-ID.
  void log_permissions(trace::InodeId inode, const tracer::Handle& file);
  void log_truncation(trace::InodeId inode, const tracer::Handle& file);
  // Logs whatever the call has done to the file's data, where its result does not tell.
  void catch_up(trace::InodeId inode, const tracer::Handle& file);
  [[noreturn]] void unreadable(trace::InodeId inode) const;
  // Ends the recording: the call, as in "moves a out of the directory", is not modelled.
  [[noreturn]] void refuse(std::string_view what, std::string_view advice) const;

  // Before `admit`, for a sync or a synchronous write. The gate holds such a call once it has
  // begun, as a slow disk would: others can see what it wrote, and what they write is not covered.
  void hold_at_return() { holds_at_return_ = true; }
  // Before `admit`.
  void cannot_fail() { can_fail_ = false; }
  // Offers the call to the faults. False if one has answered, killed, delayed or held it.
  bool admit(trace::Family family, std::vector<std::string> paths,
             std::optional<trace::Claim> claim = {});
  bool admit(trace::Family family, trace::InodeId inode, std::optional<trace::Claim> claim = {});
  // After `admit`.
  const trace::Permit& permit() const { return permit_; }

  // Makes the call now. Empty if the tracee died meanwhile, so that only the disk can tell.
  std::optional<std::int64_t> run();
  // Lets it run beside others. The recorder hears of its return.
  void start();
  // The tracee gets this result, and the call is not made.
  void answer(std::int64_t result) { tracer::Tracer::set_result(tracee(), result); }
  // After `run`: the tracee will make the call again, in a few milliseconds.
  void repeat_later();
  // After `run` or `answer`: the call returns, and the recorder hears of it, in a few milliseconds;
  // or once the gate opens, if it is to be held.
  void linger(std::int64_t result = 0);
  bool is_to_be_held() const { return to_hold_.has_value(); }
  // Lets the tracee go on, unless that has been seen to.
  void release();

 private:
  void hold(const Delayed& what, const trace::Attempt& attempt);
  tracer::Resolved resolve(const std::optional<tracer::PathQuery>& query) const {
    return query ? tracer::resolve(tracee(), *query) : tracer::Resolved{};
  }

  Recorder& recorder_;
  tracer::Stop stop_;
  std::optional<trace::Permit> decided_;
  std::optional<trace::Origin> origin_;
  trace::Permit permit_;
  std::optional<trace::Attempt> to_hold_;
  bool holds_at_return_ = false;
  bool can_fail_ = true;
  bool held_ = true;
};

tracer::Filter filter_for(const Options& options);
void dispatch(HeldCall& call);

// What the recorder does for each Op. A call that a handler leaves alone just goes on.
void on_open(HeldCall& call);
void on_open_by_handle(HeldCall& call);
void on_create(HeldCall& call);
void on_link(HeldCall& call);
void on_unlink(HeldCall& call);
void on_rename(HeldCall& call);
void on_read(HeldCall& call);
void on_write(HeldCall& call);
void on_truncate(HeldCall& call);
void on_fallocate(HeldCall& call);
void on_chmod(HeldCall& call);
void on_ioctl(HeldCall& call);
void on_opaque(HeldCall& call);
void on_map(HeldCall& call);
void on_protect(HeldCall& call);
void on_advise(HeldCall& call);
void on_exit_group(HeldCall& call);
void on_sync(HeldCall& call);
// Before a failed sync is logged.
void give_up_pages(Recorder& recorder, const trace::Origin& origin, const trace::Sync& sync);
void on_sync_return(Recorder& recorder, const tracer::Stop& stop);

}  // namespace walcrash::record
