# What the GMM steps share, on top of job_common.sh. Those that have a lang folder set $lang.
# shellcheck shell=bash disable=SC2154
. "$JEBENA_ROOT/steps/job_common.sh"
if [[ -n ${data:-} ]]; then need_files "$data/cmvn.scp"; fi

# What turns normalised features into a model's input, if it is not what the folder's own files say: another
# folder, another matrix than its final.mat, and an archive of each JOB's transforms per speaker.
feature_dir=$dir lda_matrix='' transforms=''
# An archive of each JOB's finished input, if one is kept.
cached_features=''

# clear_results: removes what an earlier run left in $dir, so that it cannot pass for this run's.
clear_results() {
  rm -f "$dir"/{unfinished,diagnosis,num_aligned,final.{mdl,alimdl,occs,mat},full.mat,tree,feature_settings,{cmvn,delta,splice}_opts} \
    "$dir"/{ali,lat,fsts}.*.gz "$dir"/trans.* "$dir"/log/*.log
  clear_passes
}

clear_passes() { rm -f "$dir"/[0-9]*.{mdl,occs,acc,macc,mat,trans}; }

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

# inherit_alignment_jobs SOURCE: starts $dir from a folder of alignments, with as many jobs. Sets $alignments to
# the rspecifier of a job's share.
inherit_alignment_jobs() {
  local job same=true
  need_files "$1"/{num_jobs,ali.1.gz}
  inherit_from "$1"
  nj=$(<"$1/num_jobs")
  split_jobs
  for ((job = 1; job <= nj; job++)); do cmp -s {"$1","$dir"}/split/$job/utt2spk || same=false; done
  if $same; then
    alignments=$(from_gz "$1/ali.JOB.gz")
  else
    alignments=$(joined "gunzip -c" "$1" ali. .gz)
    run_once share_alignments copy-int-vector "ark:$alignments |" "ark,scp:$dir/split/ali.ark,$dir/split/ali.scp"
    share_out ali.scp utt2spk
    alignments=scp:$dir/split/JOB/ali.scp
  fi
}

# inherit_transforms SOURCE: from here on, features are adapted by that folder's trans.*, which may have been
# divided in any way.
inherit_transforms() {
  local all
  all=$(joined cat "$1" trans. '')
  run_once share_transforms copy-matrix "ark:$all |" "ark,scp:$dir/split/trans.ark,$dir/split/trans.scp"
  share_out trans.scp spk2utt
  transforms=scp:$dir/split/JOB/trans.scp
}

# unadapted_model MODEL_DIR: the model for features that are not adapted to their speaker.
unadapted_model() { if [[ -f $1/final.alimdl ]]; then echo "$1/final.alimdl"; else echo "$1/final.mdl"; fi; }

# saved_options FILE: its text, if it exists.
saved_options() { if [[ -f $1 ]]; then printf '%s' "$(<"$1")"; fi; }

# normalised_pipe MODEL_DIR PART: the commands, ending in '|', that normalise the features of data folder PART.
normalised_pipe() {
  echo "apply-cmvn $(saved_options "$1/cmvn_opts") --utt2spk=ark:$(q "$2/utt2spk") scp:$(q "$2/cmvn.scp")" \
    "scp:$(q "$2/feats.scp") ark:- |"
}

# feature_pipe MODEL_DIR PART: those that give the model its input, before any adaptation.
feature_pipe() {
  local matrix=${lda_matrix:-$1/final.mat}
  if [[ -f $matrix ]]; then
    echo "$(normalised_pipe "$@") splice-feats $(saved_options "$1/splice_opts") ark:- ark:- |" \
      "transform-feats $(q "$matrix") ark:- ark:- |"
  else
    echo "$(normalised_pipe "$@") add-deltas $(saved_options "$1/delta_opts") ark:- ark:- |"
  fi
}

# unadapted_features, features: the rspecifier of a job's input, without and with any $transforms.
unadapted_features() { echo "ark,s,cs:$(feature_pipe "$feature_dir" "$dir/split/JOB")"; }
features() {
  if [[ -n $cached_features ]]; then
    echo "ark,s,cs:$cached_features"
  elif [[ -n $transforms ]]; then
    echo "$(unadapted_features) transform-feats --utt2spk=ark:$(q "$dir/split/JOB/utt2spk") $(q "$transforms") ark:- ark:- |"
  else
    unadapted_features
  fi
}

# prepare_transcripts: writes each job's text as word numbers, in its text.int.
prepare_transcripts() {
  need_files "$data/text" "$lang"/{L.fst,words.txt,oov.int,phones/disambig.int}
  # In one piece, so that the share of unknown words is judged over all the text.
  sym2int.pl --map-oov "$(<"$lang/oov.int")" -f 2- "$lang/words.txt" "$data/text" >"$dir/split/text.int"
  share_out text.int feats.scp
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

# align NAME MODEL BEAM [ARCHIVE]: writes $dir/ali.JOB.gz, or ARCHIVE, from the graphs, using $scale_opts and
# $retry_beam.
align() {
  # shellcheck disable=SC2086  # Several options.
  run_jobs "$1" gmm-align-compiled $scale_opts --beam="$3" --retry-beam="$retry_beam" --careful="$careful" \
    "$(boosted "$2")" "$(from_gz "$dir/fsts.JOB.gz")" "$(features)" "$(to_gz "${4:-$dir/ali.JOB.gz}")"
}

# align_to_lattices MODEL BEAM OPTION...: writes $dir/lat.JOB.gz and ali.JOB.gz from graphs that have their
# transition costs, using $acoustic_scale.
align_to_lattices() {
  # All paths have the same words, so determinising on words would leave just one.
  run_jobs generate_lattices gmm-latgen-faster --acoustic-scale="$acoustic_scale" --beam="$2" --lattice-beam="$2" \
    --allow-partial=false --word-determinize=false "${@:3}" "$(boosted "$1")" "$(from_gz "$dir/fsts.JOB.gz")" \
    "$(features)" "$(to_gz "$dir/lat.JOB.gz")" ark:/dev/null "$(to_gz "$dir/ali.JOB.gz")"
  rm "$dir"/fsts.*.gz
  count_done generate_lattices gmm-latgen-faster align
  say "lattices of $coverage are in $dir, ${SECONDS}s"
}

# speech_posteriors MODEL WEIGHT COMMAND...: the rspecifier of the posteriors that the command writes, with those
# of the silence phones of $lang scaled.
speech_posteriors() {
  echo "ark,s,cs:${*:3} | weight-silence-post $2 $(<"$lang/phones/silence.csl") $(q "$1") ark:- ark:- |"
}

# aligned_speech MODEL WEIGHT ALIGNMENTS: the same for an rspecifier of alignments.
aligned_speech() { speech_posteriors "$1" "$2" ali-to-post "$(q "$3")" ark:-; }

# estimate_fmllr NAME MODEL POSTERIORS ARCHIVE [FIRST_MODEL]: writes the transforms that adapt each speaker to the
# model, improving on any $transforms, and makes them the new $transforms. The Gaussians' posteriors are those of
# FIRST_MODEL, if given. Needs $whole_speakers, and uses $fmllr_update_type.
estimate_fmllr() {
  local program=gmm-est-fmllr posteriors=$3 output=ark:$4
  if [[ ${5:-$2} != "$2" ]]; then
    program=gmm-est-fmllr-gpost
    posteriors="ark,s,cs:gmm-post-to-gpost $(q "$5") $(q "$(features)") $(q "$3") ark:- |"
  fi
  if [[ -n $transforms ]]; then
    output="ark:| compose-transforms --b-is-affine=true ark:- $(q "$transforms") $(q "$output")"
  fi
  run_jobs "$1" $program --fmllr-update-type="$fmllr_update_type" --spk2utt="ark:$dir/split/JOB/spk2utt" "$2" \
    "$(features)" "$posteriors" "$output"
  transforms=ark:$4
}

# adapt_to_transcripts: writes $dir/trans.JOB for $dir/final.mdl, from a first alignment to the graphs.
adapt_to_transcripts() {
  local first
  first=$(unadapted_model "$dir")
  align align_pass1 "$first" "$beam" "$dir/pre_ali.JOB.gz"
  count_done align_pass1 gmm-align-compiled align
  estimate_fmllr fmllr "$dir/final.mdl" "$(aligned_speech "$first" 0.0 "$(from_gz "$dir/pre_ali.JOB.gz")")" \
    "$dir/trans.JOB" "$first"
  rm "$dir"/pre_ali.*.gz
  report_fmllr fmllr
}

# report_fmllr NAME: sums up the logs of estimate_fmllr.
report_fmllr() {
  job_files "$dir/log/$1." .log
  say "$(awk '/Overall fMLLR/ { gain += $(NF - 3) * $(NF - 1); frames += $(NF - 1) }
    /For speaker/ { speakers++ } /Not updating fMLLR/ { left++ }
    END { printf "fMLLR adapts %d of %d speakers, and gains %.3g per frame", speakers - left, speakers,
      frames ? gain / frames : 0 }' "${files[@]}"), ${SECONDS}s"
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

# decode NAME MODEL ARCHIVE OPTION...: writes lattices, using $graph, $lattice_beam and $acwt.
decode() {
  run_jobs "$1" gmm-latgen-faster --lattice-beam="$lattice_beam" --acoustic-scale="$acwt" --allow-partial=true \
    --progress-list="$dir/split/JOB/feats.scp" --word-symbol-table="$graph/words.txt" "${@:4}" \
    "$2" "$graph/HCLG.fst" "$(features)" "$(to_gz "$3")"
  count_done "$1" gmm-latgen-faster decode
}

# score DECODE_DIR: using $skip_scoring and $scoring_opts.
score() {
  # shellcheck disable=SC2086  # Several options.
  $skip_scoring || score.sh --cmd "$cmd" $scoring_opts "$data" "$graph" "$1"
}

tree_size() { tree-info --print-args=false "$dir/tree" | sed -n 's/^num-pdfs //p'; }

# need_count NAME VALUE: dies unless the argument is a positive integer.
need_count() { [[ $2 =~ ^[1-9][0-9]*$ ]] || die "$1 must be a positive integer, not '$2'"; }
