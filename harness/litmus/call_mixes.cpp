#include "walcrash/litmus/call_mixes.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include <boost/filesystem/path.hpp>
#include <fmt/format.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/litmus/random.h"
#include "walcrash/litmus/trace_builder.h"

namespace walcrash::litmus {
namespace {

// A call, but for its operands.
struct Shape {
  Operation::Kind kind;
  int flags = 0;
  bool of_directory = false;
};

using enum Operation::Kind;

// One for each way in which the recorder sees a file or a directory change.
constexpr auto kChangeShapes = std::to_array<Shape>(
    {{kCreate},   {kMkdir},     {kSymlink},         {kMkfifo}, {kTmpfile},
     {kLink},     {kUnlink},    {kRmdir, 0, true},  {kRename}, {kRename, 0, true},
     {kExchange}, {kWrite},     {kWrite, O_DIRECT}, {kStore},  {kCopy},
     {kTruncate}, {kFallocate}, {kReserve},         {kPunch},  {kZero},
     {kChmod},    {kSetxattr}});
constexpr auto kSyncShapes = std::to_array<Shape>({{kFsync},
                                                   {kFdatasync},
                                                   {kFsync, 0, true},
                                                   {kWrite, O_DSYNC},
                                                   {kWrite, O_SYNC},
                                                   {kMsync},
                                                   {kSyncFileRange},
                                                   {kSyncfs}});

constexpr int kMostRounds = 1000;
// With directories enough for three calls of rmdir, and files for three of unlink and a sync.
constexpr std::string_view kMixStart = "a=A*5000 b=B*8192 d/ d/f=C*100 d/g/ e/ g/ h=D*100";

class Mixer {
 public:
  explicit Mixer(std::uint64_t seed) : random_(seed) {}

  Program mix(std::span<const Shape> shapes) {
    for (int round = 0;; ++round) {
      ensure(round < kMostRounds, "any calls can be made in turn");
      // As when two unlinks leave no file nearby to sync.
      must_meet_ = round < kMostRounds / 20;
      workload_ = {.start = parse_listing(split(kMixStart, ' '))};
      TraceBuilder builder(workload_.start);
      if (std::ranges::all_of(shapes, [&](Shape shape) { return add(shape, builder); })) {
        return workload_;
      }
    }
  }

 private:
  // At first it must meet an earlier call's file or lie under its directory; then a neighbour does.
  bool add(Shape shape, TraceBuilder& builder) {
    constexpr int kTries = 200;
    const std::vector<std::string> paths = builder.paths();
    for (int tries = 0; tries < kTries; ++tries) {
      const Operation op = operation_of(shape, paths);
      const auto meets = [&](const Operation& earlier) {
        return meet(op, earlier, /*as_neighbours=*/tries >= kTries / 2);
      };
      const bool is_related = !must_meet_ || workload_.ops.empty() || op.kind == kSyncfs ||
                              std::ranges::any_of(workload_.ops, meets);
      if (!is_related || (!op.to.empty() && op.to == op.path) || !builder.try_add(op)) continue;
      workload_.ops.push_back(op);
      return true;
    }
    return false;
  }

  static bool meet(const Operation& a, const Operation& b, bool as_neighbours) {
    const auto parent = [](const std::string& path) {
      return boost::filesystem::path("./" + path).parent_path().lexically_normal();
    };
    for (const std::string& x : {a.path, a.to}) {
      for (const std::string& y : {b.path, b.to}) {
        if (x.empty() || y.empty()) continue;
        if ((x + "/").starts_with(y + "/") || y.starts_with(x + "/") ||
            (x == "." && y.find('/') == std::string::npos) ||
            (as_neighbours && parent(x) == parent(y))) {
          return true;
        }
      }
    }
    return false;
  }

  // One that exists, or a name in a directory that does, which may be free or have been freed.
  std::string any_path(const std::vector<std::string>& paths) {
    const std::size_t choice = random_.below(paths.size() + 1);
    std::string path = choice < paths.size() ? paths[choice] : "";
    if (path.ends_with('/') && random_.one_in(2)) {
      path.pop_back();
    } else if (path.empty() || path.ends_with('/')) {
      path += random_.pick({"a", "d", "f", "n", "n"});
    }
    return path;
  }

  Operation operation_of(Shape shape, const std::vector<std::string>& paths) {
    constexpr std::uint64_t kPage = 4096;
    Operation op{.kind = shape.kind, .path = any_path(paths), .flags = shape.flags};
    const auto is_directory = [&] { return std::ranges::count(paths, op.path + "/") > 0; };
    const bool cares = shape.of_directory || op.kind == kRename || op.kind == kFsync;
    for (int tries = 0; cares && is_directory() != shape.of_directory && tries < 50; ++tries) {
      op.path = any_path(paths);
    }
    if (op.kind == kFsync && shape.of_directory && random_.one_in(3)) op.path = ".";
    if (op.kind == kSyncfs) op.path.clear();
    const auto is = [&](std::initializer_list<Operation::Kind> kinds) {
      return std::ranges::count(kinds, op.kind) > 0;
    };
    const bool aligned = (op.flags & O_DIRECT) != 0 || random_.one_in(2);
    const auto length = [&] { return aligned ? random_.pick({kPage, 2 * kPage}) : 100; };
    if (is({kLink, kRename, kExchange, kCopy})) op.to = any_path(paths);
    if (is({kWrite, kStore, kPunch, kZero})) {
      op.offset = aligned ? random_.below(3) * kPage : random_.pick<std::uint64_t>({0, 50, 5000});
    }
    if (is({kWrite, kStore, kTmpfile})) {
      op.data.assign(length(), static_cast<char>('N' + workload_.ops.size()));
    }
    if (is({kPunch, kZero})) op.size = length();
    if (is({kFallocate, kReserve})) op.size = (2 + random_.below(2)) * kPage;
    if (op.kind == kTruncate) op.size = random_.pick<std::uint64_t>({0, 50, kPage, 3 * kPage});
    if (op.kind == kChmod) op.mode = random_.pick({0700U, 0750U});
    if (op.kind == kTmpfile && random_.one_in(2)) op.flags = O_SYNC;
    return op;
  }

  Random random_;
  Program workload_;
  bool must_meet_ = true;
};

}  // namespace

std::uint64_t call_pairs() {
  return kChangeShapes.size() * kChangeShapes.size() * kSyncShapes.size();
}

Case call_pair(std::uint64_t number) {
  // A stride that shares no factor with their count, so that a few numbers are a fair sample.
  constexpr std::uint64_t kStride = 1237;
  const std::uint64_t which = number % call_pairs() * kStride % call_pairs();
  const std::size_t changes = kChangeShapes.size();
  const std::array shapes{kChangeShapes.at(which % changes),
                          kChangeShapes.at(which / changes % changes),
                          kSyncShapes.at(which / changes / changes)};
  return {.name = fmt::format("pair-{}", number), .workload = Mixer(number).mix(shapes)};
}

Case call_triple(std::uint64_t seed) {
  Random random(~seed);
  std::vector<Shape> shapes;
  // A sync has most to get wrong about names, which are the first half of the changes.
  for (int left = 3; left > 0; --left) {
    shapes.push_back(kChangeShapes.at(random.below(kChangeShapes.size() / (1 + random.below(2)))));
    if (left > 1 && !random.one_in(3)) continue;
    shapes.push_back(kSyncShapes.at(random.below(random.one_in(2) ? 3 : kSyncShapes.size())));
  }
  return {.name = fmt::format("triple-{}", seed), .workload = Mixer(seed).mix(shapes)};
}

}  // namespace walcrash::litmus
