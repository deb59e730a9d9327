// Runs psql scripts inside the recorded workload, and prints their promises.
//
// The real psql reads each script, so all of its language works. Its connections lead through the
// driver, which sees in the protocol where each statement ends, and whether a transaction is still
// open. To learn the line it sends psql a notice, which psql prints with its place in the script.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace walcrash::postgres {

// The only argument with which workload.sh runs walcrash.
constexpr std::string_view kDriverArgument = "--sql-driver";

// A file in a scenario's folder. Each script, counted from 1, has a "setup" and a "script", and the
// "setup" 0 is that of --setup. The file `scripts` holds their number.
std::string file_of(const std::string& folder, std::string_view part, std::size_t number);

// Takes its options from the environment that workload.sh makes. Ends with psql's exit status, or
// with 4 if the standby has stopped.
[[noreturn]] void drive();

}  // namespace walcrash::postgres
