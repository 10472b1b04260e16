# Workers, which keep a GPU's context and graphs from one of train.sh's jobs to the next.
# shellcheck shell=bash disable=SC2154

worker_options=()

# keep_worker NUMBER: it leases the device in place of its jobs, and queues again every five minutes so that others get a turn.
# If it cannot start, the folder goes, and the jobs run by themselves.
keep_worker() {
  local failures=0
  while [[ -d $workers_folder ]]; do
    if submit "${job_request[@]}" "$dir/log/worker.$1.log" nnet3-chain-worker "$workers_folder"; then
      failures=0
    elif ((++failures == 5)); then
      rm -rf "$workers_folder"
    fi
  done
}

start_workers() {
  local n
  [[ $trainer_workers != auto ]] || if [[ $cmd == *run.pl* ]] && grep -q 'on the GPU' "$dir/log/plan.txt"; then trainer_workers=true; fi
  [[ $trainer_workers == true ]] && ((stage < num_iters)) || return 0
  workers_folder=$(mktemp -d)
  trap 'rm -rf "$workers_folder"' EXIT
  worker_options=(--workers="$workers_folder")
  for ((n = 1; n <= most_jobs; n++)); do keep_worker "$n" &>/dev/null & done
}

# beside_workers COMMAND...: its jobs must not wait for the cores and memory that the workers hold.
beside_workers() {
  if ((${#worker_options[@]} == 0)); then "$@"; else JEBENA_LEASE_DIR=$workers_folder/leases "$@"; fi
}

stop_workers() {
  ((${#worker_options[@]} == 0)) || rm -rf "$workers_folder"
  worker_options=()
}
