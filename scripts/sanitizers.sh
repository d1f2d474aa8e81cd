# `./dev sanitize` and `./dev fuzz`. docs/limits.md says what each covers.
# Expects $root, environments.sh, and dev's `build`.

fuzz_targets=(dump mtm npy onnx shape_flags single_op)

misuse() {
  echo "dev: $1" >&2
  exit 2
}

# The stores take longer to compile than all the rest, so the ordinary build's are linked into place.
build_sanitized() {
  local preset=$1 tree=$2
  shift 2
  build
  ensure_conda_environment lint "$root/scripts/lint-environment.yml"
  [[ $tree/build.ninja -nt $(stamp_of build) && $tree/build.ninja -nt $(stamp_of lint) ]] ||
    cmake -S "$root" --preset "$preset" --fresh --log-level=WARNING
  cmake --build "$tree" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
  mkdir -p "$tree/lib/mortise/plugins"
  ln -sf "$root"/build/lib/mortise/plugins/*.so "$tree/lib/mortise/plugins/"
} >&2

sanitize() {
  local kind=${1:-} tree tests
  case $kind in
    address)
      tree=$root/build-asan tests='api|cli|compiled|diagnostics|fuzz|host|isolation|limits|runtime|single_op|unit'
      build_sanitized address "$tree" mortise_cli tests/all
      ;;
    thread)
      tree=$root/build-tsan tests=api
      build_sanitized thread "$tree" api_tests mortise_worker counting plain scripted npu
      ;;
    *) misuse "wanted './dev sanitize address' or './dev sanitize thread'" ;;
  esac
  shift

  # Reports go to files: many tests expect a process to fail, and would take a report for that.
  # Others crash a worker on purpose, and want to see the signal. One preloads a copy of libmortise.
  local reports=$tree/reports status=0
  local options=log_path=$reports/report:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1
  rm -rf "$reports" && mkdir "$reports"
  ASAN_OPTIONS=$options:verify_asan_link_order=0 UBSAN_OPTIONS=$options:print_stacktrace=1 \
    TSAN_OPTIONS=$options \
    ctest --test-dir "$tree" --output-on-failure --no-tests=error --parallel "$(nproc)" -R "^($tests)(_api)?$" "$@" ||
    status=$?
  if grep -rlE 'SUMMARY: |runtime error: ' "$reports" | xargs --no-run-if-empty cat | grep ''; then status=1; fi
  return $status
}

fuzz() {
  local targets=("${fuzz_targets[@]}") tree=$root/build-fuzz
  if [[ $# -gt 0 && ! $1 =~ ^[0-9]+$ ]]; then
    [[ " ${targets[*]} " == *" $1 "* ]] || misuse "there is no fuzz target '$1'; the targets are: ${targets[*]}"
    targets=("$1")
    shift
  fi
  local seconds=${1:-600}
  [[ $seconds =~ ^[1-9][0-9]*$ ]] || misuse "'$seconds' is no number of seconds"

  build_sanitized fuzz "$tree" fuzzer
  ln -sf "$root/build/lib/mortise/mortise-worker" "$tree/lib/mortise/"
  if [[ ! -d $tree/seeds ]]; then
    build all
    rm -rf "$tree/seeds.partial"
    python "$root/tests/fuzz/seeds.py" "$tree/seeds.partial"
    mv "$tree/seeds.partial" "$tree/seeds"
  fi
  for target in "${targets[@]}"; do
    mkdir -p "$tree"/{corpus,findings}/"$target"
    UBSAN_OPTIONS=print_stacktrace=1 "$tree/lib/fuzzer" --target="$target" -max_total_time="$seconds" -max_len=16384 \
      -timeout=10 -rss_limit_mb=2560 -print_final_stats=1 -artifact_prefix="$tree/findings/$target/" \
      "$tree"/{corpus,seeds}/"$target"
  done
}
