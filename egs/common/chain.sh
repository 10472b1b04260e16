# What the small chain recipes share: from data directories and a dictionary to a decoded TDNN-F.
# The recipe's conf/ holds mfcc.conf, mfcc_hires.conf and network.xconfig. Its run.sh sources options.sh, and sets
#   mono_gaussians, tri_leaves, tri_gaussians, chain_leaves   the sizes of the models
#   lda_sizes, sat_sizes                                      optional: leaves and Gaussians of two more GMM systems
#   mono_options, tri_options                                 optional arrays, for training monophones and all triphones
#   adapted_lattices                                          optional: true takes the numerators from the SAT system
#   train_options                                             an array, for steps/nnet3/chain/train.sh
# shellcheck shell=bash disable=SC2154

conf=$recipe/conf
# The set that is decoded and scored.
scored="test"
if $dev; then scored=dev; fi
dir=exp/chain/tdnnf
tree_dir=exp/chain/tree
xconfig=$conf/network.xconfig
decode_options=()

# hold_out SUBSET_OPTION... COUNT: moves some of data/train to data/dev, by way of data/train_all.
hold_out() {
  local rule=("${@:1:$#-1}") count=${!#}
  subset_data_dir.sh "${rule[@]}" data/train "$count" data/dev
  subset_data_dir.sh --invert --utt-list data/dev/utt2spk data/train data/train_all
  mv data/train_all/* data/train
  rmdir data/train_all
}

# make_lang DICTIONARY [TEXT...]
make_lang() {
  prepare-dict --print-args=false "$1" data/local/dict "${@:2}"
  prepare_lang.sh data/local/dict "<UNK>" data/local/lang data/lang
}

# gmm_features SET...
gmm_features() {
  local set
  for set; do
    make_mfcc.sh --nj "$nj" --cmd "$cmd" --mfcc-config "$conf/mfcc.conf" "data/$set" exp/features/log
    compute_cmvn_stats.sh "data/$set" exp/features/log
  done
}

# step SCRIPT ARGUMENT...: one of steps/, with the recipe's jobs.
step() { "$JEBENA_ROOT/steps/$1" --nj "$nj" --cmd "$cmd" "${@:2}"; }

# train_triphones LEAVES GAUSSIANS [OPTION...]
train_triphones() { train_deltas.sh --cmd "$cmd" "${@:3}" "$1" "$2" data/train data/lang exp/mono_ali exp/tri; }

# decode_gmm MODEL_DIR SET
decode_gmm() {
  mkgraph.sh data/lang_test "$1" "$1/graph"
  step decode.sh "$1/graph" "data/$2" "$1/decode_$2"
}

# train_ladder LEAVES GAUSSIANS LEAVES GAUSSIANS LEAVES GAUSSIANS [OPTION...]: triphones on deltas, with LDA+MLLT, and with SAT.
train_ladder() {
  local data=(data/train data/lang)
  # After an interruption, the stage finds the models that it had finished.
  [[ -f exp/tri/final.mdl ]] || train_triphones "$1" "$2" "${@:7}"
  step align_si.sh "${data[@]}" exp/tri exp/tri_ali
  [[ -f exp/lda/final.mdl ]] || train_lda_mllt.sh --cmd "$cmd" --splice-opts "--left-context=3 --right-context=3" \
    "${@:7}" "$3" "$4" "${data[@]}" exp/tri_ali exp/lda
  step align_si.sh "${data[@]}" exp/lda exp/lda_ali
  train_sat.sh --cmd "$cmd" "${@:7}" "$5" "$6" "${data[@]}" exp/lda_ali exp/sat
}

# decode_ladder SET
decode_ladder() {
  decode_gmm exp/tri "$1"
  decode_gmm exp/lda "$1"
  mkgraph.sh data/lang_test exp/sat exp/sat/graph
  step decode_fmllr.sh exp/sat/graph "data/$1" "exp/sat/decode_$1"
}

perturb_speed() {
  "$JEBENA_ROOT/utils/data/perturb_data_dir_speed_3way.sh" data/train data/train_sp
  gmm_features train_sp
}

# network_features SET SEED. They get no statistics per speaker, so that the model can transcribe a lone file.
network_features() {
  local set
  for set in train_sp "$1"; do copy_data_dir.sh --audio-only true "data/$set" "data/${set}_hires"; done
  "$JEBENA_ROOT/utils/data/perturb_data_dir_volume.sh" --seed "$2" data/train_sp_hires
  for set in train_sp "$1"; do
    make_mfcc.sh --nj "$nj" --cmd "$cmd" --mfcc-config "$conf/mfcc_hires.conf" "data/${set}_hires" exp/features/log
  done
}

make_chain_lang() {
  cp -r data/lang data/lang_chain
  chain-gen-topo --print-args=false "$(<data/lang/phones/nonsilence.csl)" "$(<data/lang/phones/silence.csl)" \
    >data/lang_chain/topo
}

# build_chain_tree LEAVES
build_chain_tree() {
  "$JEBENA_ROOT/steps/nnet3/chain/build_tree.sh" --cmd "$cmd" --frame-subsampling-factor 3 \
    --context-opts "--context-width=2 --central-position=1" \
    "$1" data/train_sp data/lang_chain exp/tri_lats_sp "$tree_dir"
}

write_network() {
  local num_targets
  num_targets=$(tree-info --print-args=false "$tree_dir/tree" | awk '$1 == "num-pdfs" { print $2 }')
  mkdir -p "$dir/configs"
  sed -e "s|@num_targets@|$num_targets|g" -e "s|@configs@|$dir/configs|g" "$xconfig" \
    >"$dir/configs/network.xconfig"
  run.pl "$dir/configs/log/xconfig.log" nnet3-xconfig-to-configs \
    --xconfig-file="$dir/configs/network.xconfig" --config-dir="$dir/configs"
}

# train_network OPTION...
train_network() {
  "$JEBENA_ROOT/steps/nnet3/chain/train.sh" --cmd "$cmd" --max-memory "$max_memory" --use-gpu "$use_gpu" \
    --trainer.precision auto "$@" \
    --feat-dir data/train_sp_hires --tree-dir "$tree_dir" --lat-dir exp/tri_lats_sp --dir "$dir"
}

make_chain_graph() { mkgraph.sh --self-loop-scale 1.0 data/lang_test "$dir" "$dir/graph"; }

# show_transcripts COUNT: some utterances from all over the scored set, as they were said and recognised.
show_transcripts() {
  local recognised=$dir/decode_$scored/scoring_kaldi/best.txt
  [[ -f $recognised && ${decodes[*]} == *"$dir"* ]] || return 0
  echo
  awk -v wanted="$1" '
    { id = $1; $1 = "" }
    NR == FNR { heard[id] = $0; total++; next }
    FNR * wanted >= (shown + 1) * total { printf "%s\n  said: %s\n  heard:%s\n", id, $0, heard[id]; shown++ }
  ' "$recognised" "data/$scored/text"
}

# gmm_stages AUDIO_FOLDER
gmm_stages() {
  run_stage 4 "MFCCs and their statistics" \
    --in "$1" "$conf/mfcc.conf" data/{train,"$scored"}/{wav.scp,utt2spk} \
    --out data/{train,"$scored"}/{feats.scp,cmvn.scp,data} --shared exp/features/log \
    --scratch data/{train,"$scored"}/{utt2dur,utt2num_frames,feature_settings} -- gmm_features train "$scored"
  run_stage 5 "monophone GMMs" --in data/train data/lang --model exp/mono \
    -- step train_mono.sh --totgauss "$mono_gaussians" "${mono_options[@]}" data/train data/lang exp/mono
  run_stage 6 "monophone alignments" --in data/train data/lang exp/mono --out exp/mono_ali \
    -- step align_si.sh data/train data/lang exp/mono exp/mono_ali
  if [[ -v sat_sizes ]]; then
    run_stage 7 "triphone GMMs: on deltas, with LDA+MLLT, and speaker-adapted" --in data/train data/lang exp/mono_ali \
      --out exp/{tri,lda}_ali --model exp/{tri,lda,sat} \
      -- train_ladder "$tri_leaves" "$tri_gaussians" "${lda_sizes[@]}" "${sat_sizes[@]}" "${tri_options[@]}"
    run_stage 8 "decoding with the triphone GMMs" --in data/lang_test "data/$scored" exp/{tri,lda,sat} \
      --out exp/{tri,lda,sat}/graph --decode exp/{tri,lda}/"decode_$scored" "exp/sat/decode_$scored"{.si,} \
      -- decode_ladder "$scored"
  else
    run_stage 7 "triphone GMMs" --in data/train data/lang exp/mono_ali --model exp/tri \
      -- train_triphones "$tri_leaves" "$tri_gaussians" "${tri_options[@]}"
    run_stage 8 "decoding with the triphone GMMs" --in data/lang_test "data/$scored" exp/tri \
      --out exp/tri/graph --decode "exp/tri/decode_$scored" -- decode_gmm exp/tri "$scored"
  fi
}

# network_input_stages AUDIO_FOLDER
network_input_stages() {
  run_stage 9 "speed perturbation" --in "$1" "$conf/mfcc.conf" data/train/{wav.scp,utt2spk,text} \
    --out data/train_sp --shared exp/features/log -- perturb_speed
  run_stage 10 "the network's MFCCs, with volume perturbation" \
    --in "$1" "$conf/mfcc_hires.conf" data/{train_sp,"$scored"}/{wav.scp,utt2spk,text} \
    --out data/{train_sp,"$scored"}_hires --shared exp/features/log -- network_features "$scored" "$seed"
  topology_stage
}

topology_stage() { run_stage 11 "the chain topology" --in data/lang --out data/lang_chain -- make_chain_lang; }

# numerator_stages ALIGNING_SCRIPT GMM_DIR
numerator_stages() {
  run_stage 12 "numerator lattices" --in data/train_sp data/lang "$2" --out exp/tri_lats_sp \
    -- step "$1" data/train_sp data/lang "$2" exp/tri_lats_sp
  run_stage 13 "the left-biphone tree" --in data/train_sp data/lang_chain exp/tri_lats_sp --out "$tree_dir" \
    -- build_chain_tree "$chain_leaves"
}

# chain_stages AUDIO_FOLDER
chain_stages() {
  local aligner=align_lats.sh gmm=exp/tri
  if ${adapted_lattices:-false}; then aligner=align_fmllr_lats.sh gmm=exp/sat; fi
  network_input_stages "$1"
  numerator_stages $aligner $gmm
  train_and_decode_stages train_network exp/tri_lats_sp "${train_options[@]}"
}

# training_stages TRAINING_FUNCTION NUMERATOR_FOLDER TRAINING_OPTION...
training_stages() {
  run_stage 14 "the network's description" --in "$xconfig" "$tree_dir/tree" \
    --out "$dir"/configs/{network.xconfig,final.config} --shared "$dir/configs" -- write_network
  if $dry_run && ! $list_stages && ((stop_stage >= 15)); then
    "$1" --dry-run true "${@:3}" "${more_train_options[@]}"
    exit 0
  fi
  run_stage 15 "training the network" \
    --in data/train_sp_hires "$tree_dir" "$2" "$dir/configs/final.config" --model "$dir" \
    -- "$1" --trainer.srand "$seed" "${@:3}" "${more_train_options[@]}"
}

# The same, and then the decoding.
train_and_decode_stages() {
  training_stages "$@"
  run_stage 16 "the decoding graph" --in data/lang_test "$dir"/{final.mdl,tree} --out "$dir/graph" \
    -- make_chain_graph
  run_stage 17 "decoding with the network" --in "data/${scored}_hires" "$dir" "$dir/graph" \
    --decode "$dir/decode_$scored" -- step nnet3/decode.sh --acwt 1.0 --post-decode-acwt 10.0 "${decode_options[@]}" \
    "${decode_device[@]}" "$dir/graph" "data/${scored}_hires" "$dir/decode_$scored"
}
