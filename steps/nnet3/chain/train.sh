#!/usr/bin/env bash
# Trains a chain model: the denominator graph, examples, iterations of parallel jobs, and the final combination.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"
. "$JEBENA_ROOT/utils/lock.sh"
. "$JEBENA_ROOT/steps/nnet3/features.sh"
. "$JEBENA_ROOT/steps/nnet3/chain/train_options.sh"
. "$JEBENA_ROOT/steps/nnet3/chain/train_state.sh"
. "$JEBENA_ROOT/steps/nnet3/chain/train_iterations.sh"
. "$JEBENA_ROOT/steps/nnet3/chain/train_workers.sh"

make_phone_lm() {
  local alignments=() n
  for ((n = 1; n <= $(<"$tree_dir/num_jobs"); n++)); do alignments+=("$tree_dir/ali.$n.gz"); done
  submit "$dir/log/make_phone_lm.log" gunzip -c "${alignments[@]}" \| \
    ali-to-phones "$tree_dir/final.mdl" ark:- ark:- \| chain-est-phone-lm "${lm_options[@]}" ark:- "$dir/phone_lm.fst"
}

make_denominator() {
  cp "$tree_dir/tree" "$dir/tree"
  if [[ -f $tree_dir/phones.txt ]]; then cp "$tree_dir/phones.txt" "$dir"; fi
  submit "$dir/log/make_den_fst.log" copy-transition-model "$tree_dir/final.mdl" "$dir/0.trans_mdl" '&&' \
    chain-make-den-fst "$dir"/{tree,0.trans_mdl,phone_lm.fst,den.fst,normalization.fst}
}

# A command that prints a network of the right shapes, even before the LDA exists.
reference_network() {
  local config=$configs/ref.config
  [[ -z $trainer_input_model ]] || { echo "nnet3-copy --print-args=false $(q "$network") - |" && return; }
  [[ -f $config ]] || config=$configs/final.config
  echo "nnet3-init $(q "$config") - |"
}

# Before any long work: the network takes the i-vectors that are given, or none.
check_ivectors() {
  local wanted given=0
  wanted=$(if [[ -n $trainer_input_model ]]; then nnet3-info --print-args=false "$network"; else cat "$network"; fi |
    sed -En '/^ *input-node .*name=ivector( |$)/s/.* dim=([0-9]+).*/\1/p')
  if ! $own_egs; then
    check_extractor "$egs_dir/info" "$feat_online_ivector_dir"
    [[ -f $egs_dir/info/ivector_dim ]] || return 0
    given=$(<"$egs_dir/info/ivector_dim")
  elif [[ -n $feat_online_ivector_dir ]]; then
    need_files "$feat_online_ivector_dir/ivector_online.scp"
    given=$(feat-to-dim --print-args=false "scp:$feat_online_ivector_dir/ivector_online.scp" -)
  fi
  ((${wanted:-0} == given)) || die "the network of ${trainer_input_model:-$configs} takes i-vectors of dimension ${wanted:-0}, but the examples" \
    "have $given; --feat.online-ivector-dir and 'input name=ivector dim=N' in the xconfig must agree"
}

# What the model's own folder says of its training must still hold, since nothing later would notice.
check_input_model() {
  local from pdfs outputs
  from=$(dirname "$network")
  [[ ! $from -ef $dir || $network != *.mdl ]] || die "--trainer.input-model lies in $dir, where the training would replace it; give another --dir"
  [[ ! -f $from/tree ]] || cmp -s "$from/tree" "$tree_dir/tree" || [[ $network != *.mdl ]] ||
    die "$network was trained with $from/tree, and $tree_dir has another"
  pdfs=$(tree-info --print-args=false "$tree_dir/tree" | awk '$1 == "num-pdfs" { print $2 }')
  outputs=$(nnet3-info --print-args=false "$network" | sed -En 's/^output-node name=output .* dim=([0-9]+).*/\1/p')
  [[ $outputs == "$pdfs" ]] || die "$network has ${outputs:-no} outputs, and $tree_dir/tree has $pdfs pdfs"
  [[ ! -f $from/cmvn_opts || $(xargs <"$from/cmvn_opts") == "$(xargs <<<"$feat_cmvn_opts")" ]] ||
    die "$network was trained with --feat.cmvn-opts '$(<"$from/cmvn_opts")'; give the same"
  [[ ! -f $from/feature_settings || ! -f $feat_dir/feature_settings ]] || cmp -s {"$from","$feat_dir"}/feature_settings ||
    die "$network was trained on other features than those of $feat_dir; compare their feature_settings"
  check_extractor "$from" "$feat_online_ivector_dir"
  mkdir -p "$dir"
}

