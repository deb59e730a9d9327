// The data from which the page's script draws its timelines; page/rows.js gives the types.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "walcrash/report/json.h"
#include "walcrash/result/result.h"

namespace walcrash::report {

class TimelineData {
 public:
  // Returns the number by which the script knows this finding. `calls` must outlive this object.
  std::size_t add(const std::vector<result::Call>& calls, const result::Finding& finding);

  // JSON that holds no `<`, so that nothing in it can end a script element.
  std::string script_text() const;

 private:
  std::size_t trace_number(const std::vector<result::Call>& calls);

  std::map<const void*, std::size_t> known_;  // positions in `traces_`, by the calls' address
  Json::array_t traces_;                      // each once, however many findings share it
  Json::array_t findings_;
};

}  // namespace walcrash::report
