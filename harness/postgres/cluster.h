// The scratch cluster that PostgreSQL's scenarios start from, with their scripts beside it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/base/embedded.h"
#include "walcrash/base/scratch.h"
#include "walcrash/result/result.h"

namespace walcrash::postgres {
// The files of scripts/, and the SQL of oracle/.
std::span<const EmbeddedFile> postgres_scripts();
}  // namespace walcrash::postgres

namespace walcrash::postgres {

// Turns the value of --set into a line of postgresql.conf. Throws Error if it is malformed, or
// would open the server to others, move its files or lead it to another cluster's.
std::string configuration_line(std::string_view assignment);

// All of them.
std::string configuration_of(std::span<const std::string> assignments);

// Returns it. Throws Error unless it is one long option that leaves the cluster where it is, and
// open to us.
std::string initdb_option(const std::string& option);

// In quotes, as both postgresql.conf and psql's commands take it.
std::string quoted_setting(std::string_view value);

class Cluster {
 public:
  // Runs the initdb of `bin`, so the caller must not be root.
  explicit Cluster(const std::string& bin, std::vector<std::string> initdb_options = {});

  // The command that runs one of the scripts. It needs `environment`.
  static std::string command(std::string_view script);
  const std::vector<std::string>& environment() const { return environment_; }

  const std::string& home() const { return home_.path(); }
  // An empty one, for a scenario's files.
  std::string new_folder();
  std::string last_folder() const;
  // The major one.
  unsigned version() const;
  // The server's version, and what it was made and is run with.
  result::Tested tested(std::span<const std::string> assignments) const;

 private:
  // A server that is killed leaves a System V segment behind. This frees those of our servers.
  class Home : public ScratchDir {
   public:
    Home() : ScratchDir("postgres") {}
    Home(const Home&) = delete;
    Home& operator=(const Home&) = delete;
    ~Home();
  };

  Home home_;
  Fd program_;  // this one, which the workloads inherit: its path may be closed to their user
  std::vector<std::string> environment_;
  std::vector<std::string> initdb_options_;
  unsigned folders_ = 0;
};

}  // namespace walcrash::postgres
