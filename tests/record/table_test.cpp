#include <seccomp.h>

#include <set>

#include "support/catch.h"
#include "walcrash/tracer/calls.h"

namespace walcrash::test {

TEST_CASE("the table has every call that libseccomp knows, under the same number") {
  const auto [arch, column] = GENERATE(table<std::uint32_t, int tracer::Call::*>(
      {{SCMP_ARCH_X86_64, &tracer::Call::x86_64}, {SCMP_ARCH_AARCH64, &tracer::Call::aarch64}}));
  std::set<int> numbers;
  for (const tracer::Call& call : tracer::all_calls()) {
    INFO(call.name);
    const int known = seccomp_syscall_resolve_name_arch(arch, std::string(call.name).c_str());
    if (known >= 0) CHECK(call.*column == known);
    if (call.*column != tracer::Call::kAbsent) CHECK(numbers.insert(call.*column).second);
  }
  // A newer library may know later calls, which the tracer answers with ENOSYS.
  for (int number = 0; number < *numbers.rbegin(); ++number) {
    char* name = seccomp_syscall_resolve_num_arch(arch, number);
    INFO(number);
    CHECK((name == nullptr || numbers.contains(number)));
    std::free(name);
  }
}

}  // namespace walcrash::test
