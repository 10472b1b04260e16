#!/usr/bin/env bash
# Trains a chain model: the denominator graph, examples, iterations of parallel jobs, and the final combination.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"
# shellcheck source=steps/nnet3/chain/train_options.sh
. "$JEBENA_ROOT/steps/nnet3/chain/train_options.sh"

make_phone_lm() {
  $cmd "$dir/log/make_phone_lm.log" gunzip -c "${alignments[@]}" \| \
    ali-to-phones "$tree_dir/final.mdl" ark:- ark:- \| chain-est-phone-lm "${lm_options[@]}" ark:- "$dir/phone_lm.fst"
}

make_denominator() {
  cp "$tree_dir/tree" "$dir/tree"
  if [[ -f $tree_dir/phones.txt ]]; then cp "$tree_dir/phones.txt" "$dir"; fi
  $cmd "$dir/log/make_den_fst.log" copy-transition-model "$tree_dir/final.mdl" "$dir/0.trans_mdl" '&&' \
    chain-make-den-fst "$dir"/{tree,0.trans_mdl,phone_lm.fst,den.fst,normalization.fst}
}

# The examples reach half a step further than the network, which leaves room for the frame shifts.
make_examples() {
  local config=$dir/configs/ref.config info left right spare=$((chain_frame_subsampling_factor / 2))
  [[ -f $config ]] || config=$dir/configs/final.config
  $cmd "$dir/log/nnet_info.log" nnet3-init "$config" - \| nnet3-info - '>' "$dir/configs/info"
  info=$(<"$dir/configs/info")
  left=$(sed -n 's/^left-context: //p' <<<"$info")
  right=$(sed -n 's/^right-context: //p' <<<"$info")
  "$JEBENA_ROOT/steps/nnet3/chain/get_egs.sh" --cmd "${egs_cmd:-$cmd}" --nj "$egs_nj" --srand "$trainer_srand" \
    --cmvn-opts "$feat_cmvn_opts" --left-context $((left + spare)) --right-context $((right + spare)) \
    --left-tolerance "$chain_left_tolerance" --right-tolerance "$chain_right_tolerance" \
    --frame-subsampling-factor "$chain_frame_subsampling_factor" \
    --alignment-subsampling-factor "$chain_alignment_subsampling_factor" --frames-per-eg "$egs_chunk_width" \
    --frames-per-iter "$trainer_frames_per_iter" "${egs_options[@]}" "$feat_dir" "$dir" "$lat_dir" "$egs_dir"
}

estimate_lda() {
  local jobs=$((num_archives < trainer_lda_max_lda_jobs ? num_archives : trainer_lda_max_lda_jobs)) stats=() n
  for ((n = 1; n <= jobs; n++)); do stats+=("$dir/$n.lda_stats"); done
  $cmd JOB=1:"$jobs" "$dir/log/get_lda_stats.JOB.log" nnet3-chain-acc-lda-stats "$dir/init.raw" \
    "ark:$egs_dir/cegs.JOB.ark" "$dir/JOB.lda_stats"
  $cmd "$dir/log/get_transform.log" sum-lda-accs - "${stats[@]}" \| nnet-get-feature-transform "$dir/configs/lda.mat" -
  rm "${stats[@]}"
}

# minibatches FILE: the rspecifier of a set of diagnostic examples.
minibatches() { echo "ark,bg:nnet3-chain-merge-egs --minibatch-size=1:64 $(q "ark:$egs_dir/$1") ark:- |"; }

# objective_in LOG...: sets $objective, and the array $accepted to the jobs worth averaging; $tolerance applies.
objective_in() {
  local verdict
  verdict=$(nnet3-select-jobs --print-args=false --tolerance="${tolerance:-1}" "$@")
  read -r -a accepted <<<"${verdict#* }"
  objective=${verdict%% *}
}

# diagnose MODEL: sets $diagnosis to its objective on training examples and on held-out ones.
diagnose() {
  local set objective accepted values=()
  for set in train valid; do
    $cmd "$dir/log/compute_prob_$set.$1.log" nnet3-chain-compute-prob --use-gpu=no "${objective_options[@]}" \
      --xent-regularize="$chain_xent_regularize" "$dir/$1.mdl" "$dir/den.fst" "$(minibatches "${set}_diagnostic.cegs")"
    objective_in "$dir/log/compute_prob_$set.$1.log"
    values+=("$objective")
  done
  diagnosis="training subset ${values[0]}, held out ${values[1]}"
}

