#include "walcrash/trace/fault.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::trace {
namespace {

constexpr std::uint64_t kMaxErrno = 133;
constexpr std::uint64_t kMaxDelay = 3'600'000;

// By Family: its name, then its other calls.
constexpr std::array<std::string_view, 11> kFamilies{
    "open openat openat2 creat",
    "write pwrite pwrite64 writev pwritev pwritev2 copy_file_range sendfile splice",
    "fsync fdatasync msync sync syncfs sync_file_range",
    "rename renameat renameat2",
    "link linkat",
    "symlink symlinkat",
    "unlink unlinkat rmdir",
    "mkdir mkdirat",
    "truncate ftruncate",
    "fallocate",
    "chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat setxattr lsetxattr fsetxattr "
    "setxattrat removexattr lremovexattr fremovexattr removexattrat",
};

struct Syntax {
  std::string_view option;
  std::string_view form;
  std::string_view example;
};

// By Fault::Kind. No option asks for a hold, which always has its own text.
constexpr std::array<Syntax, 4> kSyntax{{
    {"--fail", "CALL:GLOB:ERRNO[:NTH]", "fsync:log:EIO"},
    {"--short", "CALL:GLOB:BYTES[:NTH]", "write:log:100"},
    {"--kill", "CALL:GLOB[:NTH]", "fsync:log:2"},
    {"--delay", "CALL:GLOB:MS", "fsync:log:200"},
}};

const Syntax& syntax_of(Fault::Kind kind) {
  return kSyntax.at(static_cast<std::size_t>(kind));
}

Family parse_family(std::string_view word) {
  std::vector<std::string> families;
  for (std::size_t i = 0; i < kFamilies.size(); ++i) {
    const std::vector<std::string_view> calls = split(kFamilies.at(i), ' ');
    if (std::ranges::find(calls, word) != calls.end()) return static_cast<Family>(i);
    families.emplace_back(calls.front());
  }
  fail_unknown("call", word, families);
}

std::optional<std::uint64_t> parse_amount(Fault::Kind kind, std::string_view word) {
  return kind == Fault::Kind::kFail ? parse_errno(word) : parse_number(word);
}

// A glob may hold colons, so the fields after it are told from the end.
bool ends_with_nth(Fault::Kind kind, std::span<const std::string_view> fields) {
  if (kind == Fault::Kind::kDelay || !parse_number(fields.back())) return false;
  if (kind == Fault::Kind::kKill) return fields.size() >= 3;
  if (fields.size() < 4) return false;
  const std::string_view amount = fields[fields.size() - 2];
  // A misspelt errno must not pass for the end of the glob.
  const bool like_errno = amount.size() >= 3 && amount.front() == 'E' &&
                          std::ranges::all_of(amount, [](char c) { return c >= 'A' && c <= 'Z'; });
  return parse_amount(kind, amount) || (kind == Fault::Kind::kFail && like_errno);
}

std::uint64_t require_amount(Fault::Kind kind, std::string_view word) {
  const std::optional<std::uint64_t> amount = parse_amount(kind, word);
  if (kind == Fault::Kind::kFail && !amount) {
    fail("'{}' is not an errno, such as EIO, ENOSPC or 5", word);
  }
  if (kind == Fault::Kind::kDelay && (!amount || *amount > kMaxDelay)) {
    fail("'{}' is not a number of milliseconds up to {}", word, kMaxDelay);
  }
  if (!amount) fail("'{}' is not a number of bytes", word);
  return *amount;
}

Fault parse_fields(Fault::Kind kind, std::vector<std::string_view> fields) {
  if (fields.size() < (kind == Fault::Kind::kKill ? 2U : 3U)) fail("a field is missing");
  Fault fault{.kind = kind, .family = parse_family(fields.front())};
  if (kind == Fault::Kind::kShort && fault.family != Family::kWrite) {
    fail("only a write can be short");
  }
  if (kind == Fault::Kind::kDelay) fault.nth = 0;
  if (ends_with_nth(kind, fields)) {
    fault.nth = parse_number(fields.back()).value_or(0);
    if (fault.nth == 0) fail("NTH counts from 1");
    fields.pop_back();
  }
  if (kind != Fault::Kind::kKill) {
    fault.amount = require_amount(kind, fields.back());
    fields.pop_back();
  }
  fault.glob = fmt::to_string(fmt::join(fields.begin() + 1, fields.end(), ":"));
  if (fault.glob.empty()) fail("the glob is empty ('*' matches every path)");
  return fault;
}

}  // namespace

std::string_view family_name(Family family) {
  const std::string_view calls = kFamilies.at(static_cast<std::size_t>(family));
  return calls.substr(0, calls.find(' '));
}

std::string errno_name(std::uint64_t error) {
  const char* name = ::strerrorname_np(static_cast<int>(error));
  return name != nullptr ? name : std::to_string(error);
}

std::optional<std::uint64_t> parse_errno(std::string_view word) {
  std::string name(word);
  for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (name == "ENOTSUP") return EOPNOTSUPP;
  if (name == "EWOULDBLOCK") return EAGAIN;
  for (std::uint64_t error = 1; error <= kMaxErrno; ++error) {
    if (name == errno_name(error) || parse_number(name) == error) return error;
  }
  return std::nullopt;
}

Fault parse_fault(Fault::Kind kind, std::string_view text) {
  try {
    return parse_fields(kind, split(text, ':'));
  } catch (const Error& error) {
    const auto [option, form, example] = syntax_of(kind);
    fail("{} {}: {}; write {}, as in {}", option, shell_quote(text), error.what(), form, example);
  }
}

std::string option_text(const Fault& fault) {
  if (!fault.shown.empty()) return fault.shown;
  std::string value = fmt::format("{}:{}", family_name(fault.family), fault.glob);
  if (fault.kind == Fault::Kind::kFail) {
    value += ":" + errno_name(fault.amount);
  } else if (fault.kind != Fault::Kind::kKill) {
    value += ":" + std::to_string(fault.amount);
  }
  const bool has_nth = fault.kind != Fault::Kind::kDelay && fault.nth != 0;
  if (has_nth && (fault.nth != 1 || fault.glob.find(':') != std::string::npos)) {
    value += ":" + std::to_string(fault.nth);
  }
  return fmt::format("{} {}", syntax_of(fault.kind).option, shell_quote(value));
}

bool matches(const Fault& fault, const Attempt& attempt) {
  return (attempt.can_fail || !disturbs(fault)) && fault.family == attempt.family &&
         (fault.site == 0 || fault.site == attempt.site) &&
         std::ranges::any_of(attempt.paths, [&](const std::string& path) {
           return glob_matches(fault.glob, path);
         });
}

bool disturbs(const Fault& fault) {
  return fault.kind != Fault::Kind::kDelay && fault.kind != Fault::Kind::kHold;
}

bool disturbs(const FaultPlan& plan) {
  return plan.disk_full ||
         std::ranges::any_of(plan.faults, [](const Fault& fault) { return disturbs(fault); });
}

bool fails_syncs(const FaultPlan& plan) {
  return std::ranges::any_of(plan.faults, [](const Fault& fault) {
    return fault.kind == Fault::Kind::kFail && fault.family == Family::kFsync;
  });
}

std::vector<std::string> option_texts(const FaultPlan& plan) {
  std::vector<std::string> texts;
  texts.reserve(plan.faults.size() + 1);
  for (const Fault& fault : plan.faults) texts.push_back(option_text(fault));
  if (plan.disk_full) texts.push_back(fmt::format("--disk-full {}", *plan.disk_full));
  return texts;
}

}  // namespace walcrash::trace
