#include "walcrash/litmus/random_case.h"

#include <fcntl.h>

#include <boost/filesystem/path.hpp>
#include <fmt/format.h>

#include "walcrash/litmus/call_mixes.h"
#include "walcrash/litmus/random.h"
#include "walcrash/litmus/trace_builder.h"
#include "walcrash/sim/view.h"

namespace walcrash::litmus {
namespace {

using enum Operation::Kind;

constexpr std::uint64_t kBlock = sim::kBlockSize;

struct Theme {
  std::string name;
  std::vector<Operation::Kind> kinds;  // the more often listed, the likelier
  std::vector<std::string> files;
  std::vector<std::string> directories;
};

Theme theme_of(std::uint64_t seed) {
  const std::vector<Theme> themes{
      {"names",
       {kCreate, kCreate, kCreate, kRename, kRename, kRename, kRename, kLink, kUnlink, kWrite,
        kFsync, kFsync, kFsync, kFdatasync},
       {"a", "b", "c", "d/a", "d/b"},
       {"d"}},
      {"data",
       {kWrite, kWrite, kWrite, kWrite, kWrite, kWrite, kTruncate, kTruncate, kFallocate, kPunch,
        kFsync, kFdatasync, kSyncFileRange, kBackgroundWriteback, kBackgroundCommit},
       {"a", "b"},
       {}},
      {"mixed",
       {kCreate, kCreate, kRename, kRename, kRename, kLink, kUnlink, kWrite, kWrite, kWrite, kWrite,
        kTruncate, kFallocate, kChmod, kFsync, kFsync, kFdatasync, kBackgroundFsync},
       {"a", "b", "c", "d/a"},
       {"d"}},
      {"trees",
       {kMkdir,    kMkdir, kMkdir,  kRmdir, kCreate, kCreate, kRename, kRename, kRename, kRename,
        kExchange, kLink,  kUnlink, kChmod, kWrite,  kFsync,  kFsync,  kFsync,  kFsync,  kSyncfs},
       {"a", "d/a", "e/a", "d/e/a", "e/d/a"},
       {"d", "e", "d/e", "e/d"}},
  };
  return themes[seed % themes.size()];
}

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : theme_(theme_of(seed)), random_(seed) {}

  const std::string& theme() const { return theme_.name; }

  Program workload() {
    Program workload{.start = start()};
    TraceBuilder builder(workload.start);
    const std::uint64_t length = 4 + random_.below(7);
    while (workload.ops.size() < length) {
      const Operation::Kind kind = theme_.kinds[random_.below(theme_.kinds.size())];
      // A few tries for each kind keep those that seldom fit from being crowded out.
      for (int tries = 0; tries < 8; ++tries) {
        const Operation op = op_of(kind, static_cast<char>('N' + workload.ops.size()));
        if ((!op.to.empty() && op.to == op.path) || !builder.try_add(op)) continue;
        workload.ops.push_back(op);
        break;
      }
    }
    return workload;
  }

 private:
  Listing start() {
    Listing start;
    if (!theme_.directories.empty()) start["d"] = {trace::FileType::kDirectory, kDirectoryMode};
    char letter = 'A';
    for (const std::string& path : theme_.files) {
      const std::string directory = boost::filesystem::path(path).parent_path().string();
      if (!directory.empty() && !start.contains(directory)) continue;
      if (!start.empty() && random_.one_in(2)) continue;
      start[path].content.assign(length(), letter++);
    }
    return start;
  }

  std::uint64_t length() { return random_.pick<std::uint64_t>({100, kBlock, 5000, 2 * kBlock}); }

  std::string path(bool directory) {
    const std::vector<std::string>& paths =
        directory && !theme_.directories.empty() ? theme_.directories : theme_.files;
    return paths[random_.below(paths.size())];
  }

  Operation op_of(Operation::Kind kind, char letter) {
    const bool directories = theme_.directories.size() > 1 && random_.one_in(2);
    switch (kind) {
      case kMkdir:
      case kRmdir: return {.kind = kind, .path = path(true)};
      case kLink:
      case kRename:
      case kExchange: return {.kind = kind, .path = path(directories), .to = path(directories)};
      case kChmod:
        return {.kind = kind, .path = path(directories), .mode = random_.pick({0700U, 0750U})};
      case kWrite: return write(letter);
      case kTruncate:
        return {.kind = kind,
                .path = path(false),
                .size = random_.pick<std::uint64_t>({0, 100, kBlock, 5000, 3 * kBlock})};
      case kFallocate:
        return {.kind = kind, .path = path(false), .size = (2 + random_.below(3)) * kBlock};
      case kPunch:
      case kBackgroundWriteback:
        return {.kind = kind,
                .path = path(false),
                .offset = random_.below(3) * kBlock,
                .size = length()};
      case kFsync:
      case kFdatasync:
        return {.kind = kind, .path = random_.one_in(12) ? "." : path(random_.one_in(5))};
      case kSyncfs:
      case kBackgroundCommit:
      case kBackgroundFsync: return {.kind = kind};
      default: return {.kind = kind, .path = path(false)};
    }
  }

  Operation write(char letter) {
    Operation op{.kind = kWrite,
                 .path = path(false),
                 .offset = random_.pick<std::uint64_t>(
                     {0, 0, 50, kBlock, kBlock, 5000, 2 * kBlock, 3 * kBlock}),
                 .data = std::string(length(), letter),
                 .flags = random_.pick({0, 0, 0, 0, 0, O_DSYNC, O_DSYNC, O_SYNC})};
    if ((op.offset | op.data.size()) % kBlock == 0 && random_.one_in(4)) op.flags |= O_DIRECT;
    return op;
  }

  Theme theme_;
  Random random_;
};

}  // namespace

Case random_case(std::uint64_t seed) {
  if (seed % 3 == 1) return call_pair(seed / 3);
  if (seed % 3 == 2) return call_triple(seed / 3);
  Generator generator(seed);
  return {.name = fmt::format("{}-{}", generator.theme(), seed), .workload = generator.workload()};
}

}  // namespace walcrash::litmus
