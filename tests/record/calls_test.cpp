// Every kind of call: the events that it gives, and the verdicts on a broken and a correct program.
#include <unistd.h>

#include "fixture.h"
#include "walcrash/base/error.h"

namespace walcrash::test {
namespace {

struct Case {
  std::string form;
  std::string events;    // of the correct program
  bool ordinary = true;  // every machine and user can make the call
  int verdict = 0;       // on the correct program
};

const std::string kWritten = "write f (3 bytes at 0); ";
const std::string kSyncedForm = kWritten + "fsync f";
const std::string kAppended = "write f (3 bytes at 8); fsync f";
const std::string kEmptied = "truncate f to 0 bytes; fsync f";
const std::string kCreated = "create n; fsync .";
const std::string kMarked = kSyncedForm + "; mark \"mark\"";
const std::string kUnnamed =
    "write (unnamed) (3 bytes at 0); fsync (unnamed); link (unnamed) as n; ";
const std::string kPrivate =
    fmt::format("chmod f to 0600, owner {}:{}; fsync f", ::geteuid(), ::getegid());

const std::vector<Case> kCases{
    {"write", kSyncedForm},
    {"pwrite", "write f (3 bytes at 5000); fsync f"},
    {"writev", kSyncedForm},
    {"pwritev", "write f (3 bytes at 2); fsync f"},
    {"pwritev2", "write f (3 bytes at 4); fsync f"},
    {"append", kAppended},
    {"append-pwrite", kAppended},
    {"append-flag", kAppended},
    {"append-fcntl", kAppended},
    {"append-not", "write f (3 bytes at 1); fsync f", false},
    {"own-writev", kSyncedForm},
    {"own-append", kAppended},
    {"partial", "write f (2 bytes at 8); fsync f"},
    {"direct", "write f (4096 bytes at 0); fsync f", false},
    {"sendfile", "write f (6 bytes at 0); fsync f"},
    {"copy_file_range", "write f (5 bytes at 4); fsync f"},
    {"splice", kSyncedForm},
    {"o_trunc", kEmptied},
    {"truncate", "truncate f to 2 bytes; fsync f"},
    {"ftruncate", "truncate f to 20 bytes; fsync f"},
    {"fallocate", "fallocate f (20 bytes at 4); fsync f"},
    {"punch", "fallocate f (20 bytes at 4), dropping the data; fsync f"},
    {"zero", "fallocate f (20 bytes at 4), dropping the data; fsync f", false},
    {"chmod", kPrivate},
    {"fchmod", kPrivate},
    {"fchmodat2", kPrivate, false},
    {"chown", "chmod f to 0644, owner 1:2; fsync f", false},
    {"acl", kPrivate, false},
    {"clone", kSyncedForm},

    {"dup", kSyncedForm},
    {"fork", kSyncedForm},
    {"thread", kSyncedForm},
    {"own-table", kSyncedForm, false},
    {"untraced", kSyncedForm},
    {"undumpable", kSyncedForm},
    {"scm_rights", kSyncedForm},
    {"pidfd_getfd", kSyncedForm, false},
    {"hard-link", kSyncedForm},
    {"dot-dot", kEmptied},
    {"proc-fd", kEmptied},
    {"proc-cwd", kEmptied},
    {"in-root", kEmptied, false},
    {"by-handle", kEmptied, false},

    {"fdatasync", kWritten + "fdatasync f"},
    {"fsync-alias", kSyncedForm},
    {"syncfs", kWritten + "syncfs ."},
    {"sync", kWritten + "syncfs ."},
    {"o_dsync", kWritten + "O_DSYNC f (3 bytes at 0)"},
    {"o_sync", kWritten + "O_SYNC f (3 bytes at 0)"},
    {"rwf_dsync", kWritten + "O_DSYNC f (3 bytes at 0)"},
    {"rwf_sync", kWritten + "O_SYNC f (3 bytes at 0)"},
    {"msync-write", kWritten + "msync f (4096 bytes at 0)"},
    {"mmap", kWritten + "msync f (4096 bytes at 0)", true, 3},
    {"mprotect", kWritten + "msync f (4096 bytes at 0)", true, 3},

    {"openat", kCreated},
    {"dangling", kCreated},
    {"mkdirat", "mkdir n; fsync ."},
    {"mknodat", kCreated},
    {"bind", kCreated},
    {"symlinkat", "symlink n -> g; fsync ."},
    {"linkat", "link link as n; fsync ."},
    {"linkat-follow", "link f as n; fsync ."},
    {"link-back", "link f as n; fsync ."},
    {"tmpfile", kUnnamed + "fsync .", false},
    {"tmpfile-empty", kUnnamed + "fsync .; write n (3 bytes at 3); fsync n", false},
    {"unlinkat", "unlink link; fsync ."},
    {"removedir", "unlink sub; fsync ."},
    {"renameat", "rename g to f; fsync ."},
    {"noreplace", "rename g to n; fsync ."},
    {"exchange", "exchange g and sub; fsync ."},
    {"moved-cwd", "rename sub to n; mkdir n/inner; fsync n; fsync ."},
    {"moved-open", "rename f to n; fsync .; write n (3 bytes at 0); fsync n"},
#ifdef __x86_64__
    {"open", kCreated},
    {"creat", kCreated},
    {"mkdir", "mkdir n; fsync ."},
    {"mknod", kCreated},
    {"symlink", "symlink n -> g; fsync ."},
    {"link", "link g as n; fsync ."},
    {"unlink", "unlink g; fsync ."},
    {"rmdir", "unlink sub; fsync ."},
    {"rename", "rename g to n; fsync ."},
#endif

    {"mark-writev", kMarked},
    {"mark-reopened", kMarked},
    {"mark-pwritev2", kMarked},
    {"mark-splice", kMarked},
    {"mark-sendfile", kMarked},
};

// After any mark, the directory must be as the workload left it.
int verdict(const std::string& arguments) {
  return Workload()
      .sh(fmt::format(R"sh(
        export SHOW='stat -c "%N %F %a %u" * n/* 2>&1; cksum $(find f g n -type f 2>&1) 2>&1'
        walcrash record --dir d -o trace -- calls {} || exit
        export LEFT="$(cd d; eval "$SHOW")"
        walcrash check trace --jobs 1 --sector 4096 --model {} \
          --check '[ ! -s "$WALCRASH_MARKS" ] || [ "$(eval "$SHOW")" = "$LEFT" ]')sh",
                      // Only where the cache is flushed do these force an overwrite.
                      arguments, arguments == "sync" || arguments == "syncfs" ? "ext4" : "linux"))
      .status;
}

}  // namespace

TEST_CASE("each kind of call gives its events") {
  for (const Case& each : kCases) {
    INFO(each.form);
    if (each.ordinary || supported(each.form))
      CHECK(Workload().events_of(each.form) == each.events);
  }
}

TEST_CASE("each kind of call is judged, in a broken and in a correct program", "[slow]") {
  for (const Case& each : kCases) {
    INFO(each.form);
    if (!each.ordinary && !supported(each.form)) continue;
    CHECK(verdict(each.form) == each.verdict);
    CHECK(verdict(each.form + " broken") == 1);
  }
}

}  // namespace walcrash::test
