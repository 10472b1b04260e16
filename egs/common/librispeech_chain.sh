# Stages 11 to 18 of the LibriSpeech recipes: from the model in $gmm to rescored chain lattices. run.sh sets
#   network                         the name of an xconfig in conf/, and of the model's folder in exp/chain
#   chain_leaves, train_options     the size of the tree; an array, for steps/nnet3/chain/train.sh
#   egs_opts                        options of get_egs.sh
#   perturb                         false for no copies at other speeds and volumes
#   ivector_dim, ubm_gaussians      the size of the extractor; a dimension of 0 for no i-vectors
#   chunk_options                   optional: an array, for steps/nnet3/decode.sh
# shellcheck shell=bash disable=SC2154

# Perturbation reads each recording six times, and decoding Opus costs eight times as much as the MFCCs. So lossy
# audio is decoded once, to data/train_wav.
three_speeds() {
  local source=data/$speech parts=exp/features/log/split_wav job
  if grep -qE '\.(opus|ogg|mp3)$' "$source/wav.scp"; then
    source=data/train_wav
    copy_data_dir.sh --audio-only true "data/$speech" $source
    split_data.sh --audio-only --whole-speakers=true $source "$nj" $parts
    submit JOB=1:"$nj" exp/features/log/wav_copy.JOB.log wav-copy scp:$parts/JOB/wav.scp \
      "ark,scp:$PWD/$source/audio.JOB.ark,$parts/JOB/decoded.scp"
    for ((job = 1; job <= nj; job++)); do cat $parts/$job/decoded.scp; done >$source/wav.scp
    rm -r $parts
  fi
  "$JEBENA_ROOT/utils/data/perturb_data_dir_speed_3way.sh" "$source" data/train_sp
  gmm_features train_sp
}

# network_inputs TRAIN SEED TEST...: the 40 MFCCs of each set, after making TRAIN if it is the perturbed one.
network_inputs() {
  local set
  if [[ $1 == train_sp ]]; then three_speeds; fi
  for set in "$1" "${@:3}"; do
    copy_data_dir.sh --audio-only true "data/$set" "data/${set}_hires"
    if [[ $set == train_sp ]]; then
      "$JEBENA_ROOT/utils/data/perturb_data_dir_volume.sh" --seed "$2" data/train_sp_hires
    fi
    make_mfcc.sh --nj "$nj" --cmd "$cmd" --mfcc-config "$conf/mfcc_hires.conf" "data/${set}_hires" exp/features/log
    compute_cmvn_stats.sh "data/${set}_hires" exp/features/log
  done
}

# make_ivectors DIMENSION GAUSSIANS PASSES TRAIN TEST...
make_ivectors() {
  local root=exp/ivectors passes=(${3:+--num-iters "$3"}) gaussians=$2 train=$4 set frames
  (($1 > 0)) || { echo "This network takes none" && return; }
  subset_data_dir.sh "data/${train}_hires" "$(at_most 60000 33 "$train")" $root/sample
  "$JEBENA_ROOT/steps/online/nnet2/get_pca_transform.sh" --cmd "$cmd" --max-utts 10000 --subsample 2 \
    --splice-opts "--left-context=3 --right-context=3" $root/sample $root/pca
  subset_data_dir.sh $root/sample "$(at_most 10000 11 "$train")" $root/ubm_sample
  # Each Gaussian will get a full covariance.
  frames=$(frames_of $root/sample)
  ((gaussians * 2000 <= frames)) || gaussians=$((frames / 2000 + 1))
  step online/nnet2/train_diag_ubm.sh "${passes[@]}" --num-frames $((gaussians * 1400)) $root/ubm_sample "$gaussians" \
    $root/pca $root/ubm
  step online/nnet2/train_ivector_extractor.sh "${passes[@]}" --ivector-dim "$1" $root/sample $root/ubm $root/extractor
  # Speakers of two utterances show the network i-vectors of little speech, as at the start of a decoding.
  "$JEBENA_ROOT/utils/data/modify_speaker_info.sh" --utts-per-spk-max 2 "data/${train}_hires" $root/pairs
  step online/nnet2/extract_ivectors_online.sh $root/pairs $root/extractor "$root/$train"
  for set in "${@:5}"; do
    step online/nnet2/extract_ivectors_online.sh "data/${set}_hires" $root/extractor "$root/$set"
  done
}

