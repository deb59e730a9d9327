#include "walcrash/tracer/filter.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>

#include <cstddef>

#include "walcrash/tracer/machine.h"

namespace walcrash::tracer {
namespace {

using Instructions = std::vector<sock_filter>;

constexpr sock_filter kAllow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
constexpr sock_filter kStop = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE);
constexpr std::uint32_t kNumbers = 512;

sock_filter load(std::size_t offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<std::uint32_t>(offset));
}

sock_filter jump(std::uint16_t test, std::uint32_t value, std::size_t if_true,
                 std::size_t if_false) {
  return {static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), static_cast<std::uint8_t>(if_true),
          static_cast<std::uint8_t>(if_false), value};
}

Trap guard(const Call& call) {
  if (call.name == "clone") return Trap::if_any_bit(Arg::kFlags, CLONE_UNTRACED);
  if (call.name == "prctl") return Trap::if_equal(Arg::kRequest, PR_SET_DUMPABLE);
  return Trap::always();
}

// The instructions that decide about one number.
Instructions decision(const Call* call, const std::function<Trap(const Call&)>& choose) {
  if (call == nullptr || call->op == Op::kAsync) return {kStop};
  if (call->op == Op::kHarmless) return {kAllow};
  const Trap trap = call->op == Op::kGuarded ? guard(*call) : choose(*call);
  if (trap.when == Trap::When::kNever) return {kAllow};
  const auto position = call->position(trap.arg);
  if (trap.when == Trap::When::kAlways || !position) return {kStop};
  const bool negated = trap.when == Trap::When::kNoBit;
  return {load(offsetof(seccomp_data, args) + (*position * sizeof(std::uint64_t))),
          jump(trap.when == Trap::When::kEqual ? BPF_JEQ : BPF_JSET, trap.value, 0, 1),
          negated ? kAllow : kStop, negated ? kStop : kAllow};
}

// Numbers from `first` up to the next run's.
struct Run {
  std::uint32_t first = 0;
  Instructions decision;
};

// A binary search: the kernel runs the program for every number when it installs it.
Instructions search(std::span<const Run> runs) {
  if (runs.size() == 1) return runs.front().decision;
  const std::size_t half = runs.size() / 2;
  const Instructions low = search(runs.first(half));
  const Instructions high = search(runs.subspan(half));
  Instructions out;
  if (low.size() <= UINT8_MAX) {
    out = {jump(BPF_JGE, runs[half].first, low.size(), 0)};
  } else {
    out = {jump(BPF_JGE, runs[half].first, 0, 1),
           jump(BPF_JA, static_cast<std::uint32_t>(low.size()), 0, 0)};
  }
  out.insert(out.end(), low.begin(), low.end());
  out.insert(out.end(), high.begin(), high.end());
  return out;
}

}  // namespace

Filter::Filter(const std::function<Trap(const Call&)>& choose)
    : program_{load(offsetof(seccomp_data, arch)), jump(BPF_JEQ, kAuditArch, 1, 0), kStop,
               load(offsetof(seccomp_data, nr))} {
  std::vector<Run> runs;
  for (std::uint32_t number = 0; number <= kNumbers; ++number) {
    Instructions next = decision(find_call(number), choose);
    const bool same = !runs.empty() && next.size() == 1 && runs.back().decision.size() == 1 &&
                      runs.back().decision.front().k == next.front().k;
    if (!same) runs.push_back({number, std::move(next)});
  }
  const Instructions body = search(runs);
  program_.insert(program_.end(), body.begin(), body.end());
}

}  // namespace walcrash::tracer
