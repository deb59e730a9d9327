// Calls that change a task: its descriptors, mappings and directory, and new tasks.
#include <fcntl.h>

#include <algorithm>
#include <array>

#include <boost/filesystem/path.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/import/step.h"

namespace walcrash::import {
namespace {

constexpr std::size_t kCommandLength = 15;  // what the kernel keeps of a program's name

void duplicate(const Step& step, bool close_on_exec) {
  const std::int64_t fd = step.result().number();
  if (fd == step.call[Arg::kFd].number()) return;
  step.task.descriptors->erase(fd);
  if (step.known_file()) (*step.task.descriptors)[fd] = {step.known_file(), close_on_exec};
}

void set_close_on_exec(const Step& step, bool on) {
  const auto found = step.task.descriptors->find(step.call[Arg::kFd].number());
  if (found != step.task.descriptors->end()) found->second.close_on_exec = on;
}

void control_descriptor(const Step& step) {
  const Value& command = step.call[Arg::kRequest];
  // Those that change neither a descriptor's number nor how it writes.
  constexpr std::array<std::string_view, 12> kHarmless{
      "F_GET",       "F_OFD_",        "F_SETLK",       "F_SETOWN",
      "F_SETSIG",    "F_SETLEASE",    "F_NOTIFY",      "F_SETPIPE_SZ",
      "F_ADD_SEALS", "F_SET_RW_HINT", "F_DUPFD_QUERY", "F_CREATED_QUERY"};
  if (std::ranges::any_of(kHarmless,
                          [&](std::string_view start) { return command.text.starts_with(start); }))
    return;
  if (command.has("F_DUPFD") || command.has("F_DUPFD_CLOEXEC")) {
    duplicate(step, command.has("F_DUPFD_CLOEXEC"));
  } else if (!command.has("F_SETFD") && !command.has("F_SETFL") && step.known_file()) {
    fail("the command {} is not understood; use `walcrash record`", trim(command.text));
  }
  if (command.has("F_SETFD")) set_close_on_exec(step, step.call.has_flag("FD_CLOEXEC"));
  if (command.has("F_SETFL") && step.known_file()) {
    int& flags = step.known_file()->flags;
    flags = (flags & ~O_APPEND) | (step.call.has_flag("O_APPEND") ? O_APPEND : 0);
  }
}

void close_descriptors(const Step& step) {
  Task& task = step.world.tasks.at(step.call.pid);
  if (step.call.has_flag("CLOSE_RANGE_UNSHARE")) unshare(task.descriptors);
  const std::int64_t last =
      step.call[Arg::kLength].has("~0U") ? INT32_MAX : step.call[Arg::kLength].number();
  Descriptors& table = *task.descriptors;
  for (auto at = table.lower_bound(step.call[Arg::kOffset].number());
       at != table.end() && at->first <= last;) {
    at->second.close_on_exec = true;
    at = step.call.has_flag("CLOSE_RANGE_CLOEXEC") ? std::next(at) : table.erase(at);
  }
}

// Every item with this key, at any depth.
void collect(const Value& value, std::string_view key, std::vector<const Value*>& found) {
  if (value.key == key) found.push_back(&value);
  for (const Value& item : value.items) collect(item, key, found);
}

// Two open files of one path cannot be told apart: the receiver's then stays unknown.
void receive(const Step& step, const Value& descriptor, const std::string& path) {
  const auto [first, last] = step.world.in_transit.equal_range(path);
  if (first == last || std::any_of(first, last, [&, one = first](auto& sent) {
        return sent.second != one->second;
      })) {
    return;
  }
  (*step.task.descriptors)[descriptor.number()] = {first->second,
                                                   step.call.has_flag("MSG_CMSG_CLOEXEC")};
  step.world.in_transit.erase(first);
}

// The pages of the call's length that begin at `address`.
Mappings::interval_type pages_at(const Step& step, const Value& address) {
  const std::uint64_t begin = address.has("NULL") ? 0 : address.count();
  const std::uint64_t size = tracer::whole_pages(step.call.numbers({Arg::kLength}), kPageSize).end;
  return addresses({begin, begin + size});
}

[[noreturn]] void refuse_mapping(const Step& step, trace::InodeId file) {
  fail(
      "{} is mapped shared and writable, and the log does not show stores to memory; leave it out "
      "with --ignore, or use `walcrash record`",
      step.world.directory.tree().path(file));
}

void map_file(const Step& step) {
  const LoggedCall& call = step.call;
  const auto pages = pages_at(step, step.result());
  step.task.mappings->erase(pages);
  const bool shared = call.has_flag("MAP_SHARED") || call.has_flag("MAP_SHARED_VALIDATE");
  if (!shared || call.has_flag("MAP_ANONYMOUS")) return;
  const OpenFile* file = step.file();
  if (file == nullptr || !file->place.inode) return;
  if (call[Arg::kProtection].has("PROT_WRITE")) refuse_mapping(step, *file->place.inode);
  // Without leave to write it is not truly shared: msync skips it, and mprotect cannot change that.
  if ((file->flags & O_ACCMODE) != O_RDWR) return;
  step.task.mappings->set(
      {pages, {*file->place.inode, call[Arg::kOffset].count() - pages.lower()}});
}

trace::ProcessId add_process(const Step& step, std::uint32_t pid, std::string name) {
  return step.world.directory.trace().processes.add({pid, std::move(name), step.task.process});
}

void pass_descriptors(const Step& step) {
  const bool sending = step.call.aside() == Aside::kSend;
  if (sending && step.known_file() && step.known_file()->place.is_stdout) {
    fail("marks that are sent as messages cannot be imported; use `walcrash record`");
  }
  std::vector<const Value*> lists;
  collect(step.call[Arg::kMessage], "cmsg_data", lists);
  for (const Value* list : lists) {
    for (const Value& descriptor : list->items) {
      if (!descriptor.path) continue;
      const auto known = step.task.descriptors->find(descriptor.number());
      if (!sending) {
        receive(step, descriptor, *descriptor.path);
      } else if (known != step.task.descriptors->end()) {
        step.world.in_transit.emplace(*descriptor.path, known->second.file);
      }
    }
  }
}

void start_task(const Step& step) {
  const Value all{.items = step.call.arguments};
  const Value* found = all.find("flags");
  const Value flags = found != nullptr ? *found : Value{};
  for (const char* flag : {"CLONE_UNTRACED", "CLONE_NEWPID"}) {
    if (flags.has(flag)) fail("the log cannot follow a child made with {}", flag);
  }
  const auto pid = static_cast<std::uint32_t>(step.result().count());
  Task child = step.task;
  if (!flags.has("CLONE_FILES")) unshare(child.descriptors);
  if (!flags.has("CLONE_FS")) unshare(child.context);
  if (!flags.has("CLONE_VM")) unshare(child.mappings);
  if (!flags.has("CLONE_THREAD")) {
    child.group = pid;
    child.process =
        add_process(step, pid, step.world.directory.trace().processes[child.process].name);
  }
  step.world.tasks[pid] = std::move(child);
}

void change_directory(const Step& step) {
  const Value here{.bytes = "."};
  const Value* path = step.call.find(Arg::kPath);
  const Resolved found = step.resolve(Arg::kFd, path != nullptr ? path : &here, true);
  step.require_existing(found);
  step.task.context->cwd = found.place;
}

void unshare_task(const Step& step) {
  Task& task = step.world.tasks.at(step.call.pid);
  if (step.call.has_flag("CLONE_FILES")) unshare(task.descriptors);
  if (step.call.has_flag("CLONE_FS") || step.call.has_flag("CLONE_NEWNS")) unshare(task.context);
}

}  // namespace

void apply_aside(const Step& step) {
  const LoggedCall& call = step.call;
  switch (call.aside()) {
    case Aside::kDup: return duplicate(step, call.has_flag("O_CLOEXEC"));
    case Aside::kFcntl: return control_descriptor(step);
    case Aside::kClose: step.task.descriptors->erase(call[Arg::kFd].number()); return;
    case Aside::kCloseRange: return close_descriptors(step);
    case Aside::kSend:
    case Aside::kReceive: return pass_descriptors(step);
    case Aside::kUnmap: step.task.mappings->erase(pages_at(step, call[Arg::kAddress])); return;
    case Aside::kChdir: return change_directory(step);
    case Aside::kUmask: step.task.context->umask = call[Arg::kMode].count() & 0777U; return;
    case Aside::kFork: return start_task(step);
    case Aside::kUnshare: return unshare_task(step);
    default: fail("the log does not show what this call does to files; use `walcrash record`");
  }
}

void apply_ioctl(const Step& step) {
  const std::string& request = step.call[Arg::kRequest].text;
  if (request == "FIOCLEX" || request == "FIONCLEX") {
    set_close_on_exec(step, request == "FIOCLEX");
    return;
  }
  // Parts of the names of queries and hints.
  constexpr std::array<std::string_view, 16> kHarmless{
      "GET",        "FION",     "FIOASYNC",        "FIEMAP",
      "FIBMAP",     "FIOQSIZE", "MEASURE_VERITY",  "READ_VERITY",
      "INFO",       "GEOMETRY", "BULKSTAT",        "TREE_SEARCH",
      "INO_LOOKUP", "PRECACHE", "FS_IOC_SETFLAGS", "FS_IOC_FSSETXATTR"};
  const bool harmless = std::ranges::any_of(
      kHarmless, [&](std::string_view part) { return request.find(part) != std::string::npos; });
  // strace spells out a request that it has no name for.
  const auto& spelt = step.call[Arg::kRequest].items;
  const bool only_reads = !spelt.empty() && trim(spelt.front().text) == "_IOC_READ";
  if (!harmless && !only_reads &&
      step.world.paths.is_inside(step.call[Arg::kFd].path.value_or(""))) {
    fail("{} is not modelled; use `walcrash record`", request);
  }
}

void apply_mapping(const Step& step) {
  const LoggedCall& call = step.call;
  if (call.op() == Op::kMap) return map_file(step);
  Mappings& mappings = *step.task.mappings;
  const auto pages = pages_at(step, call[Arg::kAddress]);
  const auto hit = call.op() == Op::kRemap ? mappings.find(pages.lower()) : mappings.find(pages);
  if (hit == mappings.end()) return;
  const auto [file, shift] = hit->second;
  if (call.op() == Op::kRemap) {
    const auto moved = pages_at(step, step.result());
    mappings.set({moved, {file, shift + pages.lower() - moved.lower()}});
  } else if (call.op() == Op::kAdvise) {
    if (call.has_flag("MADV_REMOVE")) fail("MADV_REMOVE cannot be imported; use `walcrash record`");
  } else if (call[Arg::kProtection].has("PROT_WRITE")) {
    refuse_mapping(step, file);
  }
}

void apply_execute(const Step& step) {
  Task& task = step.world.tasks.at(step.call.pid);
  unshare(task.descriptors);
  std::erase_if(*task.descriptors, [](const auto& item) { return item.second.close_on_exec; });
  task.mappings = std::make_shared<Mappings>();
  const boost::filesystem::path program = step.call[Arg::kPath].string();
  task.process =
      add_process(step, task.group, program.filename().string().substr(0, kCommandLength));
}

void apply_exit(const Step& step) {
  World& world = step.world;
  const bool gone = step.call.form == &kGone;
  if (gone) world.tasks.erase(step.call.pid);
  world.shows_ends |= gone;
  if (world.exited || (gone ? step.call.pid : step.task.group) != world.first_pid) return;
  const Value& status = step.call[Arg::kStatus];
  if (!status.has("0")) {
    fail("the program did not succeed ({}); a failing workload has no verdict", status.text);
  }
  world.exited = true;
  step.emit(trace::Exit{});
}

}  // namespace walcrash::import
