#include "walcrash/check/outside/written_files.h"

#include <fcntl.h>

#include "walcrash/base/error.h"

namespace walcrash::check {
namespace {

[[noreturn]] void refuse_written(const std::string& path, const std::string& call) {
  fail(
      "the checker uses {0}, which changed during the run but is no part of the crash state: {1}. "
      "Give its folder as another --dir, and reach that by a relative path or $WALCRASH_DIR_2; or "
      "record with --ignore {0} to leave it out of the verdict",
      path, call);
}

bool is_new_name(const StoppedCall& call, const std::string& asked) {
  const auto second = tracer::second_operand(call.tracee(), call.args());
  return second && second->path == asked;
}

}  // namespace

bool WrittenFiles::arrive(const StoppedCall& call, const std::string& asked,
                          const tracer::Handle& end, const std::string& path) {
  if (!live_->was_written(path, end)) return false;
  if (replaced_.contains(path)) return true;
  const tracer::Op op = call.args().op();
  const bool opens = op == tracer::Op::kOpen;
  const int flags = opens ? tracer::open_flags(call.tracee(), call.args()) : 0;
  const std::string text =
      fmt::format("{} calls {} on {}", call.tracee().name(), call.name(), asked);
  if ((flags & (end ? O_TRUNC : O_CREAT)) != 0 || op == tracer::Op::kUnlink ||
      is_new_name(call, asked)) {
    replaced_.insert(path);
    asked_about_.erase(path);
  } else if (!opens || !end || (flags & O_PATH) != 0) {
    asked_about_.try_emplace(path, text);
  } else if ((flags & O_ACCMODE) != O_WRONLY) {
    refuse_written(path, text);
  }
  return true;
}

void WrittenFiles::finish() const {
  if (!asked_about_.empty())
    refuse_written(asked_about_.begin()->first, asked_about_.begin()->second);
}

}  // namespace walcrash::check
