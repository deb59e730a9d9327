// For the program that is linked statically. Another system's shared libraries need their own C
// library, so it must load none.
#include <nss.h>

// libdw would load debuginfod's client, and libfuse its modules. Both do without.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker's name
extern "C" void* __wrap_dlopen(const char* /*file*/, int /*flags*/) {
  return nullptr;
}

// Users and groups come from /etc alone, whatever nsswitch.conf names.
[[gnu::constructor]] static void use_only_files() {
  for (const char* database : {"passwd", "group", "initgroups"}) {
    __nss_configure_lookup(database, "files");
  }
}
