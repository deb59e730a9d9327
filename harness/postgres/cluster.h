// The scratch cluster that PostgreSQL's scenarios start from, with their scripts beside it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/base/embedded.h"
#include "walcrash/base/scratch.h"

namespace walcrash::postgres {
// The files of scripts/.
std::span<const EmbeddedFile> postgres_scripts();
}  // namespace walcrash::postgres

namespace walcrash::postgres {

// Turns the value of --set into a line of postgresql.conf. Throws Error if it is malformed, or
// would open the server to others or move its files.
std::string configuration_line(std::string_view assignment);

class Cluster {
 public:
  // Runs the initdb of `bin`, so the caller must not be root. `configuration` is of such lines.
  Cluster(const std::string& bin, std::string_view configuration);

  // The command that runs one of the scripts. It needs `environment`.
  static std::string command(std::string_view script);
  const std::vector<std::string>& environment() const { return environment_; }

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
  std::vector<std::string> environment_;
};

}  // namespace walcrash::postgres
