#include "walcrash/tracer/tracee.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include <climits>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"

namespace walcrash::tracer {
namespace {

iovec remote(std::uint64_t address, std::size_t size) {
  return {reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
}

// Takes a number, and the one character after it, from the front of `text`.
std::uint64_t take_number(std::string_view& text, int base) {
  std::uint64_t value = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value, base).ptr;
  text.remove_prefix(std::min(text.size(), static_cast<std::size_t>(end - text.data()) + 1));
  return value;
}

std::optional<std::uint64_t> field(std::string_view text, std::string_view label, int base) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + label.size());
  return take_number(text, base);
}

Mapping parse_mapping(std::string_view line) {
  Mapping out;
  out.begin = take_number(line, 16);
  out.end = take_number(line, 16);
  out.writable = line.at(1) == 'w';
  out.executable = line.at(2) == 'x';
  out.shared = line.at(3) == 's';
  line.remove_prefix(5);
  out.offset = take_number(line, 16);
  const auto high = static_cast<unsigned>(take_number(line, 16));
  out.device = makedev(high, static_cast<unsigned>(take_number(line, 16)));
  out.inode = take_number(line, 10);
  out.path = trim(line);
  return out;
}

}  // namespace

std::size_t Tracee::read(std::uint64_t address, std::span<char> out) const {
  const iovec from = remote(address, out.size());
  return gather({&from, 1}, out);
}

std::size_t Tracee::gather(std::span<const iovec> buffers, std::span<char> out) const {
  const iovec to{out.data(), out.size()};
  const ssize_t count = ::process_vm_readv(tid, &to, 1, buffers.data(), buffers.size(), 0);
  if (count < 0) require_access();
  return count < 0 ? 0 : static_cast<std::size_t>(count);
}

bool Tracee::write(std::uint64_t address, std::string_view bytes) const {
  std::string copy(bytes);
  const iovec from{copy.data(), copy.size()};
  const iovec to = remote(address, bytes.size());
  return ::process_vm_writev(tid, &from, 1, &to, 1, 0) == static_cast<ssize_t>(bytes.size());
}

std::optional<std::string> Tracee::read_string(std::uint64_t address) const {
  std::string out;
  std::array<char, 256> piece{};
  while (out.size() < PATH_MAX) {
    const std::string_view got(piece.data(), read(address + out.size(), piece));
    const std::size_t end = got.find('\0');
    out += got.substr(0, end);
    if (end != std::string_view::npos) return out;
    if (got.empty()) break;
  }
  return std::nullopt;
}

std::optional<std::vector<iovec>> Tracee::buffers(const Invocation& call) const {
  if (!call.has(Arg::kVector)) return {{remote(call[Arg::kBuffer], call[Arg::kLength])}};
  const auto count = static_cast<std::uint32_t>(call[Arg::kLength]);
  if (count > IOV_MAX) return std::nullopt;
  std::vector<iovec> out(count);
  const std::span bytes(reinterpret_cast<char*>(out.data()), count * sizeof(iovec));
  if (read(call[Arg::kVector], bytes) != bytes.size()) return std::nullopt;
  return out;
}

std::string Tracee::proc(std::string_view entry) const {
  return fmt::format("/proc/{}/{}", tid, entry);
}

std::string Tracee::fd_link(int fd) const {
  return fd == AT_FDCWD ? proc("cwd") : fmt::format("/proc/{}/fd/{}", tid, fd);
}

std::optional<OpenFile> Tracee::open_file(int fd) const {
  const std::string text = read_proc(fmt::format("/proc/{}/fdinfo/{}", tid, fd));
  const auto position = field(text, "pos:\t", 10);
  const auto flags = field(text, "flags:\t", 8);
  if (!position || !flags) return std::nullopt;
  return OpenFile{*position, static_cast<int>(*flags)};
}

std::vector<Mapping> Tracee::mappings() const {
  const std::string text = read_proc(proc("maps"));
  std::vector<Mapping> out;
  for (const std::string_view line : lines_of(text)) out.push_back(parse_mapping(line));
  return out;
}

std::string Tracee::name() const {
  return std::string(trim(read_proc(fmt::format("/proc/{}/comm", pid))));
}

pid_t Tracee::status_field(std::string_view key) const {
  const std::string status = read_proc(proc("status"));
  return static_cast<pid_t>(field(status, fmt::format("\n{}:\t", key), 10).value_or(0));
}

void Tracee::require_access() const {
  if (errno != EPERM && errno != EACCES) return;
  // The entries of a process that is dying belong to root.
  if (read_proc(proc("statm")).starts_with("0 ") || name().empty()) return;
  fail(
      "cannot look into the process {}[{}]: it changed its user, or its program is not readable. "
      "Run walcrash as that user, or give it CAP_SYS_PTRACE (docker run --cap-add SYS_PTRACE)",
      name(), pid);
}

std::string read_proc(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string out;
  std::array<char, 4096> piece;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  while (file) {
    const ssize_t count = ::read(file.get(), piece.data(), piece.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    out.append(piece.data(), static_cast<std::size_t>(count));
  }
  return out;
}

}  // namespace walcrash::tracer
