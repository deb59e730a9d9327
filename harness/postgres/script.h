// A scenario's file: a psql script, which may start with a header and may hold its own set-up.
//
//   -- walcrash: cover = "all"
//   CREATE TABLE t (x int);
//   -- walcrash: record
//   INSERT INTO t VALUES (1);
//
// docs/postgres.md lists the header's keys.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/postgres/evidence.h"
#include "walcrash/result/coverage.h"

namespace walcrash::postgres {

// SQL for psql, with the lines where its file has them.
struct Sql {
  std::string file;  // as messages name it
  std::string text;
};

struct Script {
  // Of one file. The recorded parts run side by side, each in a connection of its own.
  struct Part {
    Sql setup;
    Sql recorded;
  };

  // Of all parts.
  std::string text() const;

  std::string name;
  std::vector<Part> parts;

  result::Rung cover = result::Rung::kEdges;
  std::string model = "mainstream";
  std::vector<std::string> assignments;  // GUC=VALUE
  unsigned since = 0;                    // the first version that it runs on
  std::string tool;  // if not empty, that is under test, and the SQL fills its cluster
  std::vector<std::string> ignore;
  bool standby = false;
  bool receivewal = false;    // pg_receivewal is under test, and the SQL only feeds it
  bool separate_wal = false;  // pg_wal is a filesystem of its own
  bool keep_wal = false;      // the set-up's segments are left for a recorded checkpoint
  bool lock_file = false;     // crashes count from before postmaster.pid is synced
  bool shut_down = true;
  bool go_on = true;  // the checker works on after recovery
  Evidence evidence;
  // More options of the run, with their values. No header sets them.
  std::vector<std::pair<const scenario::Setting*, std::string>> options;
};

// The file as people save it, without a byte order mark or CRLF. A relative \ir still starts in the
// file's own folder, wherever the text is put.
Sql read_sql(const std::string& path);

// Throws an Error with the file and the line. Of several headers, the lists add up, and otherwise
// the last counts.
Script parse_script(const std::vector<Sql>& files);

// The files of scenarios/, in the order in which they run.
std::vector<Script> built_in_scripts();

}  // namespace walcrash::postgres