# for_job VALUE...: text that becomes the JOB-th value in a job's command.
for_job() { if (($# == 1)); then echo "$1"; else echo "\$(cut -d, -fJOB <<<$(IFS=, && echo "$*"))"; fi; }

# The jobs of an iteration are independent, so running them in turn gives the same model as running them at once.
run_training_jobs() {
  local seed=$((iter + trainer_srand)) examples
  examples="nnet3-chain-copy-egs --frame-shift=$(for_job "${jobs[@]#*:}")"
  examples+=" $(q "ark:$egs_dir/cegs.")$(for_job "${jobs[@]%:*}").ark ark:- |"
  examples+=" nnet3-chain-shuffle-egs --buffer-size=$trainer_shuffle_buffer_size --srand=$seed ark:- ark:- |"
  examples+=" nnet3-chain-merge-egs --minibatch-size=$minibatch --keep-remainder=true ark:- ark:- |"
  $cmd "${gpu_request[@]}" JOB=1:${#jobs[@]} "$dir/log/train.$iter.JOB.log" nnet3-chain-train --use-gpu="$use_gpu" \
    "${objective_options[@]}" --xent-regularize="$chain_xent_regularize" \
    --apply-deriv-weights="$chain_apply_deriv_weights" --print-interval=10 \
    --momentum="$trainer_optimization_momentum" --max-param-change="$max_change" \
    --l2-regularize-factor="$l2_factor" --srand="$seed" \
    "nnet3-am-copy --raw=true --learning-rate=$rate --scale=$shrink $(q "$dir/$iter.mdl") - |" "$dir/den.fst" \
    "ark,bg:$examples" "$dir/$((iter + 1)).JOB.raw" ||
    die "iteration $iter failed; after mending the cause, go on with --stage $iter"
}

train_iteration() {
  local next=$((iter + 1)) tolerance=1 average=nnet3-average logs=() job
  for ((job = 1; job <= ${#jobs[@]}; job++)); do logs+=("$dir/log/train.$iter.$job.log"); done
  run_training_jobs
  # The first models are too far apart for their average to mean anything.
  if ((iter == 0)); then tolerance=0; fi
  objective_in "${logs[@]}"
  for job in "${accepted[@]}"; do average+=" $(q "$dir/$next.$job.raw")"; done
  $cmd "$dir/log/average.$iter.log" nnet3-am-copy --set-raw-nnet="$average - |" "$dir/$iter.mdl" "$dir/$next.mdl"
  rm "$dir/$next".*.raw
}

# Keeps the last two models, those that will be combined, and one in every $cleanup_preserve_model_interval.
remove_old_model() {
  local old=$((iter - 1))
  $cleanup && ((old > 0 && old % cleanup_preserve_model_interval != 0)) || return 0
  [[ " ${combined_models[*]} " == *" $old "* ]] || rm -f "$dir/$old.mdl"
}

train_iterations() {
  local line left=0 done=0 started=$SECONDS period=$trainer_diagnostics_period
  if ((period == 0)); then period=$(((num_iters + 9) / 10)); fi
  for line in "${schedule[@]:first_iter}"; do
    read_iteration "$line"
    left=$((left + ${#jobs[@]}))
  done
  for line in "${schedule[@]:first_iter}"; do
    read_iteration "$line"
    if [[ $iter == "$exit_stage" ]]; then
      say "stopping before iteration $iter, as --exit-stage asks"
      exit 0
    fi
    train_iteration
    diagnosis=
    if (((iter + 1) % period == 0 && iter + 1 < num_iters)); then diagnose $((iter + 1)); fi
    remove_old_model
    done=$((done + ${#jobs[@]})) left=$((left - ${#jobs[@]}))
    say "$(printf 'iteration %d of %d: jobs %d, rate %.6f, objective %s; %s left' $((iter + 1)) "$num_iters" \
      ${#jobs[@]} "$rate" "$objective${diagnosis:+ ($diagnosis)}" "$(duration $(((SECONDS - started) * left / done)))")"
  done
}

# read_iteration LINE: sets the variables of one line of the schedule.
read_iteration() {
  local rest
  read -r iter rate shrink max_change l2_factor minibatch combined rest <<<"$1"
  read -r -a jobs <<<"$rest"
}

make_schedule() {
  local line
  nnet3-chain-schedule --print-args=false --num-archives="$num_archives" --num-epochs="$trainer_num_epochs" \
    --frame-subsampling-factor="$chain_frame_subsampling_factor" \
    --num-jobs-initial="$trainer_optimization_num_jobs_initial" --num-jobs-final="$trainer_optimization_num_jobs_final" \
    --initial-effective-lrate="$trainer_optimization_initial_effective_lrate" \
    --final-effective-lrate="$trainer_optimization_final_effective_lrate" \
    --proportional-shrink="$trainer_optimization_proportional_shrink" --max-param-change="$trainer_max_param_change" \
    --minibatch-size="$trainer_num_chunk_per_minibatch" \
    --max-models-combine="$trainer_optimization_max_models_combine" "$dir/schedule"
  mapfile -t schedule <"$dir/schedule"
  num_iters=${#schedule[@]}
  combined_models=()
  for line in "${schedule[@]}"; do
    read_iteration "$line"
    if $combined; then combined_models=($((iter + 1)) "${combined_models[@]}"); fi
  done
}

combine_models() {
  local models=() n
  for n in "${combined_models[@]}"; do models+=("$dir/$n.mdl"); done
  $trainer_optimization_do_final_combination || models=("$dir/$num_iters.mdl")
  need_files "${models[@]}"
  $cmd "${gpu_request[@]}" "$dir/log/combine.log" nnet3-chain-combine --use-gpu="$use_gpu" "${objective_options[@]}" \
    --max-objective-evaluations="$trainer_optimization_max_objective_evaluations" "$dir/den.fst" "${models[@]}" \
    "$(minibatches combine.cegs)" - \| nnet3-am-copy --set-raw-nnet=- "$dir/$num_iters.mdl" "$dir/final.mdl"
  diagnose final
  say "$dir/final.mdl: objective on the $diagnosis; $(duration $SECONDS)"
  $cleanup || return 0
  for n in "${combined_models[@]:1}"; do
    if ((n % cleanup_preserve_model_interval != 0)); then rm -f "$dir/$n.mdl"; fi
  done
  if $own_egs && $cleanup_remove_egs; then rm -f "$egs_dir"/cegs.*.ark; fi
}

# duration SECONDS
duration() {
  if (($1 < 3600)); then printf '%dm%02ds' $(($1 / 60)) $(($1 % 60)); else printf '%dh%02dm' $(($1 / 3600)) $(($1 / 60 % 60)); fi
}

need_files "$tree_dir"/{tree,final.mdl,num_jobs} "$dir/configs/final.config"
alignments=()
for ((n = 1; n <= $(<"$tree_dir/num_jobs"); n++)); do alignments+=("$tree_dir/ali.$n.gz"); done
objective_options=(--l2-regularize="$chain_l2_regularize" --leaky-hmm-coefficient="$chain_leaky_hmm_coefficient")
own_egs=false
if [[ -z $egs_dir ]]; then own_egs=true egs_dir=$dir/egs; fi
has_lda=false
if [[ -f $dir/configs/init.config ]]; then has_lda=true; fi

if ((stage <= -6)); then make_phone_lm; fi
if ((stage <= -5)); then make_denominator; fi
if ((stage <= -4)) && $has_lda; then
  $cmd "$dir/log/nnet_init.log" nnet3-init --srand=-2 "$dir/configs/init.config" "$dir/init.raw"
fi
if ((stage <= -3)) && $own_egs; then make_examples; fi

need_files "$egs_dir"/{info/num_archives,cmvn_opts}
num_archives=$(<"$egs_dir/info/num_archives")
cp "$egs_dir/cmvn_opts" "$dir/cmvn_opts"
echo "$chain_frame_subsampling_factor" >"$dir/frame_subsampling_factor"
make_schedule
((stage <= num_iters)) || die "--stage $stage is past the last stage, $num_iters, which combines the models"
first_iter=$((stage > 0 ? stage : 0))

if ((stage <= -2)) && $has_lda; then estimate_lda; fi
if ((stage <= -1)); then
  $cmd "$dir/log/init_mdl.log" nnet3-init --srand="$trainer_srand" "$dir/configs/final.config" - \| \
    nnet3-am-init "$dir/0.trans_mdl" - "$dir/0.mdl"
fi
need_files "$dir/$first_iter.mdl"
say "$trainer_num_epochs epochs of $num_archives archives make $num_iters iterations; the logs are in $dir/log"
train_iterations
combine_models
