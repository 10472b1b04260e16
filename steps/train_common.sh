# What the steps that train GMMs share, on top of gmm_common.sh.
#
# Pass N makes N+1.mdl from N.mdl, and changes no file that it reads before it has realigned. So it can be repeated
# after a kill, and the highest model in a folder says where to go on.
# shellcheck shell=bash disable=SC2154
. "$JEBENA_ROOT/steps/gmm_common.sh"

# A step that learns a feature transform lists the passes that do so, and defines these anew.
transform_iters=''
# use_transform PASS: makes the features those that the pass learnt; 0 stands for the first.
use_transform() { :; }
# learn_transform PASS: may set $model to one that suits the new features.
learn_transform() { :; }
# finish_transform MODEL: writes what belongs beside the final model.
finish_transform() { :; }

# find_start: sets $stage to the pass at which a run with the same options and inputs was interrupted, if one was.
find_start() {
  local name file inputs=("$data"/{feats.scp,utt2spk,text} "$lang"/{L.fst,topo,words.txt,oov.int,phones/*})
  if [[ -v ali_dir ]]; then inputs+=("$ali_dir"/{final.{mdl,mat},*_opts,ali.*.gz,trans.*} "${use_lda_mat-}"); fi
  signature=$({
    for name in leaves totgauss num_iters max_iter_inc {realign,transform}_iters power {,initial_,regular_,retry_}beam \
      boost_silence cluster_thresh {scale,context,cmvn,delta,splice}_opts dim randprune silence_weight fmllr_update_type; do
      echo "${!name-}"
    done
    if ${find_pauses:-false}; then echo pauses; fi
    for file in "${inputs[@]}"; do
      if [[ -f $file ]]; then cat "$file"; fi
    done
    # These change with the features, whose archives are too large to read for this.
    copy-matrix --print-args=false "scp:$data/cmvn.scp" ark:- 2>/dev/null || true
  } | cksum)
  signature="1 ${0##*/} $signature"
  [[ $stage -le 0 && -s $dir/num_jobs && -f $dir/unfinished && $(<"$dir/unfinished") == "$signature" ]] || return 0
  for ((name = 1; name <= num_iters; name++)); do
    if [[ -f $dir/$name.mdl ]]; then stage=$name; fi
  done
  if ((stage > 0)); then say "going on from pass $stage of the interrupted run"; fi
}

# resume_jobs: divides the data as the interrupted run did.
resume_jobs() {
  need_files "$dir/num_jobs"
  nj=$(<"$dir/num_jobs")
  split_jobs
}

# start_from_alignments: builds the tree and 1.mdl, and converts the $alignments of $ali_dir to them.
start_from_alignments() {
  build_tree "$ali_dir/final.mdl" "$(features)" "$alignments" "$leaves"
  run_jobs convert convert-ali "$ali_dir/final.mdl" "$dir/1.mdl" "$dir/tree" "$alignments" "$(to_gz "$dir/ali.JOB.gz")"
  rm -f "$dir/split/ali.ark"
  compile_graphs "$dir/1.mdl"
}

# update_model NAME PREFIX MODEL NEW_MODEL OPTION...: from the statistics PREFIX1.acc, PREFIX2.acc, ...
update_model() {
  local sum="gmm-sum-accs -" file
  job_files "$2" .acc
  for file in "${files[@]}"; do sum+=" $(q "$file")"; done
  run_once "$1" gmm-est --power="$power" "${@:5}" "$3" "$sum |" "$4"
  rm "${files[@]}"
}

# reestimate PASS MODEL OPTION...: makes the model of the next pass from this one's and the alignments.
reestimate() {
  run_jobs "acc.$1" gmm-acc-stats-ali "$2" "$(features)" "$(from_gz "$dir/ali.JOB.gz")" "$dir/$1.JOB.acc"
  update_model "update.$1" "$dir/$1." "$2" "$dir/$(($1 + 1)).mdl" --write-occs="$dir/$(($1 + 1)).occs" "${@:3}"
  rm -f "$2" "$dir/$1".{mdl,occs}
}

# cache_features MODEL: keeps the present features on disk if they take at most $max_cache_mb. Making them costs as
# much as a pass over them.
cache_features() {
  local dim megabytes
  cached_features=''
  [[ -f $data/utt2num_frames ]] || return 0
  dim=$(gmm-info --print-args=false "$1" | sed -n 's/^feature dimension //p')
  megabytes=$(awk -v dim="$dim" '{ frames += $2 } END { print int(frames * dim * 4 / 1e6) + 1 }' "$data/utt2num_frames")
  ((megabytes <= max_cache_mb)) || return 0
  run_jobs cache_features copy-feats "$(features)" "ark:$dir/split/JOB/input.ark"
  cached_features=$dir/split/JOB/input.ark
}

# train_passes FIRST_SIZE FIRST_BEAM BEAM: from $dir/1.mdl, or $stage.mdl, to final.mdl. The number of Gaussians
# grows to $totgauss over $max_iter_inc passes.
train_passes() {
  local first=$((stage > 1 ? stage : 1)) beam=$3 learnt=0 step pass model grown likelihood gaussians
  if ((first == 1)); then beam=$2; fi
  ((max_iter_inc >= 1 && num_iters > 1 && first <= num_iters)) ||
    die "--max-iter-inc must be positive, and --num-iters above $first"
  need_files "$dir/$first.mdl"
  echo "$signature" | replace "$dir/unfinished"
  for ((pass = 1; pass < first; pass++)); do
    if [[ " $transform_iters " == *" $pass "* ]]; then learnt=$pass; fi
  done
  use_transform "$learnt"
  cache_features "$dir/$first.mdl"
  step=$(((totgauss - $1) / max_iter_inc))
  for ((pass = first; pass < num_iters; pass++)); do
    model=$dir/$pass.mdl
    if [[ " $realign_iters " == *" $pass "* ]]; then align "align.$pass" "$model" "$beam"; fi
    if [[ " $transform_iters " == *" $pass "* ]]; then
      learn_transform "$pass"
      use_transform "$pass"
      cache_features "$model"
    fi
    beam=$3
    grown=$((pass - 1 < max_iter_inc ? pass - 1 : max_iter_inc))
    reestimate "$pass" "$model" --mix-up=$(($1 + grown * step))
    if ((pass % 10 == 0 || pass == num_iters - 1)); then
      likelihood=$(sed -n 's/.*Overall avg like per frame = \([^ ]*\).*/\1/p' "$dir/log/update.$pass.log")
      say "pass $pass of $((num_iters - 1)): log-likelihood $likelihood per frame, ${SECONDS}s"
    fi
  done
  count_done "acc.$((num_iters - 1))" gmm-acc-stats-ali align
  finish_transform "$dir/$num_iters.mdl"
  cp "$dir/$num_iters.occs" "$dir/final.occs"
  mv "$dir/$num_iters.mdl" "$dir/final.mdl"
  clear_passes
  rm -f "$dir"/{unfinished,split/*/input.ark}
  gaussians=$(gmm-info --print-args=false "$dir/final.mdl" | sed -n 's/^number of gaussians //p')
  say "$dir/final.mdl has $(tree_size) pdfs and $gaussians Gaussians, from $coverage"
}
