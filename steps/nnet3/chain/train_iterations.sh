# The iterations of train.sh: jobs that each train on one archive, and the average of their models.
# shellcheck shell=bash disable=SC2154

# read_iteration LINE: sets the variables of one line of the schedule.
read_iteration() {
  local rest
  read -r iter rate shrink max_change l2_factor minibatch combined rest <<<"$1"
  read -r -a jobs <<<"$rest"
  read -r backstitch_scale edits <<<"${extras[iter]}"
}

make_schedule() {
  local line
  need_files "$egs_dir"/{info/num_archives,cmvn_opts}
  num_archives=$(<"$egs_dir/info/num_archives")
  nnet3-chain-schedule --print-args=false "${schedule_options[@]}" --num-archives="$num_archives" \
    --write-extras="$dir/schedule_extras" "$dir/schedule"
  mapfile -t extras <"$dir/schedule_extras"
  mapfile -t schedule <"$dir/schedule"
  num_iters=${#schedule[@]}
  ((stage <= num_iters + 1)) || die "--stage $stage is past the last stage, $num_iters, which combines the models"
  combined_models=()
  total_jobs=0 most_jobs=0
  for line in "${schedule[@]}"; do
    read_iteration "$line"
    if $combined; then combined_models=($((iter + 1)) "${combined_models[@]}"); fi
    total_jobs=$((total_jobs + ${#jobs[@]})) most_jobs=$((${#jobs[@]} > most_jobs ? ${#jobs[@]} : most_jobs))
  done
  # By archive, from 1. Kaldi's folders of examples do not say.
  archive_sizes=(0)
  if [[ -f $egs_dir/info/archive_sizes ]]; then mapfile -t -O 1 archive_sizes <"$egs_dir/info/archive_sizes"; fi
}

# minibatches FILE: the rspecifier of a set of diagnostic examples.
minibatches() { echo "ark,bg:nnet3-chain-merge-egs --minibatch-size=1:64 $(q "ark:$egs_dir/$1") ark:- |"; }

# read_logs OPTION... LOG...: sets $objective, $examples, and the array $accepted to the jobs worth averaging.
read_logs() {
  local verdict
  verdict=$(nnet3-select-jobs --print-args=false "$@")
  read -r objective examples verdict <<<"$verdict"
  read -r -a accepted <<<"$verdict"
}

# diagnose MODEL: sets $diagnosis to its objective on training examples and on held-out ones.
diagnose() {
  local set objective examples accepted values=()
  for set in train valid; do
    submit "$dir/log/compute_prob_$set.$1.log" nnet3-chain-compute-prob --use-gpu=no "${objective_options[@]}" \
      --xent-regularize="$chain_xent_regularize" "$dir/$1.mdl" "$dir/den.fst" "$(minibatches "${set}_diagnostic.cegs")"
    read_logs "$dir/log/compute_prob_$set.$1.log"
    values+=("$objective")
  done
  diagnosis="training subset ${values[0]}, held out ${values[1]}"
}

# for_job VALUE...: text that becomes the JOB-th value in a pipe of a job's command.
for_job() { if (($# == 1)); then echo "$1"; else echo "\$(cut -d, -fJOB <<<$(IFS=, && echo "$*"))"; fi; }

# The jobs of an iteration are independent, so running them in turn gives the same model as running them at once.
run_training_jobs() {
  local seed=$((iter + trainer_srand)) first=1 sizes=() archive pipe model request=("${job_request[@]}")
  if [[ -d ${workers_folder:-} ]]; then request=(); fi
  while [[ -f $dir/$((iter + 1)).$first.raw ]]; do first=$((first + 1)); done
  ((first <= ${#jobs[@]})) || return 0
  for archive in "${jobs[@]%:*}"; do sizes+=("${archive_sizes[archive]:-0}"); done
  pipe="nnet3-chain-copy-egs --frame-shift=$(for_job "${jobs[@]#*:}")"
  pipe+=" $(q "ark:$egs_dir/cegs.")$(for_job "${jobs[@]%:*}").ark ark:- |"
  pipe+=" nnet3-chain-shuffle-egs --buffer-size=$trainer_shuffle_buffer_size --srand=$seed ark:- ark:- |"
  pipe+=" nnet3-chain-merge-egs --minibatch-size=$minibatch --keep-remainder=true ark:- ark:- |"
  model="nnet3-am-copy --raw=true --learning-rate=$rate --scale=$shrink${edits:+ $(q "--edits=$edits")} $(q "$dir/$iter.mdl") - |"
  submit "${request[@]}" JOB=$first:${#jobs[@]} "$dir/log/train.$iter.JOB.log" nnet3-chain-train "${worker_options[@]}" \
    --use-gpu="$use_gpu" "${device_options[@]}" "${objective_options[@]}" --xent-regularize="$chain_xent_regularize" \
    --apply-deriv-weights="$chain_apply_deriv_weights" --print-interval=10 \
    --backstitch-training-scale="$backstitch_scale" \
    --backstitch-training-interval="$trainer_optimization_backstitch_training_interval" "${added_options[@]}" \
    --optimizer="$trainer_optimizer" --momentum="$trainer_optimization_momentum" --max-param-change="$max_change" \
    --l2-regularize-factor="$l2_factor" --srand="$seed" --config="echo --expected-examples=$(for_job "${sizes[@]}") |" \
    "$model" "$dir/den.fst" "ark,bg:$pipe" "$dir/$((iter + 1)).JOB.raw" ||
    die "iteration $iter did not finish; the same command goes on from there"
}

# logs_of_iteration: sets the array $logs.
logs_of_iteration() {
  local job
  logs=()
  for ((job = 1; job <= ${#jobs[@]}; job++)); do logs+=("$dir/log/train.$iter.$job.log"); done
}

train_iteration() {
  local next=$((iter + 1)) average=nnet3-average job
  need_files "$dir/$iter.mdl"
  run_training_jobs
  if ((iter == 0)); then
    # The first models are too far apart for their average to mean anything.
    read_logs --tolerance=0 "${logs[@]}"
  else
    read_logs --least-update-share="$trainer_least_update_share" "${logs[@]}"
  fi
  for job in "${accepted[@]}"; do average+=" $(q "$dir/$next.$job.raw")"; done
  submit "$dir/log/average.$iter.log" nnet3-am-copy --set-raw-nnet="$average - |" "$dir/$iter.mdl" "$dir/$next.mdl"
  diagnosis=
  if ((next % diagnostics_period == 0 && next < num_iters)); then diagnose "$next"; fi
}

# prune_models NEWEST: keeps it, the one before, those to be combined, and one at each preserve-model-interval.
prune_models() {
  local interval=0
  if $cleanup; then interval=$cleanup_preserve_model_interval; fi
  nnet3-chain-prune-models --print-args=false --preserve-model-interval="$interval" "$dir" "$1" "${combined_models[@]}"
}

# Adds the iteration's jobs to the epoch that they belong to, and reports an epoch that is complete.
count_examples() {
  local job per_epoch=$((num_archives * chain_frame_subsampling_factor)) objective examples accepted report
  for ((job = 0; job < ${#jobs[@]}; job++)); do
    epoch_logs+=("${logs[job]}")
    epoch_due=$((epoch_due + ${archive_sizes[${jobs[job]%:*}]:-0}))
    jobs_done=$((jobs_done + 1))
    ((jobs_done % per_epoch == 0 || jobs_done == total_jobs)) || continue
    if ((iter >= stage && epoch_due > 0)); then
      read_logs --tolerance=0 "${epoch_logs[@]}"
      report="epoch $(((jobs_done + per_epoch - 1) / per_epoch)): trained on $examples of its $epoch_due examples"
      ((jobs_done % per_epoch == 0)) || report+=" (the schedule ends before the epoch does)"
      ((examples == epoch_due)) || report+="; the others were not finite, and $dir/log/train.*.log names them"
      say "$report"
    fi
    epoch_logs=() epoch_due=0
  done
}

train_iterations() {
  local line text jobs_done=0 jobs_before=0 epoch_logs=() epoch_due=0 started=$SECONDS
  local diagnostics_period=$((trainer_diagnostics_period > 0 ? trainer_diagnostics_period : (num_iters + 9) / 10))
  say "$num_iters iterations over $num_archives archives; the logs are in $dir/log"
  for line in "${schedule[@]}"; do
    read_iteration "$line"
    logs_of_iteration
    if ((iter < stage)); then
      count_examples
      jobs_before=$jobs_done
      continue
    fi
    if [[ $iter == "$exit_stage" ]]; then
      say "stopping before iteration $iter, as --exit-stage asks"
      exit 0
    fi
    at_stage "$iter" train_iteration
    prune_models $((iter + 1))
    count_examples
    printf -v text 'iteration %d of %d: jobs %d, rate %.6f, objective %s' $((iter + 1)) "$num_iters" ${#jobs[@]} \
      "$rate" "$objective"
    show_progress "$jobs_done" "$total_jobs" \
      "$text; $(duration $(((SECONDS - started) * (total_jobs - jobs_done) / (jobs_done - jobs_before)))) left"
    if [[ -n $diagnosis ]]; then say "model $((iter + 1)): objective on the $diagnosis"; fi
  done
}
