#include "walcrash/tracer/async/aio.h"

#include <linux/aio_abi.h>
#include <sys/ptrace.h>

#include <cerrno>
#include <cstddef>

#include "walcrash/tracer/async/transfer_call.h"

namespace walcrash::tracer {
namespace {

// struct aio_ring of fs/aio.c, which libaio reads too. The events follow it.
struct RingHeader {
  static constexpr std::uint32_t kMagic = 0xa10a10a1;

  std::uint32_t id = 0;
  std::uint32_t slots = 0;
  std::uint32_t head = 0;
  std::uint32_t tail = 0;
  std::uint32_t magic = 0;
  std::array<std::uint32_t, 3> rest{};
};

bool write_value(const Tracee& tracee, std::uint64_t address, const auto& value) {
  return tracee.write(address, {reinterpret_cast<const char*>(&value), sizeof value});
}

std::optional<Invocation> call_for(const Tracee& tracee, const Invocation& from,
                                   const iocb& block) {
  const unsigned command = block.aio_lio_opcode;
  if (command == IOCB_CMD_FSYNC || command == IOCB_CMD_FDSYNC) {
    return call_beside(from, command == IOCB_CMD_FSYNC ? "fsync" : "fdatasync", {block.aio_fildes});
  }
  const bool is_vector = command == IOCB_CMD_PREADV || command == IOCB_CMD_PWRITEV;
  if (!is_vector && command != IOCB_CMD_PREAD && command != IOCB_CMD_PWRITE) return std::nullopt;
  return transfer_call(
      tracee, from,
      {command == IOCB_CMD_PWRITE || command == IOCB_CMD_PWRITEV, is_vector, block.aio_fildes,
       block.aio_buf, block.aio_nbytes, static_cast<std::uint64_t>(block.aio_offset),
       static_cast<std::uint32_t>(block.aio_rw_flags)});
}

}  // namespace

// The kernel completes no request in it, so its tail is ours.
class Aio::Ring final : public CompletionQueue {
 public:
  Ring(Key key, Context& context) : address_(key.second), context_(&context) {}

  std::uint32_t head() const override { return tail() - unread(header()); }
  std::uint32_t tail() const override { return context_->posted; }
  std::uint32_t room() const {
    const RingHeader now = header();
    return now.slots - 1 - unread(now);
  }

  bool post(const Completion& completion) override {
    const RingHeader now = header();
    if (room() == 0) return false;
    const io_event event{completion.data, completion.object, completion.result, 0};
    write_value(context_->user, address_ + sizeof now + (now.tail * sizeof event), event);
    write_value(context_->user, address_ + offsetof(RingHeader, tail), (now.tail + 1) % now.slots);
    ++context_->posted;
    return true;
  }

 private:
  // One that is gone takes nothing more, and has nothing taken.
  RingHeader header() const {
    const auto now = context_->user.read_value<RingHeader>(address_);
    constexpr std::uint32_t kMany = 1U << 30U;
    return now && now->magic == RingHeader::kMagic && now->slots > 0
               ? *now
               : RingHeader{.slots = kMany, .tail = kMany - 1};
  }
  static std::uint32_t unread(const RingHeader& of) {
    return (of.tail + of.slots - of.head) % of.slots;
  }

  std::uint64_t address_;
  Context* context_;
};

Detour Aio::enter(const Tracee& tracee, const Invocation& call) {
  const Key key{tracee.pid, call.values[0]};
  const auto header = tracee.read_value<RingHeader>(key.second);
  if (!header || header->magic != RingHeader::kMagic) {
    submitting_.erase(tracee.tid);
    return Detour::answering(-EINVAL);
  }
  Context& context = contexts_.try_emplace(key, Context{Backlog(*ledger_)}).first->second;
  context.user = tracee;
  if (call.call->name == "io_submit") return submit(tracee, call, key, context);
  if (call.call->name == "io_destroy") {
    context.backlog.complete_all();
    contexts_.erase(key);
    return {};
  }
  Ring ring(key, context);
  context.backlog.begin_wait(ring, tracee.tid, static_cast<std::uint32_t>(call.values[1]));
  pump(key, context, tracee.tid);
  return Detour::watching(call, [this, key, thread = tracee.tid](std::int64_t /*result*/) {
    if (const auto found = contexts_.find(key); found != contexts_.end())
      found->second.backlog.end_wait(thread);
  });
}

Detour Aio::submit(const Tracee& tracee, const Invocation& call, Key key, Context& context) {
  const auto [done, error] = submitting_[tracee.tid];
  const auto end = [&, count = static_cast<std::int64_t>(done)](std::int64_t why) {
    submitting_.erase(tracee.tid);
    return Detour::answering(count > 0 ? count : why);
  };
  if (static_cast<std::int64_t>(call.values[1]) < 0) return end(-EINVAL);
  if (error != 0 || done == call.values[1]) return end(error);
  if (Ring(key, context).room() <= context.backlog.kept()) return end(-EAGAIN);
  const auto address = tracee.read_value<std::uint64_t>(call.values[2] + (done * sizeof(iocb*)));
  const auto block = address ? tracee.read_value<iocb>(*address) : std::nullopt;
  if (!block) return end(-EFAULT);
  std::optional<Invocation> ordinary = call_for(tracee, call, *block);
  if (!ordinary)
    refusals_->insert("a request of io_submit that neither reads, writes nor syncs got EINVAL");
  if (!ordinary || block->aio_offset < 0) return end(-EINVAL);

  Completion completion{context.backlog.begin({}), tracee, 0, block->aio_data, *address};
  if ((block->aio_flags & IOCB_FLAG_RESFD) != 0) {
    completion.eventfd =
        std::make_shared<Fd>(descriptors_->get(tracee, static_cast<int>(block->aio_resfd)).file.fd);
  }
  ordinary->request = completion.request;
  return Detour::through(*ordinary, [this, key, completion](std::int64_t result) mutable {
    auto& [count, stop] = submitting_[completion.submitter.tid];
    const auto found = contexts_.find(key);
    if (result == -EBADF || found == contexts_.end()) {
      stop = result == -EBADF ? result : -EINVAL;
      return;
    }
    ++count;
    completion.result = result;
    found->second.backlog.keep(std::move(completion));
  });
}

void Aio::pump() {
  for (auto& [key, context] : contexts_) {
    if (!context.backlog.is_idle()) pump(key, context);
  }
}

// A thread that sleeps in io_getevents looks at the ring again before it heeds a signal.
void Aio::pump(Key key, Context& context, pid_t awake) {
  Ring ring(key, context);
  for (const pid_t waiter : context.backlog.pump(ring)) {
    if (waiter != awake) ::ptrace(PTRACE_INTERRUPT, waiter, 0, 0);
  }
}

void Aio::forget(const Tracee& tracee) {
  submitting_.erase(tracee.tid);
  for (auto& [key, context] : contexts_) {
    context.backlog.end_wait(tracee.tid);
    if (context.user.tid == tracee.tid) context.user.tid = tracee.pid;
  }
  if (tracee.tid != tracee.pid) return;
  std::erase_if(contexts_, [&](const auto& entry) { return entry.first.first == tracee.pid; });
}

}  // namespace walcrash::tracer
