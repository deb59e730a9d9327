// Runs a psql script inside the recorded workload, and prints its promises.
//
// The real psql reads the script, so all of its language works. Its connections lead through the
// driver, which sees in the protocol where each statement ends, and whether a transaction is still
// open. To learn the line it sends psql a notice, which psql prints with its place in the script.
#pragma once

#include <string_view>

namespace walcrash::postgres {

// The only argument with which workload.sh runs walcrash.
constexpr std::string_view kDriverArgument = "--sql-driver";

// Takes its options from the environment that workload.sh makes. Ends with psql's exit status, or
// with 4 if the standby has stopped.
[[noreturn]] void drive();

}  // namespace walcrash::postgres
