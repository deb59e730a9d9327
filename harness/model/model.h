// A model: the named rules that say which sets of effects a crash can leave on disk.
// docs/models.md describes the files.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace walcrash::model {

// A set of the values of a small enum.
template <typename Enum>
class Set {
 public:
  constexpr Set() = default;
  constexpr Set(std::initializer_list<Enum> values) {
    for (const Enum value : values) add(value);
  }

  constexpr void add(Enum value) { bits_ |= 1U << static_cast<unsigned>(value); }
  constexpr void add(Set other) { bits_ |= other.bits_; }
  constexpr bool has(Enum value) const { return (bits_ >> static_cast<unsigned>(value) & 1U) != 0; }
  constexpr bool meets(Set other) const { return (bits_ & other.bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr Set operator|(Set other) const { return of_bits(bits_ | other.bits_); }
  constexpr Set operator&(Set other) const { return of_bits(bits_ & other.bits_); }
  bool operator==(const Set&) const = default;

 private:
  static constexpr Set of_bits(std::uint32_t bits) {
    Set set;
    set.bits_ = bits;
    return set;
  }

  std::uint32_t bits_ = 0;
};

// The kinds of effect. The comments give the words of a model file. The groups are "data", "size",
// "entry", "metadata" (all but data) and "any"; and "zeroing" (trim, cut and punch), "rename" (with
// exchange), "link" (with first-link) and "overwrite" (in-place and append).
enum class Kind : std::uint8_t {
  kOverwrite,      // "in-place": data, a sector of a block that held data
  kFill,           // "fill": data, a sector of a block that this call is the first to write
  kTrim,           // "trim": data, a sector of a block of which a part is dropped
  kGrow,           // "grow": size, one step of a write
  kResize,         // "resize": size, set by truncate or fallocate
  kAllocation,     // "allocation": a block becomes mapped, or unmapped
  kMode,           // "mode": the mode and the owner
  kCreate,         // "create": entry, the first name of anything but a directory
  kMkdir,          // "mkdir": entry
  kLink,           // "hard-link": entry
  kUnlink,         // "unlink": entry; also rmdir
  kRename,         // "plain-rename": entry, either name of a rename in one directory
  kMoveIn,         // "move-in": entry, the new name of a file that moves across directories
  kMoveOut,        // "move-out": entry, the removal of its old name
  kMoveDirectory,  // "move-directory": entry, either name of a directory that moves across
  kCut,            // "cut": data, a sector of a whole block that a truncation drops
  kPunch,          // "punch": data, a sector of a whole block that fallocate drops
  kExchange,       // "exchange": entry, either name of one that moves no directory across
  kFirstLink,      // "first-link": entry, the first name of an O_TMPFILE file
  kAppend,         // "append": the same, if it grows a file whose last block it is at a syncfs
};
using Kinds = Set<Kind>;

constexpr Kinds kZeroing{Kind::kTrim, Kind::kCut, Kind::kPunch};
constexpr Kinds kData = Kinds{Kind::kOverwrite, Kind::kAppend, Kind::kFill} | kZeroing;
constexpr Kinds kSize{Kind::kGrow, Kind::kResize};
constexpr Kinds kEntry{Kind::kCreate,   Kind::kMkdir,    Kind::kLink,    Kind::kUnlink,
                       Kind::kRename,   Kind::kMoveIn,   Kind::kMoveOut, Kind::kMoveDirectory,
                       Kind::kExchange, Kind::kFirstLink};

// An effect of a kind in `effects` is on disk only if every earlier one of a kind in `needs`,
// within the scope, is. A write's effects are issued block by block: allocation, data, size step.
// A truncation's: zeroing, allocation, size. A rename's: the new name, then the old.
struct Order {
  enum class Scope : std::uint8_t {
    kCell,        // "cell": on the same cell
    kName,        // "name": the one effect that made the name which this one removes or replaces
    kCall,        // "call": of the same call
    kFile,        // "file": on the same inode; an entry's effect is on those it names and unnames
    kDirectory,   // "directory": entries of the same directory
    kFilesystem,  // "filesystem": all
  };

  Kinds effects;
  Kinds needs;
  Scope within = Scope::kFilesystem;
  bool operator==(const Order&) const = default;
};

enum class Call : std::uint8_t {
  kFsync,          // "fsync"
  kFdatasync,      // "fdatasync"
  kDsyncWrite,     // "O_DSYNC"
  kSyncWrite,      // "O_SYNC"
  kMsync,          // "msync"
  kSyncfs,         // "syncfs"; also sync
  kSyncFileRange,  // "sync_file_range"
  kDirsyncMount,   // "dirsync": a change of a directory, under the mount option dirsync or sync
  kDirsyncFlag,    // "+D": a change of a directory that has the attribute D or S
};

// When one of `calls` returns successfully, the effects of a kind in `forces`, within the scope,
// that were issued before it began, are on disk.
struct Barrier {
  enum class Scope : std::uint8_t {
    kFile,       // "file": on the synced inode, as for an order; so entries are its names
    kRange,      // "range": its data and allocation in the range, and a size that reaches the end
    kDirectory,  // "directory": the entries of the synced directory
    kBothDirectories,  // "both-directories": a move's effects, once both its ends were synced
    kNames,            // "names": the effects that gave it the names that it has
    kPath,             // "path": the effects that gave it, and each directory above it, its name
    kNewPath,          // "new-path": as "names", and with each the earlier mkdirs above that name
    kFilesystem,       // "filesystem": all
  };
  enum class Target : std::uint8_t { kAny, kFile, kDirectory };  // `on`; left out for kAny

  Set<Call> calls;
  Target on = Target::kAny;
  Kinds forces;
  Scope within = Scope::kFile;
  bool operator==(const Barrier&) const = default;
};

// The changes of a kind in `joins` that one call makes, within the scope, are one effect.
struct Atomic {
  enum class Scope : std::uint8_t {
    kCall,         // "call": all
    kBlock,        // "block": those to one block of 4096 bytes
    kAtomicWrite,  // "RWF_ATOMIC": all, if it is a write with that flag
  };

  Kinds joins;
  Scope within = Scope::kCall;
  bool operator==(const Atomic&) const = default;
};

// Something that a filesystem may do, beyond losing effects.
enum class Hazard : std::uint8_t {
  // "stale-bytes": a newly allocated block may show a fixed pattern until its data is on disk.
  kStaleBytes,
  // "block-reuse": until the effect that freed a block is on disk, the block may hold what a later
  // write put into a newly allocated one.
  kBlockReuse,
  // "failed-sync": the data that a failed sync covered is never forced, until it is written again.
  kFailedSync,
  // "lazy-allocation": a block's allocation is an effect of its own, and without it the block reads
  // as zeros. Otherwise it is part of the block's data, and there are no allocation effects.
  kLazyAllocation,
  // "lagging-size": the size on disk may stay inside a block that a longer write went past. A
  // barrier within "range" does not force the step from there to the block's edge, unless the write
  // ended at that edge; it forces the size before. And an fallocate whose range ends inside a
  // block, in a part that writes added and no sync's range has reached since, first grows the file
  // twice more: to that point, and to its size.
  kLaggingSize,
  // "passing-name": a name that a file has only in passing may never reach the disk. A file's
  // rename does not need the effect that made the name it replaces. And if the directory was not
  // synced since its old name was last taken from an inode, the rename is a move-in, then a
  // move-out that gives the old name back to that inode (unless it is a directory), then another
  // that removes it.
  kPassingName,
  // "two-step-replace": a file's rename is first an unlink of the name that it replaces, if the
  // replaced file has another, or if neither the renamed file nor the directory that it leaves was
  // synced since that name was made. In the latter case an exchange is followed by an unlink and a
  // link of the name.
  kTwoStepReplace,
  // "stepwise-truncation": a truncation by more than 32 MiB is first one by just that much.
  kStepwiseTruncation,
};

struct Rule {
  std::string name;
  std::string says;      // one sentence
  std::string evidence;  // a litmus test, the kernel's documentation or its source
  std::string origin;    // the model whose file holds it
  std::variant<Order, Barrier, Atomic, Hazard> body;
  bool operator==(const Rule&) const = default;
};

struct Model {
  std::string name;
  std::string summary;
  std::string extends;      // empty for none
  std::vector<Rule> rules;  // inherited ones first, without those that it drops
};

// `linux` first.
std::vector<std::string> builtin_names();

// A built-in model by name, or a file by path. Errors give the file and the line.
Model load(const std::string& name_or_path);
// `source` names the text in errors, and is the base for a relative `extends`.
Model parse(std::string_view text, const std::string& source);
// The values of --model: none means `linux`, and "all" every built-in one. Each comes once.
std::vector<Model> load_all(const std::vector<std::string>& names);

}  // namespace walcrash::model
