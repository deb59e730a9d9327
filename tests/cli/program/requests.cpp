// Does what its arguments say through liburing, raw io_uring calls, or Linux AIO:
//
//     requests liburing open:f write:0:0:new+ fsync:0 submit wait:2 say
//
// Files are numbered as they are opened. A request that ends in + is linked to the next, and one
// that ends in ! drains. It exits with 1 once it has taken a completion with an error.
#include <fcntl.h>
#include <liburing.h>
#include <linux/aio_abi.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

long must(long result) {
  if (result < 0) std::_Exit(1);
  return result;
}

class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  virtual void submit(const std::vector<io_uring_sqe>& requests) = 0;
  // Calls `seen` while the completion is still in the ring, where the interface has that.
  virtual long take(bool waits, const std::function<void()>& seen) = 0;
  virtual int fd() const = 0;
};

class Library final : public Queue {
 public:
  explicit Library(unsigned flags) { must(io_uring_queue_init(16, &ring_, flags)); }

  void submit(const std::vector<io_uring_sqe>& requests) override {
    for (const io_uring_sqe& request : requests) *io_uring_get_sqe(&ring_) = request;
    must(io_uring_submit(&ring_));
  }

  long take(bool waits, const std::function<void()>& seen) override {
    io_uring_cqe* cqe = nullptr;
    while ((waits ? io_uring_wait_cqe(&ring_, &cqe) : io_uring_peek_cqe(&ring_, &cqe)) != 0)
      usleep(1000);
    const long result = must(cqe->res);
    seen();
    io_uring_cqe_seen(&ring_, cqe);
    return result;
  }

  int fd() const override { return ring_.ring_fd; }

 private:
  io_uring ring_{};
};

class Raw final : public Queue {
 public:
  Raw()
      : fd_(static_cast<int>(must(syscall(SYS_io_uring_setup, 16, &params_)))),
        rings_(static_cast<char*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd_, 0))),
        sqes_(static_cast<io_uring_sqe*>(
            mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd_, IORING_OFF_SQES))) {}

  void submit(const std::vector<io_uring_sqe>& requests) override {
    for (const io_uring_sqe& request : requests) {
      const unsigned slot = word(params_.sq_off.tail) % params_.sq_entries;
      sqes_[params_.sq_entries - 1 - slot] = request;
      word(params_.sq_off.array + (4 * slot)) = params_.sq_entries - 1 - slot;
      ++word(params_.sq_off.tail);
    }
    must(syscall(SYS_io_uring_enter, fd_, requests.size(), 0, 0, nullptr, 0));
  }

  long take(bool waits, const std::function<void()>& seen) override {
    while (word(params_.cq_off.head) == word(params_.cq_off.tail)) {
      syscall(SYS_io_uring_enter, fd_, 0, waits ? 1 : 0, IORING_ENTER_GETEVENTS, nullptr, 0);
    }
    const unsigned slot = word(params_.cq_off.head)++ % params_.cq_entries;
    const long result = must(static_cast<int>(word(params_.cq_off.cqes + (16 * slot) + 8)));
    seen();
    return result;
  }

  int fd() const override { return fd_; }

 private:
  std::atomic_ref<unsigned> word(unsigned offset) const {
    return std::atomic_ref(*reinterpret_cast<unsigned*>(rings_ + offset));
  }

  io_uring_params params_{};
  int fd_;
  char* rings_;
  io_uring_sqe* sqes_;
};

class Aio final : public Queue {
 public:
  Aio() { must(syscall(SYS_io_setup, 16, &context_)); }

  void submit(const std::vector<io_uring_sqe>& requests) override {
    std::vector<iocb*> list;
    for (const io_uring_sqe& request : requests) {
      iocb& block = blocks_.emplace_back();
      block.aio_lio_opcode = request.opcode == IORING_OP_WRITE ? IOCB_CMD_PWRITE : IOCB_CMD_PREAD;
      block.aio_rw_flags = static_cast<int>(request.rw_flags);
      if (request.opcode == IORING_OP_FSYNC) block = {.aio_lio_opcode = IOCB_CMD_FSYNC};
      block.aio_fildes = request.fd;
      block.aio_buf = request.addr;
      block.aio_nbytes = request.len;
      block.aio_offset = static_cast<long>(request.off);
      list.push_back(&block);
    }
    if (syscall(SYS_io_submit, context_, list.size(), list.data()) != std::ssize(list)) must(-1);
  }

  long take(bool waits, const std::function<void()>& seen) override {
    io_event event{};
    while (must(syscall(SYS_io_getevents, context_, waits ? 1 : 0, 1, &event, nullptr)) == 0)
      usleep(1000);
    must(event.res);
    seen();
    return event.res;
  }

  int fd() const override { return -1; }

 private:
  aio_context_t context_ = 0;
  std::deque<iocb> blocks_;
};

