# What the GMM steps share, on top of job_common.sh. Those that have a lang folder set $lang.
# shellcheck shell=bash disable=SC2154
. "$JEBENA_ROOT/steps/job_common.sh"
if [[ -n ${data:-} ]]; then need_files "$data/cmvn.scp"; fi

# clear_results: removes what an earlier run left in $dir, so that it cannot pass for this run's.
clear_results() {
  rm -f "$dir"/{final.{mdl,occs,mat},tree,feature_settings,{cmvn,delta,splice}_opts} "$dir"/{ali,lat,fsts}.*.gz \
    "$dir"/[0-9]*.{mdl,occs,acc} "$dir"/log/*.log
}

# inherit_from SOURCE FILE...: starts $dir with those files of another model folder and its feature settings.
inherit_from() {
  local source=$1 file
  need_files "$source"/{final.mdl,tree} "$lang/phones.txt"
  [[ ! $source -ef $dir ]] || die "the output folder must not be the input $source"
  if [[ -f $source/phones.txt ]] &&
    ! cmp -s <(grep -v '^#' "$source/phones.txt") <(grep -v '^#' "$lang/phones.txt"); then
    die "$source and $lang have different phones; use the lang folder that the model was trained with"
  fi
  check_features "$source"
  mkdir -p "$dir"
  clear_results
  cp "$lang/phones.txt" "$dir"
  for file in "${@:2}" feature_settings final.mat {cmvn,delta,splice}_opts; do
    if [[ -f $source/$file ]]; then cp "$source/$file" "$dir"; fi
  done
}

# inherit_alignment_jobs SOURCE: starts $dir from a folder of alignments, and divides the data as they are.
inherit_alignment_jobs() {
  need_files "$1"/{num_jobs,ali.1.gz}
  inherit_from "$1"
  nj=$(<"$1/num_jobs")
  split_jobs
}

# resume_jobs: divides the data as the interrupted run did.
resume_jobs() {
  need_files "$dir/num_jobs"
  nj=$(<"$dir/num_jobs")
  split_jobs
}

# saved_options FILE: its text, if it exists.
saved_options() { if [[ -f $1 ]]; then printf '%s' "$(<"$1")"; fi; }

# feature_pipe MODEL_DIR PART: the commands, ending in '|', that give the model its input from data folder PART.
feature_pipe() {
  echo -n "apply-cmvn $(saved_options "$1/cmvn_opts") --utt2spk=ark:$(q "$2/utt2spk") scp:$(q "$2/cmvn.scp")" \
    "scp:$(q "$2/feats.scp") ark:- | "
  if [[ -f $1/final.mat ]]; then
    echo "splice-feats $(saved_options "$1/splice_opts") ark:- ark:- |" \
      "transform-feats $(q "$1/final.mat") ark:- ark:- |"
  else
    echo "add-deltas $(saved_options "$1/delta_opts") ark:- ark:- |"
  fi
}

# features: the rspecifier of a job's input.
features() { echo "ark,s,cs:$(feature_pipe "$dir" "$dir/split/JOB")"; }

# prepare_transcripts: writes each job's text as word numbers, in its text.int.
prepare_transcripts() {
  need_files "$data/text" "$lang"/{L.fst,words.txt,oov.int,phones/disambig.int}
  # In one piece, so that the share of unknown words is judged over all the text.
  sym2int.pl --map-oov "$(<"$lang/oov.int")" -f 2- "$lang/words.txt" "$data/text" >"$dir/split/text.int"
  job_files "$dir/split/" /feats.scp
  awk 'NR == FNR { words[$1] = $0; next }
    FNR == 1 { close(out); out = FILENAME; sub(/feats.scp$/, "text.int", out); printf "" >out }
    $1 in words { print words[$1] >out }' "$dir/split/text.int" "${files[@]}"
}

# compile_graphs MODEL OPTION...: writes $dir/fsts.JOB.gz.
compile_graphs() {
  prepare_transcripts
  run_jobs compile_graphs compile-train-graphs "${@:2}" --read-disambig-syms="$lang/phones/disambig.int" \
    "$dir/tree" "$1" "$lang/L.fst" "ark:$dir/split/JOB/text.int" "$(to_gz "$dir/fsts.JOB.gz")"
}

# boosted MODEL: the model to align with; $boost_silence multiplies the likelihood of optional silence.
boosted() {
  if [[ $boost_silence =~ ^1(\.0*)?$ ]]; then
    echo "$1"
  else
    echo "gmm-boost-silence --boost=$boost_silence $(<"$lang/phones/optional_silence.csl") $(q "$1") - |"
  fi
}

# align NAME MODEL BEAM: writes $dir/ali.JOB.gz from the graphs, using $scale_opts and $retry_beam.
align() {
  # shellcheck disable=SC2086  # Several options.
  run_jobs "$1" gmm-align-compiled $scale_opts --beam="$3" --retry-beam="$retry_beam" --careful="$careful" \
    "$(boosted "$2")" "$(from_gz "$dir/fsts.JOB.gz")" "$(features)" "$(to_gz "$dir/ali.JOB.gz")"
}

# build_tree MODEL FEATURES ALIGNMENTS LEAVES: writes $dir/tree and a first model, $dir/1.mdl with 1.occs, using
# $context_opts and $cluster_thresh.
# shellcheck disable=SC2086  # $context_opts holds several options.
build_tree() {
  need_files "$lang"/{topo,phones/{context_indep.csl,sets.int,roots.int}}
  run_jobs acc_tree acc-tree-stats $context_opts --ci-phones="$(<"$lang/phones/context_indep.csl")" "$1" "$2" "$3" \
    "$dir/JOB.treeacc"
  count_done acc_tree acc-tree-stats "find alignments for"
  job_files "$dir/" .treeacc
  run_once sum_tree_acc sum-tree-stats "$dir/treeacc" "${files[@]}"
  run_once questions cluster-phones $context_opts "$dir/treeacc" "$lang/phones/sets.int" "$dir/questions.int"
  if [[ -f $lang/phones/extra_questions.int ]]; then cat "$lang/phones/extra_questions.int" >>"$dir/questions.int"; fi
  run_once compile_questions compile-questions $context_opts "$lang/topo" "$dir/questions.int" "$dir/questions.qst"
  run_once build_tree build-tree $context_opts --max-leaves="$4" --cluster-thresh="$cluster_thresh" "$dir/treeacc" \
    "$lang/phones/roots.int" "$dir/questions.qst" "$lang/topo" "$dir/tree"
  run_once init_model gmm-init-model --write-occs="$dir/1.occs" "$dir/tree" "$dir/treeacc" "$lang/topo" "$dir/1.mdl"
  rm "${files[@]}" "$dir/treeacc"
  if grep -q 'no stats' "$dir/log/init_model.log"; then
    say "some phones never occur in $data; $dir/log/questions.log lists them"
  fi
}

# reestimate PASS OPTION...: makes the model of the next pass from this one's and the alignments.
reestimate() {
  local pass=$1 sum="gmm-sum-accs -" file
  run_jobs "acc.$pass" gmm-acc-stats-ali "$dir/$pass.mdl" "$(features)" "$(from_gz "$dir/ali.JOB.gz")" \
    "$dir/$pass.JOB.acc"
  job_files "$dir/$pass." .acc
  for file in "${files[@]}"; do sum+=" $(q "$file")"; done
  run_once "update.$pass" gmm-est --power="$power" --write-occs="$dir/$((pass + 1)).occs" "${@:2}" "$dir/$pass.mdl" \
    "$sum |" "$dir/$((pass + 1)).mdl"
  rm -f "${files[@]}" "$dir/$pass".{mdl,occs}
}

# train_passes FIRST_SIZE FIRST_BEAM BEAM: from $dir/1.mdl, or $stage.mdl, to final.mdl. The number of Gaussians
# grows to $totgauss over $max_iter_inc passes.
train_passes() {
  local first=$((stage > 1 ? stage : 1)) beam=$3 step pass grown likelihood gaussians
  if ((first == 1)); then beam=$2; fi
  ((max_iter_inc >= 1 && first < num_iters)) || die "--max-iter-inc must be positive, and --num-iters above $first"
  need_files "$dir/$first.mdl"
  step=$(((totgauss - $1) / max_iter_inc))
  for ((pass = first; pass < num_iters; pass++)); do
    if [[ " $realign_iters " == *" $pass "* ]]; then
      align "align.$pass" "$dir/$pass.mdl" "$beam"
    fi
    beam=$3
    grown=$((pass - 1 < max_iter_inc ? pass - 1 : max_iter_inc))
    reestimate "$pass" --mix-up=$(($1 + grown * step))
    if ((pass % 10 == 0 || pass == num_iters - 1)); then
      likelihood=$(sed -n 's/.*Overall avg like per frame = \([^ ]*\).*/\1/p' "$dir/log/update.$pass.log")
      say "pass $pass of $((num_iters - 1)): log-likelihood $likelihood per frame, ${SECONDS}s"
    fi
  done
  count_done "acc.$((num_iters - 1))" gmm-acc-stats-ali align
  mv "$dir/$num_iters.occs" "$dir/final.occs"
  mv "$dir/$num_iters.mdl" "$dir/final.mdl"
  gaussians=$(gmm-info --print-args=false "$dir/final.mdl" | sed -n 's/^number of gaussians //p')
  say "$dir/final.mdl has $(tree_size) pdfs and $gaussians Gaussians, from $coverage"
}

tree_size() { tree-info --print-args=false "$dir/tree" | sed -n 's/^num-pdfs //p'; }

# need_count NAME VALUE: dies unless the argument is a positive integer.
need_count() { [[ $2 =~ ^[1-9][0-9]*$ ]] || die "$1 must be a positive integer, not '$2'"; }
