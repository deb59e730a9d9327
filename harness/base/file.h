// Descriptors and whole files. Every function throws Error when the system refuses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace walcrash {

// Owns a descriptor, or none (-1).
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// open(2), always with O_CLOEXEC.
Fd open_file(const std::string& path, int flags, unsigned mode = 0666);

// These retry partial transfers. `what` names the file in an error.
void write_all(int fd, std::string_view data, std::string_view what);
void write_at(int fd, std::uint64_t offset, std::string_view data, std::string_view what);
// Returns less than `out.size()` only at the end of the file.
std::size_t read_at(int fd, std::uint64_t offset, std::span<char> out, std::string_view what);

// The last `most` bytes, or all.
std::string read_tail(int fd, std::size_t most, std::string_view what);

// Refuses a file of more than `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = std::size_t{1} << 30U);

// An output file that appears whole or not at all. Making one early finds a path that cannot be
// written before any work is done. A device, a FIFO or /dev/stdout is written in place. A file that
// is replaced keeps its mode, its access list and, as far as we may give it away, its owner.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Before the first write: a new file is for its owner alone.
  void make_private() { new_mode_ = 0600; }
  // Removes the file that is to be replaced, so that it is gone even if there is no commit.
  void remove_replaced();

  void write(std::string_view data);
  void commit();

 private:
  std::string path_;
  std::string temporary_;  // made at the first write; empty again once committed
  Fd fd_;
  Fd replaced_;  // O_PATH
  unsigned new_mode_ = 0666;
};

// Writes a whole file through OutputFile.
void write_file(const std::string& path, std::string_view content);

}  // namespace walcrash