# describe_network XCONFIG LEAVES DATA LATTICES TREE_DIR MODEL_DIR
describe_network() {
  local tree_dir=$5 configs=$6/configs num_targets
  make_chain_lang
  "$JEBENA_ROOT/steps/nnet3/chain/build_tree.sh" --cmd "$cmd" --frame-subsampling-factor 3 \
    --context-opts "--context-width=2 --central-position=1" "$2" "$3" data/lang_chain "$4" "$tree_dir"
  num_targets=$(tree-info --print-args=false "$tree_dir/tree" | awk '$1 == "num-pdfs" { print $2 }')
  mkdir -p "$configs"
  sed -e "s|@num_targets@|$num_targets|g" -e "s|@configs@|$configs|g" "$1" >"$configs/network.xconfig"
  run.pl "$configs/log/xconfig.log" nnet3-xconfig-to-configs --xconfig-file="$configs/network.xconfig" \
    --config-dir="$configs"
}

# trial_options ITERATIONS DATA EGS_OPTIONS: sets the array $trial to a schedule of that many iterations, of two jobs
# that each take a small archive.
trial_options() {
  local frames per_archive=20000 epochs
  frames=$(frames_of "$2")
  # From 20 to 500 archives, all of which are open at once while the examples are written.
  if ((frames < 20 * per_archive)); then per_archive=$((frames / 20)); fi
  if ((frames > 500 * per_archive)); then per_archive=$((frames / 500)); fi
  epochs=$(awk -v jobs=$((2 * $1)) -v archives=$((frames / per_archive + 1)) \
    'BEGIN { printf "%.9f", (jobs + 0.5) / (3 * archives) }')
  trial=(--trainer.num-epochs "$epochs" --trainer.frames-per-iter "$per_archive"
    --trainer.optimization.num-jobs-initial 2 --trainer.optimization.num-jobs-final 2
    --egs.opts "$3 --num-egs-diagnostic 32 --num-train-egs-combine 64")
}

# train_chain ITERATIONS DATA EGS_OPTIONS OPTION... Those from the command line come after '--', and prevail.
train_chain() {
  local trial=() options=() option
  if [[ -n $1 ]]; then trial_options "$1" "$2" "$3"; fi
  for option in "${@:4}"; do
    if [[ $option == -- ]]; then options+=("${trial[@]}"); else options+=("$option"); fi
  done
  "$JEBENA_ROOT/steps/nnet3/chain/train.sh" --cmd "$cmd" --max-memory "$max_memory" --use-gpu "$use_gpu" \
    --trainer.precision auto \
    --egs.nj "$nj" --feat-dir "$2" --egs.opts "$3" "${options[@]}"
}

# decode_chain MODEL_DIR IVECTOR_DIMENSION SETS OPTION...
decode_chain() {
  local set ivectors=()
  for set in $3; do
    if (($2 > 0)); then ivectors=(--online-ivector-dir "exp/ivectors/$set"); fi
    step nnet3/decode.sh --acwt 1.0 --post-decode-acwt 10.0 "${ivectors[@]}" "${decode_device[@]}" "${@:4}" \
      "$1/graph" "data/${set}_hires" "$1/decode_$set"
  done
}

# lm_name ARPA: 4-gram.arpa.gz is 4-gram.
lm_name() { basename "$1" | sed -E 's/(\.arpa)?(\.gz)?$//; s/[^A-Za-z0-9.-]/_/g'; }

