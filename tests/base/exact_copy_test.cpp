#include "walcrash/base/exact_copy.h"

#include "support/catch.h"
#include "support/sandbox.h"

namespace walcrash {

TEST_CASE("an exact copy keeps kinds, holes, links, modes, owners, times and attributes") {
  const test::Sandbox box;
  box.must(R"sh(
    mkdir -p to from/locked/empty && cd from
    echo text > locked/f && ln locked/f second && ln -s ../nowhere link && mkfifo pipe
    truncate -s 1G sparse && echo middle | dd of=sparse bs=1M seek=500 conv=notrunc status=none
    head -c 700001 /dev/urandom > large
    python3 -c 'import os; [os.setxattr(p, "user.k", b"v\0") for p in ("large", "locked", ".")]'
    [ "$(id -u)" != 0 ] || chown -h 12:34 large link locked
    chmod 4511 large && chmod 500 locked && chmod 1750 .
    find . -exec touch -h -d '2001-02-03 04:05:06.789' {} +)sh");
  CHECK(copy_exactly(box.path("from"), box.path("to")).empty());

  const std::string describe = R"sh(
    find . -printf '%p %y %m %U:%G %n %T@ %l\n' -type f -printf '%s %A@\n' | sort
    python3 -c 'import os; print([os.getxattr(p, "user.k") for p in ("large", "locked", ".")])'
    cksum large second; dd if=sparse bs=1M skip=500 count=1 status=none | cksum)sh";
  CHECK(box.must("cd to" + describe) == box.must("cd from" + describe));
  box.must("[ to/second -ef to/locked/f ] && [ ! to/second -ef from/second ]");
  CHECK(std::stoi(box.must("du -k to/sparse")) < 4096);

  CHECK_THROWS_WITH(copy_exactly(box.path("from"), box.path("to")), test::Has("cannot copy"));
}

}  // namespace walcrash
