// PostgreSQL's own regression tests, read from the user's source tree as pg_regress would.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/postgres/script.h"

namespace walcrash::postgres {

struct Schedule {
  struct Test {
    std::string name;
    Sql sql;                            // a template still has its placeholders
    std::optional<std::size_t> errors;  // the most that any of its expected outputs has
  };

  std::string folder;  // absolute
  std::string database;
  std::vector<std::string> extensions;   // to be made before the first test
  std::vector<std::string> assignments;  // GUC=VALUE
  std::vector<Test> tests;               // those of a parallel group come one after another
};

// `folder` is src/test/regress, or a module whose Makefile sets REGRESS. Throws an Error with the
// file and the line for what it does not understand.
Schedule read_schedule(const std::string& folder);

}  // namespace walcrash::postgres
