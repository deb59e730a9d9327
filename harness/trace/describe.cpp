#include "walcrash/trace/describe.h"

#include <array>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/trace/attributes.h"

namespace walcrash::trace {
namespace {

struct Describer {
  const Trace& trace;
  const Tree& tree;

  static Description plain(std::string_view kind, const std::string& path,
                           std::string_view detail = {}) {
    return {kind, path, fmt::format("{} {}{}", kind, path, detail)};
  }

  static std::string stretch(Range range) {
    return fmt::format(" ({} at {})", counted(range.size(), "byte"), range.begin);
  }

  Description operator()(const Create& create) const {
    const Inode& inode = trace.inodes[create.inode];
    const std::string path = tree.path(create.entry);
    if (inode.type == FileType::kSymlink) return plain("symlink", path, " -> " + inode.target);
    return plain(inode.type == FileType::kDirectory ? "mkdir" : "create", path);
  }

  Description operator()(const Link& link) const {
    const std::string path = tree.path(link.entry);
    return {"link", path, fmt::format("link {} as {}", tree.path(link.inode), path)};
  }

  Description operator()(const Unlink& unlink) const {
    return plain("unlink", tree.path(unlink.entry));
  }

  Description operator()(const Rename& rename) const {
    const std::string from = tree.path(rename.from);
    const std::string to = tree.path(rename.to);
    return {"rename", to,
            rename.exchange ? fmt::format("exchange {} and {}", from, to)
                            : fmt::format("rename {} to {}", from, to)};
  }

  Description operator()(const Write& write) const {
    return plain("write", tree.path(write.inode),
                 stretch({write.offset, write.offset + write.data.size}) +
                     (write.atomic ? ", atomically" : ""));
  }

  Description operator()(const Truncate& truncate) const {
    return plain("truncate", tree.path(truncate.inode), " to " + counted(truncate.size, "byte"));
  }

  Description operator()(const Allocate& allocate) const {
    return plain("fallocate", tree.path(allocate.inode),
                 stretch(allocate.range) + (allocate.zeroes ? ", dropping the data" : ""));
  }

  Description operator()(const SetPermissions& set) const {
    const auto [mode, user, group, attributes] = set.permissions;
    const Permissions& old = tree.node(set.inode).permissions;
    if (attributes == old.attributes || mode != old.mode || user != old.user) {
      return plain("chmod", tree.path(set.inode),
                   fmt::format(" to {:04o}, owner {}:{}", mode, user, group));
    }
    std::vector<std::string> names;
    for (const auto& [name, value] : attributes_of(trace.names, attributes)) names.push_back(name);
    return plain("setxattr", tree.path(set.inode),
                 fmt::format(", which then has {}",
                             names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
  }

  Description operator()(const Sync& sync) const {
    std::string detail = sync.range.end == Range::kNoEnd ? "" : stretch(sync.range);
    if (sync.error != 0) detail += " failed: " + errno_text(sync.error);
    return plain(sync_name(sync.kind), tree.path(sync.inode), detail);
  }

  Description operator()(const Mark& mark) const {
    return {"mark", {}, fmt::format("mark \"{}\"", trace.payloads->text(mark.text))};
  }

  Description operator()(const Exit& /*exit*/) const { return {"exit", {}, "successful exit"}; }

  Description operator()(const Injected& fault) const {
    constexpr std::array<const char*, 4> kLeads{"injected: ", "held: ", "let go: ", "complete: "};
    return {fault.kind == Injected::Kind::kCompleted ? "completion" : "fault",
            {},
            kLeads.at(static_cast<std::size_t>(fault.kind)) + trace.names[fault.text]};
  }
};

}  // namespace

std::string_view sync_name(SyncKind kind) {
  constexpr std::array<std::string_view, 9> kNames{"fsync",           "fdatasync", "O_DSYNC",
                                                   "O_SYNC",          "msync",     "syncfs",
                                                   "sync_file_range", "dirsync",   "+D"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Description describe(const Trace& trace, const Tree& before, const Event& event) {
  Description description = std::visit(Describer{trace, before}, event.action);
  if (event.request != RequestId{} && !std::holds_alternative<Injected>(event.action)) {
    description.text += fmt::format(", as request {}", index_of(event.request));
  }
  return description;
}

Table<EventId, Description> describe_all(const Trace& trace) {
  Table<EventId, Description> all;
  all.reserve(trace.events.size());
  Tree tree(trace);
  for (const Event& event : trace.events) {
    all.add(describe(trace, tree, event));
    tree.apply(event.action);
  }
  return all;
}

std::string process_label(const Process& process) {
  return process.pid == 0 ? process.name : fmt::format("{}[{}]", process.name, process.pid);
}

bool is_change(const Action& action) {
  return !std::holds_alternative<Sync>(action) && !std::holds_alternative<Mark>(action) &&
         !std::holds_alternative<Exit>(action) && !std::holds_alternative<Injected>(action);
}

bool is_disturbance(const Trace& trace, const Event& event) {
  const auto* fault = std::get_if<Injected>(&event.action);
  // No format has a field for it: a delay's text, and no other, ends with its length.
  return fault != nullptr && fault->kind == Injected::Kind::kFault &&
         !trace.names[fault->text].ends_with(" ms");
}

}  // namespace walcrash::trace
