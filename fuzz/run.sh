#!/bin/bash
# What `./dev fuzz` runs; docs/fuzzing.md explains it.
set -euo pipefail
cd "$(dirname "$0")/.."
shopt -s nullglob

parsers=(trace model suite litmus strace recovery)
build=build/sanitize
work=build/fuzz/work
kept_findings=build/fuzz/findings
seconds=600
workers=$(nproc)
targets=(strategies search "${parsers[@]}")
bugs=()
findings=()

usage() {
  cat <<END
usage: ./dev fuzz [--hours H | --seconds S] [--jobs N] [--bug NAME]... [TARGET]

  TARGET        strategies, search, parsers, or one parser: ${parsers[*]}
  --seconds S   the time for all the targets together; 600 by default
  --jobs N      processes at a time; all cores by default
  --bug NAME    time the search for a planted bug, or for "all", from an empty corpus
END
}

refuse() {
  echo "./dev fuzz: $1" >&2
  usage >&2
  exit 2
}

positive() {
  if ! [[ $2 =~ ^[0-9]{1,7}(\.[0-9]+)?$ && $2 =~ [1-9] ]]; then refuse "$1 takes a positive number"; fi
  awk -v n="$2" -v unit="$3" 'BEGIN { n *= unit; printf "%d", n < 1 ? 1 : n }'
}

while (($#)); do
  case $1 in
    --hours) seconds=$(positive "$1" "${2-}" 3600) && shift || exit ;;
    --seconds) seconds=$(positive "$1" "${2-}" 1) && shift || exit ;;
    --jobs) workers=$(positive "$1" "${2-}" 1) && shift || exit ;;
    --bug) [[ ${2-} ]] || refuse "--bug takes a name" && bugs+=("$2") && shift ;;
    -h | --help) usage && exit ;;
    parsers) targets=("${parsers[@]}") ;;
    strategies | search | trace | model | suite | litmus | strace | recovery) targets=("$1") ;;
    *) refuse "unknown target or option '$1'" ;;
  esac
  shift
done

is_parser() { [[ " ${parsers[*]} " == *" $1 "* ]]; }

# The longest input that a target makes use of.
max_len() {
  case $1 in
    strategies) echo 68 ;;
    search) echo 201 ;;
    recovery) echo 256 ;;
    *) echo 8192 ;;
  esac
}

# The project's own data files are seeds too.
more_seeds() {
  case $1 in
    model) echo models ;;
    litmus) echo corpora/litmus ;;
    suite) echo corpora/suites ;;
  esac
}

