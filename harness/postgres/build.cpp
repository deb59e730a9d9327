#include "walcrash/postgres/build.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/process.h"
#include "walcrash/base/text.h"

namespace walcrash::postgres {
namespace {

namespace fs = boost::filesystem;

constexpr std::array kPrograms{"postgres", "initdb",     "pg_resetwal",
                               "psql",     "pg_isready", "pg_receivewal"};

// Where Debian, PostgreSQL's own RPMs and `make install` put the server.
constexpr const char* kUsualPlaces = "/usr/{lib/postgresql/*,pgsql-*,local/pgsql}/bin/postgres";

bool is_there(const fs::path& path) {
  boost::system::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::optional<fs::path> newest_server() {
  glob_t found{};
  ::glob(kUsualPlaces, GLOB_BRACE, nullptr, &found);
  const std::vector<std::string> servers(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  if (servers.empty()) return std::nullopt;
  return std::ranges::max(servers, [](const std::string& a, const std::string& b) {
    return ::strverscmp(a.c_str(), b.c_str()) < 0;
  });
}

fs::path bin_folder(const std::string& asked) {
  if (!asked.empty()) {
    const fs::path below = fs::path(asked) / "bin";
    return is_there(below / "postgres") ? below : fs::path(asked);
  }
  if (const auto on_path = find_program("postgres")) return fs::canonical(*on_path).parent_path();
  const std::optional<fs::path> server = newest_server();
  if (!server) {
    fail(
        "cannot find PostgreSQL's server; install it (on Debian: apt-get install postgresql), or "
        "give its bin folder with --bin");
  }
  return server->parent_path();
}

}  // namespace

std::string find_build(const std::string& asked) {
  const fs::path bin = bin_folder(asked);
  for (const char* program : kPrograms) {
    if (!is_there(bin / program)) {
      fail(
          "there is no {} in {}; give the bin folder of PostgreSQL 10 or later, as `make install` "
          "leaves it",
          program, bin.string());
    }
  }
  return fs::canonical(bin).string();
}

void require_runnable(const std::string& bin, const std::optional<std::string>& user) {
  for (const char* program : kPrograms) {
    const std::string path = bin + "/" + program;
    if (::access(path.c_str(), X_OK) == 0) continue;
    if (!user) fail_errno("cannot run {}", path);
    fail(
        "PostgreSQL does not run as root, and {} cannot run {}: {}. Install it where that user "
        "can read it, or choose another with --user",
        *user, path, errno_text(errno));
  }
}

}  // namespace walcrash::postgres
