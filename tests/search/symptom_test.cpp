// What is, and what is not, part of a finding's identity.
#include "walcrash/search/symptom.h"

#include "support/catch.h"

namespace walcrash::search {
namespace {

Symptom of(const std::string& output, const std::string& failure = "exited with status 1") {
  return symptom_of(Answer{.ok = false, .failure = failure, .output = output},
                    ordinary_lines("store 1.2 starts\nbye\n"));
}

}  // namespace

TEST_CASE("random names are masked, and chosen ones are not") {
  CHECK(mask_names("seg.aZ3kPq9X/f") == "seg.#/f");
  CHECK(mask_names("seg.QwErTyUi/f") == "seg.#/f");
  CHECK(mask_names("tmpkwoapeia/f") == "#/f");
  CHECK(mask_names("550e8400-abcd-41d4-a716-446655440000.tmp") == "#-#-#-#-#.tmp");
  CHECK(mask_names("objects/ab/cdef0123456789abcdef0123") == "objects/#/#");
  for (const std::string name : {"db/pg_multixact/offsets", "MANIFEST", "Backups/db-journal"}) {
    CHECK(mask_names(name) == name);
  }
  CHECK(mask_names("base/5/16384_fsm") == "base/#/#_fsm");
}

TEST_CASE("a symptom is the same across numbers, times, builds and log settings") {
  const Symptom plain = of("/opt/stock/bin/store: 1 row is missing\n");
  CHECK(of("/home/me/patched/store: 17 rows is missing\r\n") == plain);
  CHECK(of("store 1.3 starts\nDEBUG: redo begins\nTue Dec 29 10:11:12 UTC 2026 [4711] store: 3 "
           "rows is missing\nbye") == plain);
}

TEST_CASE("a symptom tells one failure from another") {
  CHECK(of("f is empty\nFAILED") != of("g is gone\nFAILED"));
  CHECK(of("checking\nf is empty") != of("checking\ng is gone"));
  CHECK(of("", "exited with status 1") != of("", "exited with status 3"));
}

}  // namespace walcrash::search
