// Named strategies against models and faults, beside what corpora/wal/matrix.txt expects.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "walcrash/wal/verify/verify.h"

namespace walcrash::wal {

struct MatrixCell {
  std::string column;  // a model's name, or a fault's
  Verified verified;
  std::optional<result::Verdict> expected;  // none under a user's own model

  bool as_expected() const { return !expected || verified.result.verdict == *expected; }
};

struct MatrixRow {
  std::string name;
  Strategy strategy;
  std::vector<std::string> violations;  // the columns that are expected to have one

  // The rest comes from `fill_matrix`. The counts are of the run without a preemption.
  std::uint64_t calls = 0;  // system calls that change or sync something
  std::uint64_t syncs = 0;  // those that wait for the disk
  std::vector<MatrixCell> by_model;
  std::vector<MatrixCell> by_fault;
};

std::vector<MatrixRow> matrix_rows();

// A model's column covers what `common` asks for, with the row's strategy. A fault's column is for
// the first model, and for the interleaving of Runner::racing_schedule; that of the races starts
// from the one without a preemption. `common.progress` is called from one thread at a time.
void fill_matrix(std::span<MatrixRow> rows, const Request& common,
                 std::span<const model::Model> models);

}  // namespace walcrash::wal
