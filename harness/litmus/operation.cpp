#include "walcrash/litmus/operation.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::litmus {
namespace {

using Kind = Operation::Kind;

struct Form {
  Kind kind;
  std::string_view usage;  // its word, then its arguments

  std::vector<std::string_view> words() const { return split(usage, ' '); }
  std::string_view name() const { return words().front(); }
};

constexpr auto kForms = std::to_array<Form>({
    {Kind::kCreate, "create PATH"},
    {Kind::kMkdir, "mkdir PATH"},
    {Kind::kSymlink, "symlink PATH"},
    {Kind::kMkfifo, "mkfifo PATH"},
    {Kind::kTmpfile, "tmpfile PATH DATA"},
    {Kind::kUnlink, "unlink PATH"},
    {Kind::kRmdir, "rmdir PATH"},
    {Kind::kLink, "link PATH TO"},
    {Kind::kRename, "rename PATH TO"},
    {Kind::kExchange, "exchange PATH TO"},
    {Kind::kWrite, "write PATH OFFSET DATA"},
    {Kind::kStore, "store PATH OFFSET DATA"},
    {Kind::kCopy, "copy PATH TO"},
    {Kind::kTruncate, "truncate PATH SIZE"},
    {Kind::kFallocate, "fallocate PATH SIZE"},
    {Kind::kPunch, "punch PATH OFFSET SIZE"},
    {Kind::kReserve, "reserve PATH SIZE"},
    {Kind::kZero, "zero PATH OFFSET SIZE"},
    {Kind::kChmod, "chmod PATH MODE"},
    {Kind::kSetxattr, "setxattr PATH"},
    {Kind::kMsync, "msync PATH"},
    {Kind::kFsync, "fsync PATH"},
    {Kind::kFdatasync, "fdatasync PATH"},
    {Kind::kSyncFileRange, "sync_file_range PATH"},
    {Kind::kSyncfs, "syncfs"},
    {Kind::kBackgroundCommit, "bg_commit"},
    {Kind::kBackgroundFsync, "bg_fsync"},
    {Kind::kBackgroundWriteback, "bg_writeback PATH OFFSET SIZE"},
});

struct Flag {
  std::string_view word;
  int bits;
};

// O_SYNC includes the bit of O_DSYNC, so it comes first.
constexpr auto kFlags =
    std::to_array<Flag>({{"O_SYNC", O_SYNC}, {"O_DSYNC", O_DSYNC}, {"O_DIRECT", O_DIRECT}});

void read_argument(std::string_view role, std::string_view word, Operation& op) {
  const bool takes_top = op.kind == Kind::kFsync || op.kind == Kind::kFdatasync;
  if (role == "PATH") op.path = takes_top && word == "." ? "." : parse_path(word);
  if (role == "TO") op.to = parse_path(word);
  if (role == "OFFSET") op.offset = parse_size(word);
  if (role == "SIZE") op.size = parse_size(word);
  if (role == "DATA") op.data = parse_content(word);
  if (role == "MODE") op.mode = parse_mode(word);
}

std::string argument_text(std::string_view role, const Operation& op) {
  if (role == "PATH") return op.path;
  if (role == "TO") return op.to;
  if (role == "OFFSET") return std::to_string(op.offset);
  if (role == "SIZE") return std::to_string(op.size);
  if (role == "DATA") return content_text(op.data);
  if (role == "MODE") return fmt::format("{:o}", op.mode);
  return std::string(role);
}

}  // namespace

Operation parse_operation(Words words) {
  const Form& form = kForms.at(choose("call", words[0], kForms, &Form::name));
  const std::vector<std::string_view> roles = form.words();
  const bool takes_flags = form.kind == Kind::kWrite || form.kind == Kind::kTmpfile;
  if (words.size() < roles.size() || (words.size() > roles.size() && !takes_flags)) {
    fail("write this call as: {}", form.usage);
  }
  Operation op{.kind = form.kind};
  for (std::size_t i = 1; i < roles.size(); ++i) read_argument(roles[i], words[i], op);
  for (const std::string_view word : words.subspan(roles.size())) {
    const auto* flag = std::ranges::find(kFlags, word, &Flag::word);
    if (flag == kFlags.end()) fail("unknown flag '{}'; use O_DSYNC, O_SYNC or O_DIRECT", word);
    op.flags |= flag->bits;
  }
  return op;
}

std::string operation_text(const Operation& op) {
  std::vector<std::string> words;
  for (const std::string_view role : std::ranges::find(kForms, op.kind, &Form::kind)->words()) {
    words.push_back(argument_text(role, op));
  }
  int flags = op.flags;
  for (const Flag& flag : kFlags) {
    if ((flags & flag.bits) != flag.bits) continue;
    words.emplace_back(flag.word);
    flags &= ~flag.bits;
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace walcrash::litmus