count_frames() {
  if ! $own_egs; then
    cat "$egs_dir/info/num_frames"
  elif [[ -f $feat_dir/utt2num_frames ]]; then
    cat "$feat_dir/utt2num_frames"
  else
    feat-to-len --print-args=false "scp:$feat_dir/feats.scp" ark,t:-
  fi | awk '{ sum += $NF } END { printf "%.0f", sum }'
}

# Runs where the jobs will, so that it sees their memory. Sets $job_request for the launcher.
show_plan() {
  local frames option xent=true disk=() threads=() width=$egs_chunk_width per_archive=$trainer_frames_per_iter
  frames=$(count_frames)
  if ! $own_egs; then
    width=$(<"$egs_dir/info/frames_per_eg") per_archive=$((frames / $(<"$egs_dir/info/num_archives") + 1))
  elif ((stage <= -3)); then
    disk=(--folder="$dir")
  fi
  if [[ $chain_xent_regularize =~ ^[0.]+$ ]]; then xent=false; fi
  for option in "${added_options[@]}"; do [[ $option != --num-threads=* ]] || threads=("$option"); done
  submit "${gpu_request[@]}" "$dir/log/plan.log" nnet3-chain-plan --use-gpu="$use_gpu" "${schedule_options[@]}" \
    "${device_options[@]}" "${threads[@]}" "${disk[@]}" \
    --num-frames="$frames" --frames-per-iter="$per_archive" --chunk-width="$width" --xent=$xent \
    --shuffle-buffer-size="$trainer_shuffle_buffer_size" --optimizer="$trainer_optimizer" --extra-context="$extra_context" \
    --momentum="$trainer_optimization_momentum" "$(reference_network)" "$dir/den.fst" "$dir/log/job_memory" \
    '>' "$dir/log/plan.txt"
  say "the plan"
  sed 's/^/  /' "$dir/log/plan.txt"
  job_request=("${gpu_request[@]}" --mem "$(<"$dir/log/job_memory")")
  ask_for_cores job_request
  if $trainer_single_job; then
    say "--trainer.single-job trains with one job, fewer epochs and a higher rate, so the model will differ." \
      "Without it the jobs take turns on one device, and give the recipe's own model."
  fi
}

init_input_network() { submit "$dir/log/nnet_init.log" nnet3-init --srand=-2 "$configs/init.config" "$dir/init.raw"; }

# The examples reach half a step further than the network, which leaves room for the frame shifts.
make_examples() {
  local left right spare=$((chain_frame_subsampling_factor / 2))
  cmd=run.pl submit "$dir/log/nnet_info.log" nnet3-info "$(reference_network)" '>' "$dir/log/nnet_info.txt"
  left=$(sed -n 's/^left-context: //p' "$dir/log/nnet_info.txt")
  right=$(sed -n 's/^right-context: //p' "$dir/log/nnet_info.txt")
  "$JEBENA_ROOT/steps/nnet3/chain/get_egs.sh" --cmd "${egs_cmd:-$cmd}" --nj "$egs_nj" --srand "$trainer_srand" \
    --cmvn-opts "$feat_cmvn_opts" --left-context $((left + spare + egs_chunk_left_context)) \
    --right-context $((right + spare + egs_chunk_right_context)) \
    --left-tolerance "$chain_left_tolerance" --right-tolerance "$chain_right_tolerance" \
    --frame-subsampling-factor "$chain_frame_subsampling_factor" \
    --alignment-subsampling-factor "$chain_alignment_subsampling_factor" --frames-per-eg "$egs_chunk_width" \
    --online-ivector-dir "$feat_online_ivector_dir" --flat-start "$flat_start" \
    --frames-per-iter "$trainer_frames_per_iter" "${egs_options[@]}" "$feat_dir" "$dir" "$lat_dir" "$egs_dir"
}

