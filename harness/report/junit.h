// JUnit XML, as CI systems read it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "walcrash/result/result.h"

namespace walcrash::report {

struct TestCase {
  enum class Status : std::uint8_t { kPassed, kFailed, kError };

  std::string name;
  double seconds = 0;
  Status status = Status::kPassed;
  std::string message;  // one line on why it did not pass
  std::string detail;   // the text report
};

// Named "NAME under MODEL", with the text report as its detail. It passes if it would exit with 0:
// a verb that expects another verdict sets `status` and `message` itself.
TestCase test_case(const result::Result& result);

// Cases of one name are numbered.
std::string junit(std::string_view suite, std::string_view class_name,
                  std::span<const TestCase> cases);

}  // namespace walcrash::report