# rescore MODEL_DIR SETS ARPA...
rescore() {
  local arpa name set
  (($# > 2)) || echo "There is no larger LM; --rescore-lm gives one"
  for arpa in "${@:3}"; do
    name=$(lm_name "$arpa")
    build_const_arpa_lm.sh "$arpa" data/lang "data/lang_test_$name"
    for set in $2; do
      lmrescore_const_arpa.sh --cmd "$cmd" data/lang_test "data/lang_test_$name" "data/${set}_hires" \
        "$1/decode_$set" "$1/decode_${set}_$name"
    done
  done
}

network_stages() {
  local train=train_sp made=(data/train_{sp,wav}) ivectors=() ivector_options=() lattices hires
  if ! $perturb; then train=$speech made=(); fi
  dir=exp/chain/$network tree_dir=exp/chain/tree_$network lattices=${gmm}_lats_$train
  in_sets _hires "$train" "${test_sets[@]}"
  hires=("${paths[@]}")
  if ((ivector_dim > 0)); then
    ivectors=(exp/ivectors) ivector_options=(--feat.online-ivector-dir "exp/ivectors/$train")
  fi

  in_sets /wav.scp,/utt2spk,/text "$speech" "${test_sets[@]}"
  [[ $speech == train ]] || paths+=("data/$speech/segments")
  run_stage 11 "perturbation, and the network's MFCCs" \
    --in "${audio[@]}" "$conf"/mfcc{,_hires}.conf "${paths[@]}" --out "${made[@]}" "${hires[@]}" \
    --shared exp/features/log -- network_inputs "$train" "$seed" "${test_sets[@]}"
  run_stage 12 "i-vectors" --in "${hires[@]}" --out "${ivectors[@]}" \
    -- make_ivectors "$ivector_dim" "$ubm_gaussians" "$gmm_passes" "$train" "${test_sets[@]}"
  run_stage 13 "numerator lattices" --in "data/$train" data/lang "$gmm" --out "$lattices" \
    -- step align_fmllr_lats.sh "data/$train" data/lang "$gmm" "$lattices"
  run_stage 14 "the left-biphone tree, and the network's description" \
    --in "$conf/$network.xconfig" "data/$train" data/lang "$lattices" \
    --out data/lang_chain "$tree_dir" "$dir"/configs/{network.xconfig,final.config} \
    --shared "$dir/configs" -- describe_network "$conf/$network.xconfig" "$chain_leaves" "data/$train" "$lattices" "$tree_dir" "$dir"

  local training=("$iterations" "${hires[0]}" "$egs_opts" --tree-dir "$tree_dir" --lat-dir "$lattices" --dir "$dir"
    --trainer.srand "$seed" "${ivector_options[@]}" "${train_options[@]}" -- "${more_train_options[@]}")
  if $dry_run && ! $list_stages && ((stop_stage >= 15)); then
    train_chain "${training[@]}" --dry-run true
    exit 0
  fi
  run_stage 15 "training the network" \
    --in "${hires[0]}" "${ivectors[@]}" "$tree_dir" "$lattices" "$dir/configs/final.config" --model "$dir" \
    -- train_chain "${training[@]}"
  run_stage 16 "the decoding graph" --in data/lang_test "$dir"/{final.mdl,tree} --out "$dir/graph" -- make_chain_graph

  local decoded=("${test_sets[@]/#/$dir/decode_}") rescored=() langs=() arpa
  run_stage 17 "decoding with the network" --in "${hires[@]:1}" "${ivectors[@]}" "$dir" "$dir/graph" \
    --decode "${decoded[@]}" -- decode_chain "$dir" "$ivector_dim" "${test_sets[*]}" "${chunk_options[@]}" "${decode_options[@]}"
  for arpa in "${rescore_lms[@]}"; do
    rescored+=("${decoded[@]/%/_$(lm_name "$arpa")}") langs+=("data/lang_test_$(lm_name "$arpa")")
  done
  run_stage 18 "rescoring with larger LMs" --in data/lang{,_test} "${rescore_lms[@]}" "${decoded[@]}" \
    --out "${langs[@]}" --decode "${rescored[@]}" -- rescore "$dir" "${test_sets[*]}" "${rescore_lms[@]}"
}
