// The public API: prove a storage strategy of your own, in your own process. docs/api.md has more.
//
//     sim::Fs                       the calls through which the strategy does its I/O
//     sim::disk_fs                  the same on a real directory, for production
//     explore::record_in_process    runs it on a filesystem in memory, and gives a trace
//     explore::in_process_checks    your recovery and your assertions, as checkers
//     model::load                   the rules of a filesystem, by name or from a file
//     explore::Prover               searches the trace's crash states, and gives a result::Result
//     explore::prove_each_fault     the same for each fault that the workload could meet
//     report::text, json, html      a result for people or programs
//
// Only these names, and the types that they take and return, are public. Errors are thrown as
// walcrash::Error.
#pragma once

#include "walcrash/base/error.h"
#include "walcrash/explore/fault_sweep.h"
#include "walcrash/explore/in_process.h"
#include "walcrash/explore/prover.h"
#include "walcrash/model/model.h"
#include "walcrash/report/html.h"
#include "walcrash/report/json.h"
#include "walcrash/report/text.h"
#include "walcrash/result/result.h"
#include "walcrash/sim/disk_fs.h"
#include "walcrash/sim/fs.h"