class Script {
 public:
  explicit Script(const std::string& way) {
    if (way == "aio") queue_ = std::make_unique<Aio>();
    if (way == "raw") queue_ = std::make_unique<Raw>();
    if (!queue_) queue_ = std::make_unique<Library>(way == "polling" ? IORING_SETUP_SQPOLL : 0);
  }

  void run(std::string step) {
    const char last = step.back();
    if (last == '+' || last == '!') step.pop_back();
    std::istringstream stream(step);
    Words& words = words_.emplace_back();
    for (std::string word; std::getline(stream, word, ':');) words.push_back(word);
    if (act(words)) return;
    io_uring_sqe& request = requests_.emplace_back();
    prepare(request, words);
    if (last == '+') request.flags |= IOSQE_IO_LINK;
    if (last == '!') request.flags |= IOSQE_IO_DRAIN;
  }

 private:
  using Words = std::vector<std::string>;

  static void say() { must(write(STDOUT_FILENO, "saved\n", 6)); }

  void take(const Words& words, bool waits) {
    for (int left = std::stoi(words[1]); left > 0; --left) {
      const long result = queue_->take(waits, [&] {
        if (left == 1 && words.size() > 2) say();
      });
      if (reads_) must(write(STDOUT_FILENO, buffer_.data(), result));
    }
  }

  bool act(const Words& words) {
    const auto registers = [&](unsigned what, const void* argument, std::size_t count) {
      must(syscall(SYS_io_uring_register, queue_->fd(), what, argument, count));
    };
    const iovec buffer{buffer_.data(), buffer_.size()};
    const std::map<std::string, std::function<void()>> actions{
        {"open",
         [&] {
           files_.push_back(
               open(words[1].c_str(), words.size() > 2 ? O_RDONLY : O_RDWR | O_CREAT, 0644));
         }},
        {"submit", [&] { queue_->submit(std::exchange(requests_, {})); }},
        {"wait", [&] { take(words, true); }},
        {"peek", [&] { take(words, false); }},
        {"reaper", [&] { reaper_ = std::jthread([&] { take(words, true); }); }},
        {"join", [&] { reaper_.join(); }},
        {"say", say},
        {"sleep", [] { usleep(50'000); }},
        {"fsync-now", [&] { must(fsync(files_.at(std::stoi(words[1])))); }},
        {"register", [&] {
           files_.resize(4, -1);
           registers(IORING_REGISTER_FILES, files_.data(), files_.size());
           registers(IORING_REGISTER_BUFFERS, &buffer, 1);
           for (const int fd : files_) close(fd);
           fixed_ = true;
         }}};
    if (actions.contains(words[0])) actions.at(words[0])();
    return actions.contains(words[0]);
  }

  void prepare(io_uring_sqe& sqe, const Words& words) {
    const std::string& name = words[0];
    const char* path = words[1].c_str();
    if (name == "rename")
      return io_uring_prep_renameat(&sqe, AT_FDCWD, path, AT_FDCWD, words[2].c_str(), 0);
    if (name == "unlink") return io_uring_prep_unlinkat(&sqe, AT_FDCWD, path, 0);
    if (name == "mkdir") return io_uring_prep_mkdirat(&sqe, AT_FDCWD, path, 0755);
    if (name == "direct")
      return io_uring_prep_openat_direct(&sqe, AT_FDCWD, path, O_RDWR | O_CREAT, 0644,
                                         std::stoi(words[2]));
    const int fd = fixed_ ? std::stoi(words[1]) : files_.at(std::stoi(words[1]));
    const auto number = [&](std::size_t i) { return words.size() > i ? std::stol(words[i]) : 0; };
    if (name == "fsync") {
      io_uring_prep_fsync(&sqe, fd, 0);
      sqe.off = number(2);
      sqe.len = number(3);
    } else if (name == "fallocate") {
      io_uring_prep_fallocate(&sqe, fd, 0, 0, number(2));
    } else if (name == "splice") {
      io_uring_prep_splice(&sqe, fd, 0, STDOUT_FILENO, -1, 1, 0);
    } else if (name == "read") {
      reads_ = true;
      io_uring_prep_read(&sqe, fd, buffer_.data(), 4, 0);
    } else {
      char* data = &buffer_.at(16 * words_.size());
      const std::size_t size = (words[3] + "\n").copy(data, 16);
      fixed_ ? io_uring_prep_write_fixed(&sqe, fd, data, size, number(2), 0)
             : io_uring_prep_write(&sqe, fd, data, size, number(2));
      sqe.rw_flags = name == "dsync" ? RWF_DSYNC : 0;
    }
    if (fixed_) sqe.flags |= IOSQE_FIXED_FILE;
  }

  std::unique_ptr<Queue> queue_;
  std::deque<Words> words_;
  std::vector<io_uring_sqe> requests_;
  std::vector<int> files_;
  std::string buffer_ = std::string(4096, '\0');
  std::jthread reaper_;
  bool fixed_ = false;
  bool reads_ = false;
};

}  // namespace

int main(int count, char** words) {
  Script script(words[1]);
  for (int i = 2; i < count; ++i) script.run(words[i]);
}
