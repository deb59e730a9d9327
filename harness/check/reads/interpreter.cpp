#include "walcrash/check/reads/interpreter.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include <climits>

#include "walcrash/base/file.h"

namespace walcrash::check {
namespace {

constexpr std::size_t kFirstLine = 256;  // as much as the kernel looks at

// Padded with zeros.
std::string bytes_at(int fd, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  if (::pread(fd, bytes.data(), size, static_cast<off_t>(offset)) < 0) bytes.assign(size, '\0');
  return bytes;
}

template <typename T>
T value_in(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string first_word(std::string_view line) {
  using namespace std::string_view_literals;
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return std::string(line.substr(0, line.find_first_of(" \t\n\0"sv)));
}

std::string loader(int fd, const Elf64_Ehdr& header) {
  const std::string table = bytes_at(fd, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Phdr)) {
    const auto segment = value_in<Elf64_Phdr>(std::string_view(table).substr(at));
    if (segment.p_type != PT_INTERP || segment.p_filesz > PATH_MAX) continue;
    const std::string path = bytes_at(fd, segment.p_offset, segment.p_filesz);
    return path.substr(0, path.find('\0'));
  }
  return {};
}

}  // namespace

std::optional<std::string> interpreter_of(const std::string& program) {
  const Fd file(::open(program.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) return std::nullopt;
  const std::string start = bytes_at(file.get(), 0, kFirstLine);
  std::string path;
  if (start.starts_with("#!")) path = first_word(std::string_view(start).substr(2));
  if (start.starts_with(ELFMAG)) path = loader(file.get(), value_in<Elf64_Ehdr>(start));
  if (path.empty()) return std::nullopt;
  return path;
}

}  // namespace walcrash::check
