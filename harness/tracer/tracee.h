// A look into a traced thread: its memory and its entries in /proc.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/tracer/calls.h"

namespace walcrash::tracer {

// An open file description.
struct OpenFile {
  std::uint64_t position = 0;
  int flags = 0;  // O_APPEND and so on
};

// A line of /proc/PID/maps.
struct Mapping {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::uint64_t device = 0;  // on btrfs and overlayfs, not the one that stat shows
  std::uint64_t inode = 0;
  bool writable = false;
  bool executable = false;
  bool shared = false;
  std::string path;
};

// A bad address or descriptor, or a tracee that was killed meanwhile, gives an empty answer. A
// tracee that we are not allowed to inspect is an Error.
struct Tracee {
  pid_t tid = 0;
  pid_t pid = 0;  // of its process

  // Returns how many bytes could be read.
  std::size_t read(std::uint64_t address, std::span<char> out) const;
  bool write(std::uint64_t address, std::string_view bytes) const;
  // Up to PATH_MAX bytes.
  std::optional<std::string> read_string(std::uint64_t address) const;

  template <typename T>
  std::optional<T> read_value(std::uint64_t address) const {
    T value{};
    if (read(address, {reinterpret_cast<char*>(&value), sizeof value}) != sizeof value) return {};
    return value;
  }

  // The kBuffer or the kVector of a call, as addresses in the tracee.
  std::optional<std::vector<iovec>> buffers(const Invocation& call) const;
  // Reads such buffers one after the other, until `out` is full.
  std::size_t gather(std::span<const iovec> buffers, std::span<char> out) const;

  // As in proc("cwd").
  std::string proc(std::string_view entry) const;
  // The link in /proc that leads to a descriptor's file; for AT_FDCWD, to the current directory.
  std::string fd_link(int fd) const;
  std::optional<OpenFile> open_file(int fd) const;
  std::vector<Mapping> mappings() const;
  // Of its process, as ps shows it.
  std::string name() const;
  // A number of /proc/PID/status, as in "PPid"; 0 if it is gone.
  pid_t status_field(std::string_view key) const;

  // Throws if errno says that we may not inspect it.
  void require_access() const;
};

// A whole file of /proc; empty if it is gone.
std::string read_proc(const std::string& path);

}  // namespace walcrash::tracer
