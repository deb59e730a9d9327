#include "oracle/state.h"

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"

namespace walcrash::oracle {
namespace {

using trace::InodeId;

// Weak models let a directory be inside itself, so each inode is fetched once.
template <typename Fetch>
std::map<InodeId, Node> walk(const trace::Roots& roots, const Fetch& fetch) {
  std::map<InodeId, Node> nodes;
  for (std::vector<InodeId> pending(roots.begin(), roots.end()); !pending.empty();) {
    const InodeId inode = pending.back();
    pending.pop_back();
    if (nodes.contains(inode)) continue;
    nodes[inode] = fetch(inode);
    for (const auto& entry : nodes[inode].entries) pending.push_back(entry.second);
  }
  return nodes;
}

// As in "A b*510 A \x00*88".
std::string runs(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const std::size_t length = std::min(bytes.find_first_not_of(bytes.front()), bytes.size());
    text += " " + printable(bytes.substr(0, 1)) + (length > 1 ? fmt::format("*{}", length) : "");
    bytes.remove_prefix(length);
  }
  return text.size() > 200 ? text.substr(0, 200) + "..." : text;
}

}  // namespace

State starting_state(const trace::Trace& trace) {
  State state;
  for (std::size_t i = 0; i < trace.inodes.size(); ++i) {
    const trace::Inode& inode = trace.inodes[id_at<InodeId>(i)];
    Node& node = state.nodes[id_at<InodeId>(i)];
    node.permissions = inode.permissions;
    node.bytes.resize(inode.size);
    for (const auto& [offset, data] : inode.extents) {
      node.bytes.replace(offset, data.size, trace.payloads->text(data));
    }
    for (const auto& [name, child] : inode.entries) node.entries[trace.names[name]] = child;
  }
  return state;
}

State reachable_part(const trace::Trace& trace, State state) {
  state.nodes = walk(trace.roots, [&](InodeId inode) { return std::move(state.nodes.at(inode)); });
  return state;
}

Node read_node(sim::View& view, InodeId inode) {
  Node node{.permissions = view.permissions(inode)};
  const trace::FileType type = view.trace().inodes[inode].type;
  if (type == trace::FileType::kFile) {
    node.bytes.resize(view.size(inode), '?');
    view.read(inode, 0, node.bytes);
  } else if (type == trace::FileType::kDirectory) {
    for (const auto& [name, child] : view.list(inode)) node.entries.emplace(name, child);
  }
  return node;
}

State read_state(sim::View& view) {
  const auto marks = view.marks();
  return {.nodes = walk(view.trace().roots, [&](InodeId inode) { return read_node(view, inode); }),
          .marks = {marks.begin(), marks.end()},
          .exited = view.exited()};
}

std::uint64_t fingerprint(const State& state) {
  std::uint64_t hash = state.exited ? 1 : 0;
  for (const std::string& mark : state.marks) hash = hash_bytes(mark, hash);
  for (const auto& [inode, node] : state.nodes) {
    const auto [mode, user, group, attributes] = node.permissions;
    for (const std::uint32_t part : {index_of(inode), mode, user, group, index_of(attributes)}) {
      hash = hash_mix(hash, part);
    }
    hash = hash_bytes(node.bytes, hash);
    for (const auto& [name, child] : node.entries) {
      hash = hash_mix(hash_bytes(name, hash), index_of(child));
    }
  }
  return hash;
}

std::string describe(const State& state) {
  std::string text =
      fmt::format("  marks [{}]{}\n", fmt::join(state.marks, " "), state.exited ? ", exited" : "");
  for (const auto& [inode, node] : state.nodes) {
    text += fmt::format("  inode {} ({:o}, user {}, {} bytes):{}", index_of(inode),
                        node.permissions.mode, node.permissions.user, node.bytes.size(),
                        runs(node.bytes));
    for (const auto& [name, child] : node.entries) {
      text += fmt::format(" {}={}", name, index_of(child));
    }
    text += '\n';
  }
  return text;
}

}  // namespace walcrash::oracle
