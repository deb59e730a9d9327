#include "walcrash/postgres/driver/second_connection.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>
#include <utility>

#include "walcrash/base/error.h"
#include "walcrash/postgres/driver/wire.h"

namespace walcrash::postgres {

SecondConnection::SecondConnection(const DriverOptions& options)
    : options_(&options), awaits_window_(options.gate.has_value()) {
  if (!options.gate) return;
  std::thread([this, cue = open_file(*options.gate, O_RDWR)] {
    for (char byte = 0; ::read(cue.get(), &byte, 1) < 0 && errno == EINTR;) {
    }
    const std::scoped_lock lock(mutex_);
    if (std::exchange(awaits_window_, false) && running_ == 0) start_checkpoint();
    changed_.notify_all();
  }).detach();
}

SecondConnection::Checkpoint SecondConnection::run_for_script() {
  std::unique_lock lock(mutex_);
  // With a standby, the script's checkpoints are another server's.
  if (!awaits_window_ || options_->standby) return Checkpoint::kDeclined;
  start_checkpoint();
  changed_.wait(lock, [&] { return running_ == 0 || !awaits_window_; });
  return running_ == 0 ? Checkpoint::kDone : Checkpoint::kOvertaken;
}

void SecondConnection::finish() {
  std::unique_lock lock(mutex_);
  awaits_window_ = false;
  changed_.wait(lock, [&] { return running_ == 0; });
  if (failed_ && !options_->faults) fail("the second connection's CHECKPOINT failed");
}

void SecondConnection::start_checkpoint() {
  ++running_;
  std::thread([this] {
    const bool done =
        ask(options_->sockets + (options_->standby ? "/standby" : "/primary"), "CHECKPOINT")
            .has_value();
    const std::scoped_lock lock(mutex_);
    if (done && !awaits_window_)
      print_mark(note_of("the second connection's CHECKPOINT has ended"));
    failed_ |= !done;
    --running_;
    changed_.notify_all();
  }).detach();
}

}  // namespace walcrash::postgres
