// Starting other programs.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace walcrash {

// Our environment, with `settings` (NAME=VALUE) on top.
std::vector<std::string> environment_with(std::span<const std::string> settings);

// The value of PATH in our environment with `settings` on top.
std::string search_path(std::span<const std::string> settings);

// The path that execvp would run for `name`, with those settings. If it is relative, it starts in
// `directory`, or else in the current one.
std::optional<std::string> find_program(const std::string& name,
                                        std::span<const std::string> settings = {},
                                        const std::string& directory = {});

// As execve takes them. They point into `strings`.
std::vector<char*> c_strings(std::vector<std::string>& strings);

// Starts `command`, whose first word is a path, in a session of its own and without input. Both of
// its outputs go to `output`. The caller must wait for it.
pid_t start_process(std::vector<std::string> command, int output,
                    const std::string& directory = ".", std::span<const std::string> settings = {});

// The next wait status of a child or a tracee.
int wait_for(pid_t pid);

// A wait status in words, as in "exited with status 1" or "was killed by SIGSEGV".
std::string describe_end(int wait_status);

// For a process in a directory under test, where the kernel would write the file unseen.
void forbid_core_files(pid_t pid);

}  // namespace walcrash