estimate_lda() {
  local count=$((num_archives < trainer_lda_max_lda_jobs ? num_archives : trainer_lda_max_lda_jobs)) stats=() n
  for ((n = 1; n <= count; n++)); do stats+=("$dir/$n.lda_stats"); done
  submit JOB=1:"$count" "$dir/log/get_lda_stats.JOB.log" nnet3-chain-acc-lda-stats "$dir/init.raw" \
    "ark:$egs_dir/cegs.JOB.ark" "$dir/JOB.lda_stats"
  submit "$dir/log/get_transform.log" sum-lda-accs - "${stats[@]}" \| nnet-get-feature-transform "$configs/lda.mat" -
  rm "${stats[@]}"
}

# Decoding finds the model's normalisation, frame rate, extractor and feature settings beside it.
init_model() {
  record_normalisation "$egs_dir" "$dir"
  echo "$chain_frame_subsampling_factor" >"$dir/frame_subsampling_factor"
  record_extractor "$egs_dir/info" "$dir"
  rm -f "$dir/feature_settings"
  if [[ -f $feat_dir/feature_settings ]]; then cp "$feat_dir/feature_settings" "$dir"; fi
  local start=(nnet3-init --srand="$trainer_srand")
  [[ -z $trainer_input_model ]] || start=(nnet3-copy)
  submit "$dir/log/init_mdl.log" "${start[@]}" "$network" - \| nnet3-am-init "$dir/0.trans_mdl" - "$dir/0.mdl"
}

combine_models() {
  local models=() n
  for n in "${combined_models[@]}"; do models+=("$dir/$n.mdl"); done
  $trainer_optimization_do_final_combination || models=("$dir/$num_iters.mdl")
  need_files "${models[@]}"
  submit "${job_request[@]}" "$dir/log/combine.log" nnet3-chain-combine --use-gpu="$use_gpu" "${objective_options[@]}" \
    --max-objective-evaluations="$trainer_optimization_max_objective_evaluations" "$dir/den.fst" "${models[@]}" \
    "$(minibatches combine.cegs)" - \| nnet3-am-copy --set-raw-nnet=- "$dir/$num_iters.mdl" "$dir/final.mdl"
  diagnose final
  say "$dir/final.mdl: objective on the $diagnosis; $(duration $SECONDS)"
}

clean_up() {
  rm -f "$dir/unfinished"
  combined_models=()
  prune_models "$num_iters"
  if $own_egs && $cleanup && $cleanup_remove_egs; then rm -f "$egs_dir"/cegs.*.ark; fi
}

configs=$dir/configs
network=${trainer_input_model:-$configs/final.config}
need_files "$tree_dir"/{tree,final.mdl,num_jobs} "$network" "$feat_dir/feats.scp" "$lat_dir/final.mdl"
check_ivectors
has_lda=false
if [[ -n $trainer_input_model ]]; then
  check_input_model
elif [[ -f $configs/init.config ]]; then
  has_lda=true
fi

if $dry_run; then
  dir=$(mktemp -d "$dir/.plan.XXXXXX") stage=-6
  trap 'rm -rf "$dir"' EXIT
  make_phone_lm
  make_denominator
  show_plan
  exit 0
fi

lock_folder "$dir" "$dir/.lock"
choose_stage
at_stage -6 make_phone_lm
at_stage -5 make_denominator
show_plan
if $has_lda; then at_stage -4 init_input_network; fi
if $own_egs; then at_stage -3 make_examples; fi
make_schedule
if $has_lda; then at_stage -2 estimate_lda; fi
at_stage -1 init_model
start_workers
beside_workers train_iterations
stop_workers
at_stage "$num_iters" combine_models
clean_up
