#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <random>
#include <vector>

#include <fmt/format.h>

#include "probe.h"

namespace walcrash::probe {
namespace {

// Every choice is drawn before a step, so that none depends on what an earlier call returned.
struct Choices {
  const char* path;
  const char* other;
  int fd;
  int other_fd;
  int slot;
  off_t offset;
  std::size_t length;
  mode_t mode;
  int flags;
  char byte;
};

using Step = std::function<void(const Choices&)>;

constexpr std::array kPaths{"a",   "a",   "b",   "b",   "c", "d",     "e",
                            "d/a", "d/b", "d/e", "e/a", "l", "d/../b"};
constexpr std::array<off_t, 7> kOffsets{0, 0, 100, 4096, 5000, 8192, 12000};
constexpr std::array<std::size_t, 4> kLengths{1, 100, 4096, 6000};
constexpr std::array<mode_t, 7> kModes{0700, 0755, 0711, 0500, 0300, 0, 02750};
constexpr std::array kFlags{O_RDWR,   O_RDWR | O_CREAT,  O_RDWR | O_CREAT | O_EXCL,
                            O_RDONLY, O_RDWR | O_APPEND, O_RDWR | O_CREAT | O_TRUNC};
constexpr int kFirstFd = 20;
constexpr int kSlots = 3;

void open_slot(int slot, const char* path, int flags) {
  const int fd = ::open(path, flags | O_NONBLOCK, 0644);
  if (show(fd) < 0) return;
  ::dup2(fd, kFirstFd + slot);
  ::close(fd);
}

void write_bytes(const Choices& c, bool at_offset) {
  const std::string bytes(c.length, c.byte);
  show(at_offset ? ::pwrite(c.fd, bytes.data(), c.length, c.offset)
                 : ::write(c.fd, bytes.data(), c.length));
}

void read_bytes(const Choices& c, bool at_offset) {
  std::string bytes(c.length, '\0');
  show(at_offset ? ::pread(c.fd, bytes.data(), c.length, c.offset)
                 : ::read(c.fd, bytes.data(), c.length),
       bytes);
}

// The kernel does the loads and stores, so that a page past the end is an error and no signal.
void use_mapping(const Choices& c, bool store) {
  void* pages =
      ::mmap(nullptr, 1, store ? PROT_WRITE : PROT_READ, MAP_SHARED, c.fd, c.offset & ~4095);
  if (show(pages == MAP_FAILED ? -1 : 0) < 0) return;
  const int copy = ::memfd_create("copy", 0);
  std::string bytes(4096, c.byte);
  if (store) {
    show(::write(copy, bytes.data(), 1));
    show(::pread(copy, pages, 1, 0));
  } else if (show(::write(copy, pages, bytes.size())) > 0) {
    show(::pread(copy, bytes.data(), bytes.size(), 0), bytes);
  }
  ::close(copy);
  ::munmap(pages, 1);
}

void show_status(int directory, const char* path, int flags) {
  struct stat status{};
  if (show(::fstatat(directory, path, &status, flags)) < 0) return;
  fmt::print("{:o} {} {} {}\n", status.st_mode, status.st_size, status.st_nlink,
             S_ISLNK(status.st_mode) ? 0 : status.st_blocks);
}

void list(const char* path) {
  DIR* stream = ::opendir(path);
  if (show(stream == nullptr ? -1 : 0) < 0) return;
  std::map<std::string, int> types;
  while (const dirent* entry = ::readdir(stream)) types[entry->d_name] = entry->d_type;
  for (const auto& [name, type] : types) fmt::print("{} {}\n", name, type);
  ::closedir(stream);
}

std::vector<Step> changes() {
  return {
      [](auto& c) { open_slot(c.slot, c.path, c.flags); },
      [](auto& c) { write_bytes(c, true); },
      [](auto& c) { write_bytes(c, true); },
      [](auto& c) { write_bytes(c, false); },
      [](auto& c) { show(::ftruncate(c.fd, c.offset)); },
      [](auto& c) { show(::truncate(c.path, c.offset)); },
      [](auto& c) { show(::fallocate(c.fd, 0, c.offset, c.length)); },
      [](auto& c) {
        show(::fallocate(c.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, c.offset, c.length));
      },
      [](auto& c) { show(::rename(c.path, c.other)); },
      [](auto& c) { show(::rename(c.path, c.other)); },
      [](auto& c) { show(::renameat2(AT_FDCWD, c.path, AT_FDCWD, c.other, RENAME_EXCHANGE)); },
      [](auto& c) { show(::link(c.path, c.other)); },
      [](auto& c) { show(::symlink(c.slot == 0 ? "d" : "a", c.other)); },
      [](auto& c) { show(::unlink(c.path)); },
      [](auto& c) { show(::mkdir(c.path, 0755)); },
      [](auto& c) { show(::rmdir(c.path)); },
  };
}

std::vector<Step> looks() {
  return {
      [](auto& c) { read_bytes(c, true); },
      [](auto& c) { read_bytes(c, true); },
      [](auto& c) { read_bytes(c, false); },
      [](auto& c) { read_bytes(c, false); },
      [](auto& c) { use_mapping(c, false); },
      [](auto& c) { show_status(AT_FDCWD, c.path, AT_SYMLINK_NOFOLLOW); },
      [](auto& c) { show_status(c.fd, "", AT_EMPTY_PATH); },
      [](auto& c) { show(::access(c.path, X_OK)); },
      [](auto& c) { list(c.slot == 0 ? "." : c.path); },
      [](auto& c) { show(::lseek(c.fd, c.offset, SEEK_SET)); },
      [](auto& c) { show(std::min(::lseek(c.fd, 0, SEEK_END), off_t{1} << 20)); },
      [](auto& c) { show(::sendfile(c.other_fd, c.fd, nullptr, c.length)); },
      [](auto& c) { use_mapping(c, true); },
      [](auto& c) { show(::chmod(c.path, c.mode)); },
  };
}

std::vector<Step> vandalism() {
  return {
      [](auto& c) { use_mapping(c, true); },
      [](auto& c) { show(::chmod(c.slot == 0 ? "." : c.path, c.mode)); },
      [](auto& c) { show(::lchown(c.path, 1, 2)); },
      [](auto& c) { show(::setxattr(c.byte == 0 ? "." : c.path, "user.x", "x", 1, 0)); },
      [](auto& c) { show(::utimensat(AT_FDCWD, c.path, nullptr, 0)); },
      [](auto& c) { show(::mkfifo(c.path, 0644)); },
      [](auto& c) { show(::sendfile(c.other_fd, c.fd, nullptr, c.length)); },
      [](auto& c) { show(::fallocate(c.fd, FALLOC_FL_COLLAPSE_RANGE, 0, 4096)); },
      [](auto& c) { show(::link(c.path, "../outside")); },
      [](auto& c) { show(::rename(c.path, "../outside")); },
      [](auto& c) { show(::rename("../outside", c.path)); },
  };
}

std::vector<Step> steps_for(Role role) {
  std::vector<Step> steps = changes();
  if (role == Role::kWorkload) {
    steps.emplace_back([](auto& c) { show(::fsync(c.fd)); });
    steps.emplace_back([](auto& c) { show(::chmod(c.path, c.mode | 0700)); });
    return steps;
  }
  for (const Step& step : role == Role::kReader ? looks() : vandalism()) steps.push_back(step);
  return steps;
}

}  // namespace

void random_calls(unsigned seed, int count, Role role) {
  std::mt19937 random(seed);
  const auto pick = [&](const auto& all) { return all[random() % all.size()]; };
  const auto slot = [&] { return static_cast<int>(random() % kSlots); };
  const std::vector<Step> steps = steps_for(role);
  for (int i = 0; i < kSlots; ++i) open_slot(i, kPaths.at(random() % 4), O_RDWR);
  for (int i = 0; i < count; ++i) {
    const Choices choices{pick(kPaths),
                          pick(kPaths),
                          kFirstFd + slot(),
                          kFirstFd + slot(),
                          slot(),
                          pick(kOffsets),
                          pick(kLengths),
                          pick(kModes),
                          pick(kFlags),
                          static_cast<char>(random() % 8)};
    pick(steps)(choices);
  }
}

}  // namespace walcrash::probe