# The parsers together get as much time as each other target.
share_of() {
  local target total=0
  for target in "${targets[@]}"; do
    if is_parser "$target"; then total=$((total + 1)); else total=$((total + ${#parsers[@]})); fi
  done
  local share=$((seconds * ${#parsers[@]} / total))
  if is_parser "$1"; then share=$((seconds / total)); fi
  echo $((share > 0 ? share : 1))
}

fuzzer() {
  local target=$1
  shift
  "$build/bin/fuzz_$target" -max_len="$(max_len "$target")" -len_control=0 -timeout=300 \
    -rss_limit_mb=3072 -print_final_stats=1 -artifact_prefix="$kept_findings/$target/" "$@"
}

# The largest, or the sum, of the numbers after a label in some logs.
figure() {
  local how=$1 label=$2
  shift 2
  { grep -aoh "$label *[0-9]*" "$@" || true; } |
    awk -v how="$how" '{ sum += $NF; if ($NF > max) max = $NF } END { print (how == "sum" ? sum : max) + 0 }'
}

show_finding() {
  local target=$1 log=$2 input
  input=$(sed -n 's/.*Test unit written to //p' "$log" | tail -n 1)
  if grep -aq '^FINDING' "$log"; then
    sed -n '/^FINDING/,/^END OF FINDING/p' "$log" | sed '$d'
  else
    tail -n 60 "$log"
  fi
  findings+=("$target: $build/bin/fuzz_$target ${input:-(no input was kept; see $log)}")
}

# Keeps the fewest inputs that add to what the seeds cover.
minimise() {
  local target=$1 grown=$2 kept=$work/$1/kept input
  mkdir -p "$kept"
  cp "$work/$target/seeds"/* "$kept"
  LLVM_PROFILE_FILE=/dev/null fuzzer "$target" -merge=1 "$kept" "$grown" > "$work/$target/merge.out" 2>&1 || return 0
  for input in "$work/$target/seeds"/*; do rm "$kept/${input##*/}"; done
  rm -r "$grown"
  mv "$kept" "$grown"
}

fuzz() {
  local target=$1 time worker pids=() failed=0
  local grown=corpora/fuzz/$target/grown
  time=$(share_of "$target")
  if [[ ${FUZZ_SEED-} ]]; then grown=$work/$target/grown; fi
  mkdir -p "$grown" "$work/$target/seeds" "$kept_findings/$target"
  # shellcheck disable=SC2046 # there may be no more seeds
  find "corpora/fuzz/$target" $(more_seeds "$target") -maxdepth 1 -type f -exec cp -t "$work/$target/seeds" {} +
  echo "Fuzzing $target for $time s."
  for ((worker = 0; worker < workers; worker++)); do
    fuzzer "$target" -max_total_time="$time" -seed=$((${FUZZ_SEED:-0} == 0 ? 0 : FUZZ_SEED + worker)) \
      "$grown" "$work/$target/seeds" > "$work/$target/$worker.log" 2>&1 &
    pids+=($!)
  done
  for worker in "${!pids[@]}"; do
    wait "${pids[worker]}" && continue
    failed=$((failed + 1))
    show_finding "$target" "$work/$target/$worker.log"
  done
  if [[ ! ${FUZZ_SEED-} ]]; then minimise "$target" "$grown"; fi
  printf '%-11s %8s %10s %7s %7s %9s\n' "$target" "$time" \
    "$(figure sum stat::number_of_executed_units: "$work/$target"/*.log)" \
    "$(figure max cov: "$work/$target"/*.log)" "$(find "$grown" -type f | wc -l)" "$failed" >> "$work/summary"
}

line_coverage() {
  local profiles=("$work"/*.profraw) programs=() target
  if ((${#profiles[@]} == 0)) || ! command -v llvm-cov-19 > /dev/null; then return; fi
  for target in "${targets[@]}"; do programs+=(-object "$build/bin/fuzz_$target"); done
  llvm-profdata-19 merge -o "$work/all.profdata" "${profiles[@]}" 2> /dev/null || return 0
  { llvm-cov-19 export -format=lcov -summary-only -instr-profile "$work/all.profdata" "${programs[@]}" 2> /dev/null || true; } |
    awk -F: '/^SF:/ { module = $2; sub(".*/(harness|walcrash)/", "", module); sub("/.*", "", module) }
             /^LF:/ { lines[module] += $2 }
             /^LH:/ { hit[module] += $2 }
             END {
               split("sim search findings explore wal", modules, " ")
               for (i = 1; i <= 5; i++) if (hit[m = modules[i]])
                 printf "Lines of %s: %d of %d (%.1f%%)\n", m, hit[m], lines[m], 100 * hit[m] / lines[m]
             }'
}

# One process, so that the time is that of one core. `seconds` is the limit for each bug.
hunt() {
  local bug=$1 log=$work/$1.log time
  mkdir -p "$work/$bug"
  FUZZ_BUG=$bug fuzzer strategies -artifact_prefix="$work/$bug-" -max_total_time="$seconds" \
    -seed="${FUZZ_SEED:-0}" "$work/$bug" > "$log" 2>&1 || true
  time=$(sed -n 's/^A violation after \([0-9.]*\) s.*/\1/p' "$log")
  if [[ ! $time ]]; then findings+=("$bug was not found; see $log"); fi
  if [[ ! $time ]] || ((${#bugs[@]} == 1)); then sed -n '/^FINDING/,/^END OF FINDING/p' "$log" | sed '$d'; fi
  printf '%-28s %9s %7s\n' "$bug" "${time:--}" "$(figure sum stat::number_of_executed_units: "$log")"
}

# Background jobs ignore Ctrl-C.
stop_workers() {
  local job
  for job in $(jobs -p); do pkill -P "$job" || true; done
  exit 130
}

if ((${#bugs[@]})); then targets=(strategies); fi
cmake --preset sanitize --log-level=WARNING > /dev/null
cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]/#/fuzz_}"
rm -rf "$work"
mkdir -p "$work"
export LLVM_PROFILE_FILE=$work/%p.profraw
trap stop_workers INT TERM

if ((${#bugs[@]})); then
  if [[ ${bugs[0]} == all ]]; then mapfile -t bugs < <(FUZZ_BUG=list "$build/bin/fuzz_strategies" fuzz/run.sh 2> /dev/null | awk '!seen[$0]++'); fi
  printf '%-28s %9s %7s\n' bug 'CPU s' runs
  for bug in "${bugs[@]}"; do hunt "$bug"; done
else
  for target in "${targets[@]}"; do fuzz "$target"; done
  printf '\n%-11s %8s %10s %7s %7s %9s\n' target seconds runs edges corpus findings
  cat "$work/summary"
  line_coverage
fi
if ((${#findings[@]})); then
  printf '%s\n' '' Findings: "${findings[@]}"
  exit 1
fi
